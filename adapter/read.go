package adapter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

const (
	// listFrom is the number of objects of a kind from which one list of names, of at most
	// longestList, is the cheaper way to learn which of them do not exist.
	listFrom    = 4
	longestList = 500
)

// reading is one object on its way to being read.
type reading struct {
	*delivery.Read
	at endpoint
	// feed is nil if there is none.
	feed *feed
}

// Read answers from the feeds where they are sure, and otherwise asks the server.
func (v *visit) Read(ctx context.Context, refs []prune.Ref) (reads []delivery.Read, watched bool) {
	reads, watched = v.read(ctx, refs)
	// A kind whose version was retired since we last looked may be served at another.
	if slices.ContainsFunc(reads, func(r delivery.Read) bool { return errors.Is(r.Err, errNotServed) }) {
		return v.read(ctx, refs)
	}
	return reads, watched
}

var errNotServed = errors.New("the cluster lists its kind, and does not serve it")

func (v *visit) read(ctx context.Context, refs []prune.Ref) (reads []delivery.Read, watched bool) {
	reads, watched = make([]delivery.Read, len(refs)), true
	kinds := v.locate(ctx, refs)
	// All the feeds start before any is waited for.
	all := make([]reading, 0, len(refs))
	for i, ref := range refs {
		kind := kinds[kindOfRef(ref)]
		if reads[i] = (delivery.Read{Ref: ref, Err: cmp.Or(v.lost, kind.err)}); reads[i].Err != nil || kind.resource.Empty() || kind.checkScope(ref) != nil {
			watched = false
			continue
		}
		all = append(all, reading{&reads[i], kind.endpoint, v.watches.follow(v, kind.resource, nameOf(ref))})
	}
	for i := range all {
		if r := &all[i]; r.feed != nil && r.feed.await(ctx) == feedForbidden {
			r.feed = v.watches.follow(v, r.at.resource, nameOf(r.Ref))
		}
	}

	unsure := map[*feed][]reading{}
	for _, r := range all {
		live := r.feed != nil && r.feed.await(ctx) == feedLive
		if watched = watched && live; !live || !r.fromFeed() {
			unsure[r.feed] = append(unsure[r.feed], r)
		}
	}
	var left []reading
	for f, some := range unsure {
		if f != nil && len(some) >= listFrom && f.await(ctx) == feedLive {
			some = v.withoutAbsent(ctx, f, some)
		}
		left = append(left, some...)
	}
	for i, err := range each(ctx, len(left), func(ctx context.Context, i int) error { return v.get(ctx, left[i]) }) {
		left[i].Err = err
	}
	return reads, watched
}

func (r reading) fromFeed() bool {
	e := r.feed.lookUp(nameOf(r.Ref))
	if r.Last = e.last; e.sure {
		r.Object = e.object
	}
	return e.sure
}

// withoutAbsent answers for the objects that a list of names shows not to exist, and returns the rest.
func (v *visit) withoutAbsent(ctx context.Context, f *feed, all []reading) []reading {
	namespace := all[0].Ref.Namespace
	if slices.ContainsFunc(all, func(r reading) bool { return r.Ref.Namespace != namespace }) {
		namespace = f.namespace
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	since := f.tick()
	list, err := v.headers.Resource(f.resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: int64(longestList + len(all))})
	if err != nil || list.Continue != "" {
		return all
	}
	exists := sets.New[client.ObjectKey]()
	for i := range list.Items {
		exists.Insert(client.ObjectKeyFromObject(&list.Items[i]))
	}
	return slices.DeleteFunc(all, func(r reading) bool {
		if exists.Has(nameOf(r.Ref)) {
			return false
		}
		f.learn(nameOf(r.Ref), nil, since, v.owner)
		return true
	})
}

func (v *visit) get(ctx context.Context, r reading) (err error) {
	r.Object, err = v.call(r.feed, r.Ref, func() (*unstructured.Unstructured, error) {
		obj, err := v.objects.Resource(r.at.resource).Namespace(r.Ref.Namespace).Get(ctx, r.Ref.Name, metav1.GetOptions{})
		if v.kinds.forgetIfGone(r.at, err) {
			return nil, errNotServed
		}
		return obj, client.IgnoreNotFound(err)
	})
	return err
}

// call makes a request that returns an object, or nil if there is none. The feed, which may be nil,
// learns the answer.
func (v *visit) call(f *feed, ref prune.Ref, request func() (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	if f == nil {
		return request()
	}
	since := f.tick()
	obj, err := request()
	if err != nil {
		f.doubt(nameOf(ref))
		return nil, err
	}
	f.learn(nameOf(ref), obj, since, v.owner)
	return obj, nil
}
