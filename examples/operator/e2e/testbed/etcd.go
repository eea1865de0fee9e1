//go:build unix

package testbed

import (
	"path/filepath"
	"testing"
)

// Snapshot saves the cluster's etcd to a file and returns its path.
func (c *Cluster) Snapshot(t testing.TB) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "snapshot.db")
	_, err := runTool(t, asset(t, "etcdctl"), "--endpoints="+c.env.ControlPlane.Etcd.URL.String(), "snapshot", "save", file)
	must(t, "save a snapshot of "+c.Name, err)
	return file
}

// Restore puts the cluster back to a snapshot, resource versions included, with
// an outage while it does so.
//
// Running informers are not told. They keep what they had and miss every write
// until the version is back where it was. A test that wants to see the rewind
// should make a few hundred writes between Snapshot and Restore, or the cluster's
// own writes soon hide it.
func (c *Cluster) Restore(t testing.TB, snapshot string) {
	t.Helper()
	etcd := c.env.ControlPlane.Etcd
	// The new folder is inside the old one, to outlive a subtest that restores.
	dir, peer := filepath.Join(etcd.DataDir, "restored"), etcd.Configure().Get("listen-peer-urls").Get(nil)[0]
	// From etcd 3.6 on, only etcdutl restores.
	_, err := runTool(t, asset(t, "etcdutl", "etcdctl"), "snapshot", "restore", snapshot,
		"--data-dir="+dir, "--initial-cluster=default="+peer, "--initial-advertise-peer-urls="+peer)
	must(t, "restore a snapshot of "+c.Name, err)

	// The API server must restart too, or its watch cache goes on serving what was lost.
	c.StopAPIServer(t)
	must(t, "stop the etcd of "+c.Name, etcd.Stop())
	etcd.DataDir, etcd.Args = dir, nil //nolint:staticcheck // Start left the old folder in Args, and would use it again.
	must(t, "start the etcd of "+c.Name, etcd.Start())
	c.StartAPIServer(t)
}
