// Package controller rolls a Release over member clusters.
//
// It has two reconcilers. release.go decides which targets get a revision, and
// delivery.go applies it to one target, assesses it, and keeps it in place.
package controller

//go:generate $CONTROLLER_GEN rbac:roleName=fleet-operator paths=. output:rbac:dir=../config/rbac

// +kubebuilder:rbac:groups=fleet.example.com,resources=releases,verbs=get;list;watch
// +kubebuilder:rbac:groups=fleet.example.com,resources=deliveries,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=fleet.example.com,resources=releases/status;releases/finalizers;deliveries/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=fleet-system,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=fleet-system,resources=events,verbs=create;patch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
	// Members are the clusters that a target may name.
	Members Members
	// Monitoring adds alerts and metrics to each assessment.
	Monitoring Monitoring

	// LeaderElection makes replicas take turns, through the Lease that
	// LeaseNamespace and LeaseName name.
	LeaderElection            bool
	LeaseNamespace, LeaseName string

	// Consistency configures the guard against stale caches.
	Consistency consistency.Policy
	// RestoreToken, when it has a new value, puts every Delivery into recovery.
	RestoreToken string
}

// Members are the member clusters, by name.
type Members map[string]*adapter.Cluster

func (m Members) validate(name string, path *field.Path) field.ErrorList {
	if m[name] == nil {
		return field.ErrorList{field.NotSupported(path, name, slices.Sorted(maps.Keys(m)))}
	}
	return nil
}

// Run runs the operator until ctx ends.
func Run(ctx context.Context, o Options) error {
	options := ctrl.Options{
		Scheme:                        runtime.NewScheme(),
		Metrics:                       metricsserver.Options{BindAddress: "0"}, // The program serves them, across managers.
		LeaderElection:                o.LeaderElection,
		LeaderElectionNamespace:       o.LeaseNamespace,
		LeaderElectionID:              o.LeaseName,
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
	options := adapter.Options{Manager: "fleet-operator", Consistency: o.Consistency, RestoreToken: o.RestoreToken}
	parent := &releaseReconciler{adapter.New(mgr, "release", options), o.Members, o.Monitoring}
	child := &deliveryReconciler{adapter.New(mgr, "delivery", options), o.Members, o.Monitoring}

	releases := ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Release{}).Owns(&v1alpha1.Delivery{})
	deliveries := ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Delivery{})
	for _, member := range o.Members {
		deliveries.WatchesRawSource(member)
	}
	return errors.Join(
		releases.WithOptions(workers()).Complete(parent.Guard(reconcile.AsReconciler(parent, parent))),
		deliveries.WithOptions(workers()).Complete(child.Guard(reconcile.AsReconciler(child, child))),
	)
}

func workers() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		EnableWarmup:            new(true), // A standby keeps its caches filled.
		// An error replaces the wake, so its backoff must not outlast a deadline by much.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, 30*time.Second),
	}
}
