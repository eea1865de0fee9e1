//go:build e2e

// Package realserver starts a real control plane on 127.0.0.1, for tests that compare settletest with one.
package realserver

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// A Server is kube-apiserver and etcd. They stop when the test ends.
type Server struct {
	Config *rest.Config
	env    *envtest.Environment
}

// Start runs the programs in KUBEBUILDER_ASSETS, and installs the CRDs in a folder.
func Start(t testing.TB, crds string) *Server {
	t.Helper()
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Fatal("set KUBEBUILDER_ASSETS to the folder that examples/operator/e2e/assets.sh prints")
	}
	api := &envtest.APIServer{}
	api.Configure().Set("bind-address", "127.0.0.1").Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	env := &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: api},
		UseExistingCluster:       ptr.To(false),
		CRDDirectoryPaths:        []string{crds},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	config, err := env.Start()
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	return &Server{Config: config, env: env}
}

// CollectGarbage runs kube-controller-manager with only its garbage collector and its namespace controller.
func (s *Server) CollectGarbage(t testing.TB) {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, s.env.KubeConfig, 0o600); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-controller-manager"),
		"--kubeconfig="+kubeconfig, "--secure-port=0", "--bind-address=127.0.0.1", "--leader-elect=false",
		"--kube-api-qps=200", "--kube-api-burst=400", "--controllers=garbage-collector-controller,namespace-controller")
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test has killed it.
		if t.Failed() {
			t.Logf("kube-controller-manager ended with:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
}
