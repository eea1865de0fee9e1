// Operator rolls Releases from a hub cluster over member clusters.
//
//	operator --kubeconfig hub.yaml --member-namespace members
package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // For the time zones of rollout windows.

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/controller"
)

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	o, members := controller.Options{}, map[string]*rest.Config{}
	flag.Func("member", "a member cluster, as `name=kubeconfig`; may be repeated", func(value string) (err error) {
		name, path, _ := strings.Cut(value, "=")
		if name == "" || path == "" || members[name] != nil {
			return errors.New("give name=kubeconfig, and each name once")
		}
		members[name], err = clientcmd.BuildConfigFromFlags("", path)
		return err
	})
	flag.Func("member-namespace", "a `namespace` of the hub whose kubeconfig Secrets are members; may be repeated", func(value string) error {
		o.MemberNamespaces = append(o.MemberNamespaces, value)
		return nil
	})
	flag.StringVar(&o.Shard, "shard", "", "deliver only to the members with this value of the label "+v1alpha1.LabelShard)
	flag.BoolVar(&o.AllowClusterScoped, "allow-cluster-scoped", false, "let manifests be cluster-scoped, and name any namespace")
	flag.Func("namespace", "a `namespace` of the hub to serve; may be repeated (default all)", func(value string) error {
		o.Namespaces = append(o.Namespaces, value)
		return nil
	})
	flag.Func("prometheus", "the `URL` of a Prometheus server, for alerts and metric rules", func(value string) error {
		o.Monitoring.Prometheus = &adapter.Prometheus{URL: value}
		_, err := url.Parse(value)
		return err
	})
	flag.StringVar(&o.Monitoring.ErrorMetric, "error-metric", "", "a gauge in that server that a change must not raise")
	tolerance := flag.Float64("error-tolerance", 0.01, "how far that gauge may rise")
	flag.BoolVar(&o.LeaderElection, "leader-elect", true, "act only while holding the lease")
	flag.StringVar(&o.LeaseNamespace, "lease-namespace", "fleet-system", "the namespace of the lease")
	flag.StringVar(&o.LeaseName, "lease-name", "fleet-operator", "the name of the lease")
	flag.BoolVar(&o.Consistency.Disabled, "disable-cache-guard", false, "reconcile from stale caches, and notice no restore")
	flag.StringVar(&o.RestoreToken, "restore-token", "", "a new value puts every Delivery into recovery; set it after a restore that the operator did not see")
	address := flag.String("http-address", "", "where to serve /metrics and /healthz, with no authentication, such as 127.0.0.1:8080 (default off)")
	flag.Parse()
	if o.Monitoring.ErrorMetric != "" && o.Monitoring.Prometheus == nil {
		return errors.New("--error-metric needs --prometheus")
	}
	if o.Monitoring.ErrorTolerance, err = resource.ParseQuantity(strconv.FormatFloat(*tolerance, 'f', -1, 64)); err != nil || *tolerance < 0 {
		return errors.New("--error-tolerance must be a number that is not negative")
	}

	if o.Members, err = controller.NewMembers(o.Shard); err != nil || o.Shard != "" && len(validation.IsDNS1123Label(o.Shard)) > 0 {
		return errors.New("--shard must be lower-case letters, digits and hyphens, at most 63")
	}
	for name, config := range members {
		if err := o.Members.Set(name, nil, config); err != nil {
			return err
		}
	}
	if o.Hub, err = ctrl.GetConfig(); err != nil {
		return err
	}
	if *address != "" {
		if err := serve(*address); err != nil {
			return err
		}
	}
	return controller.Run(ctrl.SetupSignalHandler(), o)
}

// serve answers for as long as the process lives.
func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { ctrl.Log.Error(server.Serve(listener), "No longer serving metrics") }()
	return nil
}
