//go:build e2e

package settletest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/settle/settle/settletest/internal/realserver"
)

// Both sides start the operator, create a Widget, edit it, and wait for the result of each step.
// The real server is already running, and only the histories meet faults.
func BenchmarkAHistoryAgainstEnvtest(b *testing.B) {
	ctrl.SetLogger(logr.Discard())
	server := realserver.Start(b, "testdata/crds")
	asTest(b, func(t *testing.T) {
		ratio(b, func() time.Duration { return mirrorOn(t, server.Config) }, mean(30, histories(t, mirrorTest(1))))
	})
	b.ReportMetric(20, "at-least")
}

// mirrorOn plays mirrorTest(1) on a real server, and returns how long that took without the clean-up.
func mirrorOn(t *testing.T, server *rest.Config) time.Duration {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	start := time.Now()
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Scheme: widgetScheme, Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	must(err)
	must(widgets(mirror, &corev1.ConfigMap{})(mgr))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()

	c, a := mgr.GetClient(), widget(fmt.Sprint("w", start.UnixNano()), 1, "blue")
	mirrored := func(mode string) error {
		return wait.PollUntilContextTimeout(ctx, time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return c.Get(ctx, client.ObjectKeyFromObject(a), a) == nil && a.Status.Note == mode, nil
		})
	}
	must(c.Create(ctx, a))
	must(mirrored("blue"))
	a.Spec.Mode = "green"
	must(c.Update(ctx, a))
	must(mirrored("green"))
	took := time.Since(start)

	stop()
	must(<-stopped)
	must(c.Delete(t.Context(), a))
	must(c.Delete(t.Context(), configMap(a.ObjectMeta)))
	return took
}
