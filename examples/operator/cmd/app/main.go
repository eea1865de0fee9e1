// App ships a web application, with a migration before each version and a teardown at the end.
//
// +groupName=shop.example.com
// +versionName=v1alpha1
package main

//go:generate $CONTROLLER_GEN object crd:maxDescLen=0 rbac:roleName=app-operator paths=. output:crd:dir=../../config/app output:rbac:dir=../../config/app

// +kubebuilder:rbac:groups=shop.example.com,resources=apps,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=shop.example.com,resources=apps/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="";apps,resources=pods;events;replicasets,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

import (
	"context"
	"crypto/rand"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

// App is one installation.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              AppSpec   `json:"spec"`
	Status            AppStatus `json:"status,omitempty,omitzero"`
}

// AppSpec names the version to run.
type AppSpec struct {
	Image string `json:"image"`
}

// AppStatus has the report, the Service's address and settle's memory.
//
// +kubebuilder:object:generate=true
type AppStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Address    string             `json:"address,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Delivery delivery.State `json:"delivery,omitempty,omitzero"`
}

// AppList is a list of Apps.
//
// +kubebuilder:object:root=true
type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []App `json:"items"`
}

func objectsOf(app *App) []runtime.Object {
	name := metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}
	labels := map[string]string{"app": app.Name}
	password := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: app.Name}}}
	run := func(command string) []corev1.Container {
		return []corev1.Container{{Name: command, Image: app.Spec.Image, Args: []string{command}, EnvFrom: []corev1.EnvFromSource{password}}}
	}
	secret := &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"PASSWORD": rand.Text()}}
	migration := &batchv1.Job{ObjectMeta: name, Spec: batchv1.JobSpec{
		BackoffLimit: new(int32(0)),
		Template:     corev1.PodTemplateSpec{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: run("migrate")}},
	}}
	server := &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: run("serve")}},
	}}
	service := &corev1.Service{ObjectMeta: name, Spec: corev1.ServiceSpec{Selector: labels, Ports: []corev1.ServicePort{{Port: 80}}}}
	return []runtime.Object{
		delivery.NeverDelete(delivery.CreateOnly(secret)),
		delivery.AsHook(migration, delivery.PreInstall, delivery.PreUpgrade),
		server,
		delivery.InPhase(1, service),
	}
}

type reconciler struct {
	*adapter.Controller
	cluster *adapter.Cluster
}

func (r *reconciler) Reconcile(ctx context.Context, app *App) (ctrl.Result, error) {
	return r.Deliver(ctx, app, adapter.Delivery{
		Cluster:    r.cluster,
		Objects:    objectsOf(app),
		Policy:     delivery.Policy{OnDelete: delivery.RemoveOnDelete},
		State:      &app.Status.Delivery,
		Conditions: &app.Status.Conditions,
		Observed: func(live delivery.Live) {
			service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
			live.Get(service)
			app.Status.Address = service.Spec.ClusterIP
		},
	})
}

func setup(mgr ctrl.Manager) error {
	cluster, err := adapter.NewCluster("own", mgr.GetConfig())
	if err != nil {
		return err
	}
	c := adapter.New(mgr, "app-operator", adapter.Options{})
	return ctrl.NewControllerManagedBy(mgr).For(&App{}).WatchesRawSource(cluster).
		Complete(c.Guard(reconcile.AsReconciler(c, &reconciler{c, cluster})))
}

func init() {
	version := schema.GroupVersion{Group: "shop.example.com", Version: "v1alpha1"}
	scheme.Scheme.AddKnownTypes(version, &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme.Scheme, version)
}

func main() {
	ctrl.SetLogger(klog.Background())
	var options ctrl.Options
	options.Metrics.BindAddress = "0"
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err == nil {
		err = setup(mgr)
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		klog.Exit(err)
	}
}
