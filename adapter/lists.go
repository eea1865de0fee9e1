package adapter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"weak"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/delivery"
)

const (
	// mostSampled is how many pods or Events are read to find a cause, and mostListed how many objects a check may select.
	mostSampled = 100
	mostListed  = 10000
)

// List remembers the answer to a list that has a Since, also if it is an error.
func (v *visit) List(ctx context.Context, list delivery.List) delivery.Listed {
	if list.Since.IsZero() {
		return v.list(ctx, list, mostListed)
	}
	since := list.Since
	list.Since = time.Time{}
	if known, ok := v.listed.Load(list); ok && known.(*memo).since.Equal(since) {
		return known.(*memo).Listed
	}
	listed := v.list(ctx, list, mostSampled)
	if listed.Err != nil {
		log.FromContext(ctx).V(1).Info("Could not list what explains an object's health", "cluster", v.name, "kind", list.Kind.Kind, "error", listed.Err)
	}
	kept, all := &memo{listed, since}, &v.listed
	all.Store(list, kept)
	forget := weak.Make(kept) // The timer must not keep an answer that has been replaced.
	time.AfterFunc(time.Minute, func() { all.CompareAndDelete(list, forget.Value()) })
	return listed
}

type memo struct {
	delivery.Listed
	since time.Time
}

func (v *visit) list(ctx context.Context, list delivery.List, most int64) delivery.Listed {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	at, err := v.kinds.findLoosely(ctx, list.Kind)
	if err != nil || at.resource.Empty() {
		return delivery.Listed{Err: err}
	}
	if !at.namespaced {
		list.Namespace = ""
	}
	answer, err := v.objects.Resource(at.resource).Namespace(list.Namespace).List(ctx, metav1.ListOptions{LabelSelector: list.Labels, FieldSelector: list.Fields, Limit: most})
	switch {
	case v.kinds.forgetIfGone(at, err):
		return delivery.Listed{Err: errNotServed}
	case err != nil:
		return delivery.Listed{Err: err}
	case answer.GetContinue() != "" && most == mostListed:
		return delivery.Listed{Err: apierrors.NewBadRequest(fmt.Sprintf("it selects over %d objects; narrow it by a namespace or by labels", most))}
	}
	objects := make([]runtime.Object, len(answer.Items))
	for i := range answer.Items {
		objects[i] = &answer.Items[i]
	}
	return delivery.Listed{Objects: objects}
}

// findLoosely is find for a kind as a check names it: in any letter case, and perhaps without a version.
func (k *kinds) findLoosely(ctx context.Context, kind schema.GroupVersionKind) (endpoint, error) {
	if found := k.knownLoosely(kind); !found.resource.Empty() {
		return found, nil
	}
	if kind.Version == "" {
		group := metav1.APIGroup{PreferredVersion: metav1.GroupVersionForDiscovery{Version: "v1"}}
		if kind.Group != "" {
			if err := k.get(ctx, "/apis/"+kind.Group, &group); err != nil {
				return endpoint{}, client.IgnoreNotFound(err)
			}
		}
		kind.Version = group.PreferredVersion.Version
	}
	if found, err := k.find(ctx, kind); err != nil || !found.resource.Empty() {
		return found, err
	}
	kind.Version = "" // That search has learned every version of the group.
	return k.knownLoosely(kind), nil
}

func (k *kinds) knownLoosely(kind schema.GroupVersionKind) endpoint {
	k.mu.Lock()
	defer k.mu.Unlock()
	var matches []endpoint
	for known, at := range k.served {
		if known.Group == kind.Group && strings.EqualFold(known.Kind, kind.Kind) && (kind.Version == "" || known.Version == kind.Version) {
			matches = append(matches, at)
		}
	}
	if len(matches) == 0 {
		return endpoint{}
	}
	return slices.MaxFunc(matches, func(a, b endpoint) int {
		return version.CompareKubeAwareVersionStrings(a.resource.Version, b.resource.Version)
	})
}
