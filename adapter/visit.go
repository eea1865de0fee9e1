package adapter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
)

// mostAtOnce is how many requests one reconcile has under way to a cluster.
const mostAtOnce = 16

// A visit is a cluster as one reconcile of one owner sees it. It implements loop.Cluster.
type visit struct {
	*connection
	owner   client.ObjectKey
	manager string
	labels  map[string]string
	// selector matches the objects of every owner whose labels have the same keys.
	selector string
	number   int
	// previews keeps the visit from changing what is watched for the owner.
	previews bool
	// lost, if set, is the error of every read.
	lost error
}

func (c *connection) visit(owner client.ObjectKey, manager string, ownerLabels map[string]string) *visit {
	selector := strings.Join(slices.Sorted(maps.Keys(ownerLabels)), ",")
	return &visit{connection: c, owner: owner, manager: manager, labels: ownerLabels, selector: selector, number: c.watches.nextVisit()}
}

func (v *visit) Ping(ctx context.Context) error { return ping(ctx, v.discovery) }

// Reporting logs a schema that cannot be read. The objects of its kind are then Unknown.
func (v *visit) Reporting(ctx context.Context, kind schema.GroupVersionKind) health.Reporting {
	reporting, err := v.kinds.reportingOf(ctx, kind)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not read a schema", "cluster", v.name, "kind", kind.String())
	}
	return reporting
}

// each makes n calls, a few at a time, and returns their errors. Once the cluster has left one
// unanswered, those that have yet to begin get the same error, so that they do not each wait for a timeout.
func each(ctx context.Context, n int, call func(ctx context.Context, i int) error) []error {
	errs := make([]error, n)
	var silence atomic.Pointer[error]
	// Every call is to get its error, so the end of ctx must not stop the workers.
	workqueue.ParallelizeUntil(context.Background(), mostAtOnce, n, func(i int) {
		if err := silence.Load(); err != nil {
			errs[i] = *err
			return
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if errs[i] = withoutURL(call(ctx, i)); errors.Is(errs[i], context.DeadlineExceeded) && !errors.As(errs[i], new(apierrors.APIStatus)) {
			silence.Store(&errs[i])
		}
	})
	return errs
}

func kindOfRef(ref prune.Ref) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
}

func nameOf(ref prune.Ref) client.ObjectKey {
	return client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
}

// located is where a kind is served, or why that is not known.
type located struct {
	endpoint
	err error
}

// locate finds the kinds of the objects. Those of one API version are looked up in turn, since
// the answer for the first serves the rest.
func (v *visit) locate(ctx context.Context, refs []prune.Ref) map[schema.GroupVersionKind]*located {
	found, byVersion := map[schema.GroupVersionKind]*located{}, map[string][]schema.GroupVersionKind{}
	for _, ref := range refs {
		if kind := kindOfRef(ref); found[kind] == nil {
			found[kind] = &located{endpoint: v.kinds.known(kind)}
			if found[kind].resource.Empty() {
				byVersion[ref.APIVersion] = append(byVersion[ref.APIVersion], kind)
			}
		}
	}
	versions := slices.Collect(maps.Values(byVersion))
	errs := each(ctx, len(versions), func(ctx context.Context, i int) (err error) {
		for _, kind := range versions[i] {
			if found[kind].endpoint, err = v.kinds.find(ctx, kind); err != nil {
				return err
			}
		}
		return nil
	})
	for i, err := range errs {
		for _, kind := range versions[i] {
			found[kind].err = err
		}
	}
	return found
}

// checkScope keeps a controller that puts every object in one namespace from being
// made to write outside it: the server would drop the namespace of a ClusterRole.
func (e endpoint) checkScope(ref prune.Ref) error {
	switch {
	case e.namespaced && ref.Namespace == "":
		return apierrors.NewBadRequest("it needs a namespace")
	case !e.namespaced && ref.Namespace != "":
		return apierrors.NewBadRequest("it is cluster-scoped, and cannot go in a namespace")
	}
	return nil
}
