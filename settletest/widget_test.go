package settletest

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A Widget is the custom resource of these tests. Its CRD is in testdata/crds.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int    `json:"size,omitempty"`
		Mode string `json:"mode,omitempty"`
	} `json:"spec"`
	Status struct {
		Ready bool   `json:"ready,omitempty"`
		Note  string `json:"note,omitempty"`
	} `json:"status"`
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	c := *w
	c.ObjectMeta = *w.DeepCopy()
	return &c
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	c := *l
	c.Items = slices.Clone(l.Items)
	for i := range c.Items {
		c.Items[i].ObjectMeta = *l.Items[i].DeepCopy()
	}
	return &c
}

var (
	widgetVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}
	widgetScheme  = func() *runtime.Scheme {
		s := runtime.NewScheme()
		utilruntime.Must(scheme.AddToScheme(s))
		s.AddKnownTypes(widgetVersion, &Widget{}, &WidgetList{})
		metav1.AddToGroupVersion(s, widgetVersion)
		return s
	}()
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func widget(name string, size int, mode string) *Widget {
	w := &Widget{ObjectMeta: named(name)}
	w.Spec.Size, w.Spec.Mode = size, mode
	return w
}

// child returns the metadata of an object that w controls.
func child(w *Widget, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: w.Namespace, Name: name, Labels: map[string]string{"widget": w.Name},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w, widgetVersion.WithKind("Widget"))},
	}
}

func configMap(meta metav1.ObjectMeta) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: meta} }

// An operator is what a reconciler holds. Each process has a new one.
type operator struct {
	client.Client
	live   client.Reader
	memory map[string]string
}

// ensure creates an object that the cache does not show.
func (o *operator) ensure(ctx context.Context, obj client.Object) error {
	if found, err := exists(ctx, o, obj); found || err != nil {
		return err
	}
	return o.Create(ctx, obj)
}

func exists(ctx context.Context, r client.Reader, obj client.Object) (bool, error) {
	err := r.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	return err == nil, client.IgnoreNotFound(err)
}

type reconcileFunc func(context.Context, *operator, *Widget) error

// widgets returns a Setup for one controller of Widgets, which owns some kinds.
func widgets(f reconcileFunc, owns ...client.Object) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error {
		o := &operator{Client: mgr.GetClient(), live: mgr.GetAPIReader(), memory: map[string]string{}}
		b := ctrl.NewControllerManagedBy(mgr).For(&Widget{})
		for _, kind := range owns {
			b = b.Owns(kind)
		}
		return b.Complete(reconcile.AsReconciler(o.Client, objectReconciler(func(ctx context.Context, w *Widget) (ctrl.Result, error) {
			return ctrl.Result{}, f(ctx, o, w)
		})))
	}
}

type objectReconciler func(context.Context, *Widget) (ctrl.Result, error)

func (f objectReconciler) Reconcile(ctx context.Context, w *Widget) (ctrl.Result, error) {
	return f(ctx, w)
}

// withWidgets lets a test use Widgets. Its default scenario creates one.
func withWidgets(test Test) Test {
	test.Scheme, test.CRDs = widgetScheme, []string{"testdata/crds"}
	if test.Scenario == nil {
		test.Scenario = func(w *World) { w.Create(widget("a", 1, "")) }
	}
	return test
}

// A requestFunc reconciles by name, also when the object is gone.
type requestFunc func(ctx context.Context, name string) error

func (f requestFunc) Reconcile(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
	return ctrl.Result{}, f(ctx, r.Name)
}

func runnable(f func()) manager.RunnableFunc {
	return func(context.Context) error {
		f()
		return nil
	}
}
