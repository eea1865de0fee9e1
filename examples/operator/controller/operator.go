// Package controller rolls a Release over member clusters.
//
// It has two reconcilers. release.go decides which targets get a revision, and
// delivery.go applies it to one target, assesses it, and keeps it in place.
package controller

//go:generate $CONTROLLER_GEN rbac:roleName=fleet-operator paths=. output:rbac:dir=../config/rbac

// +kubebuilder:rbac:groups=fleet.example.com,resources=releases,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleet.example.com,resources=deliveries,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=fleet.example.com,resources=releases/status;releases/finalizers;deliveries/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=fleet-system,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=fleet-system,resources=events,verbs=create;patch

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
)

// Options are the choices of whoever runs the operator. Addresses and
// credentials belong here, and never in a resource that a tenant can write.
type Options struct {
	// Hub is the cluster that holds the Releases.
	Hub *rest.Config
	// Namespaces are those of the hub to serve. None means all.
	Namespaces []string
	// Members are the clusters that a target may name. The kubeconfig Secrets in MemberNamespaces add to them.
	Members          *adapter.Members
	MemberNamespaces []string
	// Shard makes this replica deliver only to the members that have it as their shard label. The
	// replica with none delivers to those with no such label, and also runs the rollouts.
	Shard string
	// AllowClusterScoped lets manifests be cluster-scoped, and name any namespace.
	AllowClusterScoped bool
	// Monitoring adds alerts and metrics to each assessment.
	Monitoring Monitoring

	// LeaderElection makes replicas take turns, through the Lease that
	// LeaseNamespace and LeaseName name. Each shard has its own, with its name at the end.
	LeaderElection            bool
	LeaseNamespace, LeaseName string

	// Consistency configures the guard against stale caches.
	Consistency consistency.Policy
	// RestoreToken, when it has a new value, puts every Delivery into recovery.
	RestoreToken string
}

// NewMembers returns no members yet, for a replica of some shard.
func NewMembers(shard string) (*adapter.Members, error) {
	if shard == "" {
		selector, err := labels.Parse("!" + v1alpha1.LabelShard)
		return &adapter.Members{Shard: selector}, err
	}
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{v1alpha1.LabelShard: shard})
	return &adapter.Members{Shard: selector}, err
}

// Run runs the operator until ctx ends.
func Run(ctx context.Context, o Options) error {
	options := ctrl.Options{
		Scheme:                        runtime.NewScheme(),
		Metrics:                       metricsserver.Options{BindAddress: "0"}, // The program serves them, across managers.
		LeaderElection:                o.LeaderElection,
		LeaderElectionNamespace:       o.LeaseNamespace,
		LeaderElectionID:              strings.TrimSuffix(o.LeaseName+"-"+o.Shard, "-"),
		LeaderElectionReleaseOnCancel: true,
	}
	if err := v1alpha1.AddToScheme(options.Scheme); err != nil {
		return err
	}
	if len(o.Namespaces) > 0 {
		options.Cache.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range o.Namespaces {
		options.Cache.DefaultNamespaces[namespace] = cache.Config{}
	}
	var probe client.Object
	if !o.Consistency.Disabled {
		probe = &v1alpha1.Delivery{}
	}
	return adapter.Run(ctx, o.Hub, options, probe, o.setup)
}

func (o Options) setup(mgr ctrl.Manager) error {
	if len(o.MemberNamespaces) > 0 {
		if err := o.Members.WatchSecrets(mgr, o.MemberNamespaces...); err != nil {
			return err
		}
	}
	options := adapter.Options{Manager: "fleet-operator", Consistency: o.Consistency, RestoreToken: o.RestoreToken}
	child := &deliveryReconciler{adapter.New(mgr, "delivery", options), o}
	err := ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Delivery{}).WatchesRawSource(o.Members).
		WithOptions(workers()).Complete(child.Guard(reconcile.AsReconciler(child, child)))
	if err != nil || o.Shard != "" {
		return err
	}
	parent := &releaseReconciler{adapter.New(mgr, "release", options), o}
	return ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Release{}).Owns(&v1alpha1.Delivery{}).
		WatchesRawSource(o.Members.Wakes(mgr, &v1alpha1.ReleaseList{})).
		WithOptions(workers()).Complete(parent.Guard(reconcile.AsReconciler(parent, parent)))
}

func workers() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		EnableWarmup:            new(true), // A standby keeps its caches filled.
		// An error replaces the wake, so its backoff must not outlast a deadline by much.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, 30*time.Second),
	}
}
