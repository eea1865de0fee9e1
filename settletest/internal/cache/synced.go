package cache

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// Synced has the methods that say that an informer's first list is done, which here it is from
// the start. Newer versions of client-go have more of them, with types that older ones lack.
type Synced = toolscache.ResourceEventHandlerRegistration

// NewSynced borrows those methods from a real informer that has listed nothing.
// Call it outside any bubble, since all bubbles share the result.
var NewSynced = sync.OnceValue(func() Synced {
	informer := toolscache.NewSharedInformer(nothing{}, &corev1.Pod{}, 0)
	done, _ := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{}) // Only a stopped informer refuses.
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go informer.RunWithContext(ctx)
	for !done.HasSynced() {
		time.Sleep(time.Millisecond)
	}
	return done
})

// nothing is an informer's source with no objects.
type nothing struct{}

func (nothing) List(metav1.ListOptions) (runtime.Object, error)   { return &corev1.PodList{}, nil }
func (nothing) Watch(metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil }
func (nothing) IsWatchListSemanticsUnSupported() bool             { return true }
