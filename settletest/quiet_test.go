package settletest

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// requeuing returns the test of a controller of Widgets that chooses its own result.
func requeuing(f func(context.Context, *operator, *Widget) (ctrl.Result, error)) Test {
	return withWidgets(Test{Histories: 30, Setup: func(mgr ctrl.Manager) error {
		o := &operator{Client: mgr.GetClient()}
		return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Complete(reconcile.AsReconciler(o, objectReconciler(
			func(ctx context.Context, w *Widget) (ctrl.Result, error) { return f(ctx, o, w) })))
	}})
}

// everyMinute makes a ConfigMap for each minute. The twin's has a name that can exist only once.
func everyMinute(fixed bool) Test {
	return requeuing(func(ctx context.Context, o *operator, _ *Widget) (ctrl.Result, error) {
		minute, made := time.Now().Truncate(time.Minute), configMap(named(""))
		if made.GenerateName = fmt.Sprint("run-", minute.Unix(), "-"); fixed {
			made.Name = made.GenerateName + "once"
		}
		if err := client.IgnoreAlreadyExists(o.Create(ctx, made)); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{RequeueAfter: time.Until(minute.Add(time.Minute))}, nil
	})
}

func TestAnOperatorOnAScheduleIsTestedForADuration(t *testing.T) {
	test := everyMinute(true)
	mustFail(t, test, "If it works on a schedule, set Test.Duration.")

	test.Finally = func(w *World) error {
		var made corev1.ConfigMapList
		w.List(&made)
		return expect("the number of runs", len(made.Items), int(test.Duration.Minutes()))
	}
	test.Scenario = func(w *World) {
		a := widget("a", 1, "")
		w.Create(a)
		w.Edit(a, func() { a.Spec.Size = 2 })
	}
	test.Duration = 10 * time.Minute
	Check(t, test)
	test.Duration, test.Histories = 21*time.Hour, 2 // That is more changes than one step may cause.
	Check(t, test)

	test = everyMinute(false)
	test.Duration = 10 * time.Minute
	mustFail(t, test, "there are 2 of ConfigMap default/run-")
}

func TestTheWaitingRequeueIsNamedWhenNothingWasWritten(t *testing.T) {
	for _, wait := range []time.Duration{time.Minute, 55 * time.Minute, 24 * time.Hour} {
		test := requeuing(func(context.Context, *operator, *Widget) (ctrl.Result, error) {
			return ctrl.Result{RequeueAfter: wait}, nil
		})
		mustFail(t, test, fmt.Sprintf("a requeue after %s was waiting, of default/a by the widget controller", wait))
	}
}
