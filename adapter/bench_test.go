//go:build e2e && unix

package adapter_test

import (
	"context"
	"fmt"
	"net/http"
	goruntime "runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/internal/testing/speed"
)

var sizes = []int{10, 100, 1000}

// render returns typed objects, of which every tenth is a Deployment and the rest are ConfigMaps.
func render(namespace string, n int) (objects []runtime.Object) {
	for i := range n {
		name := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("object-", i)}
		if i%10 != 0 {
			objects = append(objects, &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"settings": strings.Repeat("key: value\n", 20)}})
			continue
		}
		labels := map[string]string{"app": name.Name}
		objects = append(objects, &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}}},
		}})
	}
	return objects
}

// plainReconcile is the baseline. It reads from the manager's cache, and writes what differs.
func plainReconcile(ctx context.Context, c client.Client, namespace string, n int) {
	for _, desired := range render(namespace, n) {
		var err error
		switch want := desired.(type) {
		case *corev1.ConfigMap:
			got := &corev1.ConfigMap{ObjectMeta: want.ObjectMeta}
			_, err = controllerutil.CreateOrUpdate(ctx, c, got, func() error { got.Data = want.Data; return nil })
		case *appsv1.Deployment:
			got := &appsv1.Deployment{ObjectMeta: want.ObjectMeta}
			_, err = controllerutil.CreateOrUpdate(ctx, c, got, func() error {
				if got.ResourceVersion == "" {
					got.Spec = want.Spec
				}
				got.Spec.Template.Spec.Containers[0].Image = want.Spec.Template.Spec.Containers[0].Image
				return nil
			})
		}
		must(err)
	}
}

type delayed struct{ next http.RoundTripper }

func (d delayed) RoundTrip(request *http.Request) (*http.Response, error) {
	time.Sleep(20 * time.Millisecond)
	return d.next.RoundTrip(request)
}

// rendering returns a rig whose controller renders its objects in each reconcile, as the baseline does.
func rendering(b *testing.B, n int) *rig {
	r := rigOn(b, startedStage(b), "shop")
	r.adjust = func(job *adapter.Delivery) { job.Objects = render(r.namespace, n) }
	return r
}

// install delivers the objects, and starts their pods.
func (r *rig) install(n int) {
	r.reconcileNow()
	for _, obj := range render(r.namespace, n) {
		if d, ok := obj.(*appsv1.Deployment); ok {
			r.report(d, "observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1")
		}
	}
	r.says("Ready=True")
	r.pass(time.Minute)
}

func timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// BenchmarkInstall times the reconcile that makes all the objects, from cold caches, with 20 ms added to each request.
func BenchmarkInstall(b *testing.B) {
	direct := config
	config = rest.CopyConfig(direct)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return delayed{next} })
	defer func() { config = direct }()
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s, r := startedStage(b), rendering(b, n)
			plain, ours := timed(func() { plainReconcile(s.ctx, s.GetClient(), s.namespace, n) }), timed(r.reconcileNow)
			r.same("the objects made", len(r.takeWrites()), fmt.Sprint(n))
			b.ReportMetric(plain, "plain-s")
			if b.ReportMetric(ours, "settle-s"); n == slices.Max(sizes) {
				speed.AtMost(b, 0.5, ours/plain)
			}
		})
	}
}

// cpuOf returns the CPU time of one call, with the garbage collection that it causes.
func cpuOf(calls int, f func()) float64 {
	used := func() float64 {
		var usage syscall.Rusage
		must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	start := used()
	for range calls {
		f()
	}
	return (used() - start) / float64(calls)
}

// BenchmarkIdle compares the CPU time of reconciles that have nothing to do. Both read their owner from the cache.
func BenchmarkIdle(b *testing.B) {
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s, r := startedStage(b), rendering(b, n)
			owner := s.create("shop", "")
			plainReconcile(s.ctx, s.GetClient(), s.namespace, n)
			r.install(n)
			r.takeCalls()
			var ratios, times []float64
			for range 11 {
				plain := cpuOf(10000/n, func() {
					must(s.GetClient().Get(s.ctx, client.ObjectKeyFromObject(owner), &Widget{}))
					plainReconcile(s.ctx, s.GetClient(), s.namespace, n)
				})
				ours := cpuOf(10000/n, func() {
					w := &Widget{}
					must(r.controller.Get(r.ctx, client.ObjectKeyFromObject(r.owner), w))
					_, err := r.Reconcile(r.ctx, w)
					must(err)
				})
				ratios, times = append(ratios, ours/plain), append(times, ours)
			}
			r.same("the calls", r.takeCalls(), "[]")
			b.ReportMetric(1000*slices.Sorted(slices.Values(times))[5], "settle-ms")
			speed.AtMost(b, 3, slices.Sorted(slices.Values(ratios))[5])
		})
	}
}

func memory() float64 {
	var stats goruntime.MemStats
	time.Sleep(200 * time.Millisecond)
	goruntime.GC()
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// BenchmarkMemory measures what further clusters keep, each of which watches an owner's objects.
func BenchmarkMemory(b *testing.B) {
	perCluster := func(r *rig) float64 {
		const clusters = 8
		var kept []*adapter.Cluster
		before := memory()
		for range clusters {
			r.end = func() {} // The old cluster goes on.
			r.restart()
			r.reconcileNow()
			r.takeCalls()
			kept = append(kept, r.cluster)
		}
		defer goruntime.KeepAlive(kept)
		return (memory() - before) / clusters
	}
	small, large := rendering(b, 10), rendering(b, 1000)
	// A cluster watches the objects of all owners whose labels have the same keys.
	for _, r := range []*rig{small, large} {
		render := r.adjust
		r.adjust = func(job *adapter.Delivery) { render(job); job.Labels = map[string]string{r.namespace: "yes"} }
	}
	small.install(10)
	large.install(1000)
	few, many := perCluster(small), perCluster(large)
	for i := range 1000 {
		must(live.Create(small.ctx, small.configMap(fmt.Sprint("unrelated-", i), strings.Repeat("x", 4096))))
	}
	b.ReportMetric((many-few)/990/1024, "KiB/object")
	b.ReportMetric(few/1024, "KiB/member")
	speed.AtMost(b, 1.1, perCluster(small)/few)
}
