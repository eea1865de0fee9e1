package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
)

func TestOnlyAConflictThatAFreshReadMayCureIsRetriedQuietly(t *testing.T) {
	s := newStage()
	defer s.stop()
	c := adapter.New(s, "test", adapter.Options{})
	s.start()
	old := &corev1.ConfigMap{ObjectMeta: s.meta("a")}
	must(live.Create(s.ctx, old))
	apply := func(manager string) error {
		return c.Apply(s.ctx, corev1apply.ConfigMap("a", s.namespace).WithData(map[string]string{"by": manager}), client.FieldOwner(manager))
	}
	must(apply("them"))
	stale, contested := c.Update(s.ctx, old), apply("us")

	// The outcome has a dot for each quiet retry, an E for each error, and a dash for each success.
	for name, story := range map[string]struct {
		errs []error
		want string
	}{
		"a stale write":             {[]error{stale, fmt.Errorf("store: %w", stale), errors.Join(stale, stale), nil}, "...-"},
		"another field manager":     {[]error{contested, fmt.Errorf("apply: %w", contested), errors.Join(stale, contested)}, "EEE"},
		"beside another error":      {[]error{errors.Join(stale, errors.New("no such bucket"))}, "E"},
		"one that is called final":  {[]error{reconcile.TerminalError(stale)}, "E"},
		"one that does not go away": {[]error{stale, stale, stale, stale, stale, stale, stale, nil, stale}, ".....EE-."},
	} {
		var next error
		guarded := c.Guard(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, next }))
		got := ""
		for _, next = range story.errs {
			switch result, err := guarded.Reconcile(s.ctx, reconcile.Request{}); {
			case err != nil && errors.Is(err, next):
				got += "E"
			case err == nil && result.RequeueAfter == time.Second:
				got += "."
			case err == nil:
				got += "-"
			}
		}
		if got != story.want {
			t.Errorf("%s: got %s, want %s", name, got, story.want)
		}
	}
}
