package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle"
	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// copier gives each Widget one ConfigMap with a generated name. With a plain client, a
// reconcile that came before the cache had seen the first would make a second.
type copier struct{ client.Client }

func (r *copier) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var copies corev1.ConfigMapList
	if err := r.List(ctx, &copies, client.InNamespace(req.Namespace)); err != nil || len(copies.Items) > 0 {
		return ctrl.Result{}, err
	}
	err := r.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, GenerateName: req.Name}})
	return ctrl.Result{RequeueAfter: time.Microsecond}, err
}

func ExampleController_Guard() {
	mgr := newStage()
	defer mgr.stop()

	c := adapter.New(mgr, "copier", adapter.Options{})
	r := &copier{Client: c}
	err := ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(c.Guard(r))

	must(err)
	mgr.start()
	mgr.create("w", "red")
	eventually(func() error { return expect(mgr.copies() > 0, "there is no copy") })
	fmt.Println(mgr.copies(), "copy")
	// Output: 1 copy
}

// resyncer keeps something outside the cluster in a Widget's color.
type resyncer struct {
	*adapter.Controller
	compare func(context.Context, *Widget) (paths []string, err error)
	paint   func(context.Context, *Widget) error
}

func (r *resyncer) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	return r.Resync(ctx, w, adapter.Resync{
		Policy:     w.Spec.Policy.Drift,
		State:      &w.Status.Delivery.Drift,
		Conditions: &w.Status.Conditions,
		Check:      func(ctx context.Context) ([]string, error) { return r.compare(ctx, w) },
		Heal:       func(ctx context.Context) error { return r.paint(ctx, w) },
		Owns:       []client.ObjectList{&corev1.ConfigMapList{}},
	})
}

func (r *resyncer) setup(mgr ctrl.Manager) error {
	r.Controller = adapter.New(mgr, "painter", adapter.Options{})
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).
		Complete(r.Guard(reconcile.AsReconciler(r, r)))
}

func ExampleController_Resync() {
	mgr := newStage()
	defer mgr.stop()
	r := &resyncer{compare: func(context.Context, *Widget) ([]string, error) { return nil, errors.New("the paint shop is closed") }}
	must(r.setup(mgr))
	mgr.start()

	ready := mgr.await(mgr.create("w", "red"), "CheckFailed")
	fmt.Println(ready.Status, ready.Message)
	// Output: False the last attempt failed: the paint shop is closed
}

// deliverer keeps a ConfigMap in each Widget's color.
type deliverer struct {
	*adapter.Controller
	cluster *adapter.Cluster
}

func (r *deliverer) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	return r.Deliver(ctx, w, adapter.Delivery{
		Cluster:    r.cluster,
		Objects:    []runtime.Object{configMapOf(w)},
		Policy:     w.Spec.Policy,
		State:      &w.Status.Delivery,
		Conditions: &w.Status.Conditions,
	})
}

func ExampleController_Deliver() {
	mgr := newStage()
	defer mgr.stop()
	cluster, err := adapter.NewCluster("own", mgr.GetConfig())
	must(err)
	r := &deliverer{adapter.New(mgr, "widget", adapter.Options{}), cluster}
	must(ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WatchesRawSource(cluster).Complete(r.Guard(reconcile.AsReconciler(r, r))))
	mgr.start()

	ready := mgr.await(mgr.create("w", "red"), "Effective")
	fmt.Println(ready.Status, mgr.color("w"))
	must(live.Delete(mgr.ctx, &corev1.ConfigMap{ObjectMeta: mgr.meta("w")}))
	fmt.Println("healed:", mgr.color("w"))
	// Output:
	// True red
	// healed: red
}

// assessor finds out whether a restart of the Deployment that a Widget names has cured it.
type assessor deliverer

func (r *assessor) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	return r.Assess(ctx, w, adapter.Assessment{
		Cluster:    r.cluster,
		Target:     prune.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: w.Namespace, Name: w.Name},
		Goal:       delay.Goal{Generation: 1}, // The write of the change returned this.
		Policy:     assessment.Policy{StabilizationWindow: &metav1.Duration{Duration: time.Second}},
		State:      &w.Status.Delivery.Assessment,
		Conditions: &w.Status.Conditions,
	})
}

func ExampleController_Assess() {
	mgr := newStage()
	defer mgr.stop()
	cluster, err := adapter.NewCluster("own", mgr.GetConfig())
	must(err)
	r := &assessor{adapter.New(mgr, "assessor", adapter.Options{}), cluster}
	must(ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(r.Guard(reconcile.AsReconciler(r, r))))
	mgr.start()

	web := &appsv1.Deployment{ObjectMeta: mgr.meta("web")}
	web.Spec.Selector, web.Spec.Template.Labels = metav1.SetAsLabelSelector(labels.Set{"app": "web"}), labels.Set{"app": "web"}
	web.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "web:2"}}
	must(live.Create(mgr.ctx, web))
	web.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	must(live.Status().Update(mgr.ctx, web))

	fmt.Println(mgr.await(mgr.create("web", ""), "Effective").Message)
	// Output: the change worked: Healthy
}

// painter rolls a parent Widget's color out over two child Widgets, which deliver it.
type painter deliverer

func (r *painter) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	if w.Spec.Target != "" {
		return r.Deliver(ctx, w, adapter.Delivery{
			Cluster: r.cluster, Objects: []runtime.Object{configMapOf(w)}, Assignment: &w.Spec.Assignment,
			Policy: w.Spec.Policy, State: &w.Status.Delivery, Conditions: &w.Status.Conditions,
		})
	}
	return adapter.RollOut(ctx, r.Controller, w, adapter.Rollout[*Widget, string]{
		Revision: "in-" + w.Spec.Color, Content: w.Spec.Color,
		Targets: []rollout.Target{{Name: "east"}, {Name: "west"}},
		State:   &w.Status.Rollout, Contents: &w.Status.Colors, Conditions: &w.Status.Conditions,
		Read: func(child *Widget) adapter.Child[string] {
			return adapter.Child[string]{
				Target: child.Spec.Target, Assignment: &child.Spec.Assignment, Content: &child.Spec.Color,
				State: child.Status.Delivery, Conditions: child.Status.Conditions,
			}
		},
		Write: func(target string, child *Widget) {
			child.Name, child.Spec.Target = w.Name+"-"+target, target
			child.Spec.Policy.Assessment.StabilizationWindow = &metav1.Duration{}
		},
	})
}

func ExampleController_Preview() {
	s := newStage()
	defer s.stop()
	s.start()
	cluster, err := adapter.NewCluster("own", config)
	must(err)
	ctx, c, w := s.ctx, adapter.New(s, "widget", adapter.Options{}), s.create("sky", "blue")
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "painter"}}
	job := adapter.Delivery{Cluster: cluster, Objects: []runtime.Object{role}, State: &w.Status.Delivery}

	preview, err := c.Preview(ctx, w, job)
	if err != nil {
		panic(err)
	}
	fmt.Println(preview)
	// Output: Create ClusterRole painter
}

func ExampleRollOut() {
	mgr := newStage()
	defer mgr.stop()
	cluster, err := adapter.NewCluster("own", mgr.GetConfig())
	must(err)
	r := &painter{adapter.New(mgr, "painter", adapter.Options{}), cluster}
	must(ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&Widget{}).WatchesRawSource(cluster).Complete(r.Guard(reconcile.AsReconciler(r, r))))
	mgr.start()

	ready := mgr.await(mgr.create("w", "red"), "Completed")
	fmt.Println(ready.Status, mgr.color("w-east"), mgr.color("w-west"))
	// Output: True red red
}

func ExampleController_Persist() {
	mgr := newStage()
	defer mgr.stop()
	c := adapter.New(mgr, "widget", adapter.Options{})
	reconciler := reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		w := &Widget{}
		if err := c.Get(ctx, req.NamespacedName, w); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		// Step engines here, and put their states in w.Status.
		progress := settle.Progress{Activity: settle.Done, Reason: "Painted", Message: "it is " + w.Spec.Color}
		return c.Persist(ctx, w, &w.Status.Conditions, settle.Never(), progress)
	})
	must(ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(c.Guard(reconciler)))
	mgr.start()

	ready := mgr.await(mgr.create("w", "red"), "Painted")
	fmt.Println(ready.Status, ready.Message)
	// Output: True it is red
}

func ExampleRun() {
	test := newStage()
	cluster, err := adapter.NewCluster("member", config)
	must(err)
	options := ctrl.Options{Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{test.namespace: {}}}}
	options.Metrics.BindAddress = "0"
	ctx := test.ctx
	go func() {
		defer test.stop()
		ready := test.await(test.create("w", "red"), "Effective")
		fmt.Println(ready.Status, test.color("w"))
	}()

	err = adapter.Run(ctx, config, options, &Widget{}, func(mgr ctrl.Manager) error {
		// This runs again for each new manager, so make the controllers in it.
		r := &deliverer{adapter.New(mgr, "widget", adapter.Options{}), cluster}
		return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).WatchesRawSource(cluster).
			Complete(r.Guard(reconcile.AsReconciler(r, r)))
	})

	fmt.Println("Run returned", err)
	// Output:
	// True red
	// Run returned <nil>
}

func ExamplePrometheus() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "success", "data": {"groups": [{"rules": [{"type": "alerting", "name": "Errors", "health": "ok",
			"alerts": [{"state": "firing", "labels": {"alertname": "Errors", "target": "west"}}]}]}]}}`)
	}))
	defer server.Close()

	prometheus := &adapter.Prometheus{URL: server.URL} // Pass it in Delivery.Prometheus, with Match.
	for _, target := range []string{"east", "west"} {
		reading := prometheus.Alerts(context.Background(), map[string]string{"target": target})
		fmt.Println(target, reading.Finding, reading.Message)
	}
	// Output:
	// east Good none firing
	// west Bad 1 firing (Errors)
}
