//go:build unix

// Localcluster runs throwaway Kubernetes clusters on 127.0.0.1, to try an operator on.
//
//	localcluster hub.yaml east.yaml west.yaml
//
// It starts one cluster for each file, writes the cluster's kubeconfig there, and runs
// until it is interrupted. It then removes the clusters and the files. The programs that
// it runs are those that e2e/assets.sh installs.
//
// No container runs. A stand-in for the kubelet marks each pod ready, but reports
// that it cannot pull an image with the tag "bad". A Job's pod with that tag runs, and fails.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/examples/operator/e2e/testbed"
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: localcluster KUBECONFIG...\n\nStarts a cluster on 127.0.0.1 for each file, and writes its kubeconfig there.")
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	h := &host{ctx: ctx, stop: stop}
	run(h, flag.Args())
	h.exit()
}

func run(h *host, files []string) {
	var options []testbed.Options
	for _, file := range files {
		if _, err := os.Lstat(file); err == nil {
			h.Fatalf("%s exists; remove it, or give another name", file)
		}
		options = append(options, testbed.Options{Name: file, Workloads: true})
	}
	for _, cluster := range testbed.Start(h, options...) {
		if err := writeKubeconfig(h, cluster); err != nil {
			h.Fatalf("%v", err)
		}
		fmt.Printf("%s leads to a cluster at %s\n", cluster.Name, cluster.Admin.Config.Host)
	}
	<-h.Context().Done()
}

// writeKubeconfig never replaces a file, which could be the way into a real cluster.
func writeKubeconfig(h *host, cluster *testbed.Cluster) error {
	data, err := os.ReadFile(cluster.Admin.Kubeconfig)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(cluster.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	h.Cleanup(func() { _ = os.Remove(cluster.Name) })
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Close()
}
