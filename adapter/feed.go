package adapter

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/settle/settle/internal/keyhash"
)

// This file keeps a feed filled. An informer would not do: it retries in silence, and so
// cannot say that what it holds may be out of date.

const (
	// watchLife is about how long one watch request lasts.
	watchLife = 5 * time.Minute
	// longestPause is the longest wait before a watch that failed is tried again.
	longestPause = 30 * time.Second
)

// run lists and watches until ctx ends.
func (f *feed) run(ctx context.Context, client dynamic.ResourceInterface) {
	for pause := time.Duration(0); ; {
		began := time.Now()
		err := f.follow(ctx, client)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > probeInterval && errors.Is(err, errEnded) {
			pause = 0
		}
		// A watch that ends is listed again at once. It has failed only if that does not help.
		switch {
		case pause == 0 && errors.Is(err, errEnded):
			f.setState(feedStarting)
			pause = time.Second / 2
			continue
		case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err):
			f.fail(feedForbidden, err)
			pause = watchLife
		default:
			f.fail(feedFailed, err)
			pause = min(max(2*pause, time.Second), longestPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (f *feed) fail(state feedState, err error) {
	if f.setState(state) {
		log.Log.Info("A watch failed, and is retried", "cluster", f.watches.cluster, "resource", f.resource.GroupResource().String(), "namespace", f.namespace, "error", err.Error())
	}
}

var errEnded = errors.New("the watch ended early")

// follow lists, and then watches for as long as that works. It resumes a watch only after its
// time has run out. One that was cut may lead to a server that has been restored, where the
// version to resume from means something else.
func (f *feed) follow(ctx context.Context, client dynamic.ResourceInterface) error {
	version, err := f.list(ctx, client)
	for err == nil {
		version, err = f.watch(ctx, client, version)
	}
	return err
}

func (f *feed) list(ctx context.Context, client dynamic.ResourceInterface) (version string, err error) {
	since := f.tick()
	var objects []*unstructured.Unstructured
	err = pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		version = page.GetResourceVersion()
		return page, nil
	}).EachListItemWithAlloc(ctx, metav1.ListOptions{LabelSelector: f.selector}, func(item runtime.Object) error {
		objects = append(objects, item.(*unstructured.Unstructured))
		return nil
	})
	if err == nil {
		f.replace(objects, since)
	}
	return version, err
}

func (f *feed) watch(ctx context.Context, client dynamic.ResourceInterface, version string) (string, error) {
	life := watchLife + keyhash.Spread(watchLife, f.watches.cluster, f.resource.String())
	seconds, end := int64(life/time.Second), time.Now().Add(life-probeInterval)
	ctx, cancel := context.WithTimeout(ctx, life+requestTimeout)
	defer cancel()
	opening := time.AfterFunc(requestTimeout, cancel)
	events, err := client.Watch(ctx, metav1.ListOptions{LabelSelector: f.selector, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: &seconds})
	if opening.Stop(); err != nil {
		return "", err
	}
	defer events.Stop()
	f.setState(feedLive)
	for event := range events.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return "", errors.Join(errEnded, apierrors.FromObject(event.Object))
		}
		if version = obj.GetResourceVersion(); event.Type != watch.Bookmark {
			f.take(obj, event.Type == watch.Deleted)
		}
	}
	if time.Now().Before(end) || ctx.Err() != nil {
		return "", errEnded
	}
	return version, nil
}
