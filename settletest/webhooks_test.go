package settletest

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type defaulter[T any] func(T)

func (d defaulter[T]) Default(_ context.Context, obj T) error {
	d(obj)
	return nil
}

// A validator gets nil as the old Widget of a creation, and as the new one of a deletion.
type validator func(old, w *Widget) error

func (v validator) ValidateCreate(_ context.Context, w *Widget) (admission.Warnings, error) {
	return nil, v(nil, w)
}

func (v validator) ValidateUpdate(_ context.Context, old, w *Widget) (admission.Warnings, error) {
	return nil, v(old, w)
}

func (v validator) ValidateDelete(_ context.Context, old *Widget) (admission.Warnings, error) {
	return nil, v(old, nil)
}

func validating(v func(mgr ctrl.Manager, old, w *Widget) error) Test {
	return alsoSetUp(func(mgr ctrl.Manager) error {
		return ctrl.NewWebhookManagedBy(mgr, &Widget{}).WithValidator(validator(func(old, w *Widget) error { return v(mgr, old, w) })).Complete()
	})
}

func TestDefaultingWebhooksSeeEveryWriteDespiteCrashes(t *testing.T) {
	test := alsoSetUp(func(mgr ctrl.Manager) error {
		return errors.Join(
			ctrl.NewWebhookManagedBy(mgr, &Widget{}).WithDefaulter(defaulter[*Widget](func(w *Widget) { w.Spec.Mode = strings.ToUpper(w.Spec.Mode) })).Complete(),
			ctrl.NewWebhookManagedBy(mgr, &corev1.ConfigMap{}).WithDefaulterCustomPath("/anywhere").
				WithDefaulter(defaulter[*corev1.ConfigMap](func(c *corev1.ConfigMap) { c.Data["copy"] = c.Data["mode"] })).Complete())
	})
	test.Histories = 100
	test.Finally = func(w *World) error {
		data := configMap(named("w0"))
		w.Get(data)
		return expect("the copy", data.Data["copy"], "GREEN")
	}
	Check(t, test)
}

func TestAValidatingWebhookCanDenyEachOperation(t *testing.T) {
	for verb, denies := range map[string]func(old, w *Widget) bool{
		"create": func(old, _ *Widget) bool { return old == nil },
		"edit":   func(old, w *Widget) bool { return old != nil && old.Spec.Mode == "blue" && w.Spec.Mode == "green" },
		"delete": func(_, w *Widget) bool { return w == nil },
	} {
		test := validating(func(_ ctrl.Manager, old, w *Widget) error { return expect("denied", denies(old, w), false) })
		scenario := test.Scenario
		test.Scenario = func(w *World) {
			scenario(w)
			w.Delete(widget("w0", 0, ""))
		}
		mustFail(t, test, "cannot "+verb+` a *settletest.Widget: admission webhook "/validate-example-com-v1-widget" denied the request: denied is true`)
	}
}

func TestAPlainHandlerIsFoundByItsPathAndDeniesTheOperator(t *testing.T) {
	test := withWidgets(Test{Histories: 10, Finally: func(w *World) error { return expect("the note", note(w), "forbidden") }})
	test.Setup = func(mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/validate-v1-secret", &admission.Webhook{
			Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Denied("no") }),
		})
		return widgets(func(ctx context.Context, o *operator, w *Widget) error {
			if err := o.Create(ctx, &corev1.Secret{ObjectMeta: named("a")}); !apierrors.IsForbidden(err) {
				return err
			}
			w.Status.Note = "forbidden"
			return o.Status().Update(ctx, w)
		})(mgr)
	}
	Check(t, test)
}

func TestAPlainHandlerThatExpectsNoDeletionAllowsOne(t *testing.T) {
	test := alsoSetUp(func(mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/validate-example-com-v1-widget", &admission.Webhook{
			Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
				if err := admission.NewDecoder(mgr.GetScheme()).Decode(r, &Widget{}); err != nil {
					return admission.Errored(http.StatusBadRequest, err)
				}
				return admission.Allowed("")
			}),
		})
		return nil
	})
	test.Scenario = func(w *World) {
		w.Create(widget("a", 1, "blue"))
		w.Delete(widget("a", 1, "blue"))
	}
	Check(t, test)
}

func TestAStepThatAStaleWebhookDeniesIsTriedAgain(t *testing.T) {
	test := validating(func(mgr ctrl.Manager, _, w *Widget) error {
		key := client.ObjectKeyFromObject(w)
		return errors.Join(mgr.GetAPIReader().Get(context.TODO(), key, &corev1.Secret{}), mgr.GetClient().Get(context.TODO(), key, &corev1.Secret{}))
	})
	test.Histories, test.Without = 100, FailedCalls
	test.Scenario = func(w *World) {
		w.Create(&corev1.Secret{ObjectMeta: named("a")})
		w.Create(widget("a", 1, "blue"))
		w.Create(&corev1.Secret{ObjectMeta: named("b")})
		w.Create(widget("b", 1, "blue"))
	}
	Check(t, test)
}

func TestAPanicInAWebhookFailsTheTest(t *testing.T) {
	mustFail(t, validating(func(ctrl.Manager, *Widget, *Widget) error { panic("oh") }), "the webhook /validate-example-com-v1-widget panicked: oh")
}

func TestOtherWebhooksAreAcceptedAndListed(t *testing.T) {
	summary, err := explore(t, alsoSetUp(func(mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/convert", http.NotFoundHandler())
		return errors.Join(mgr.GetConverterRegistry().RegisterConverter(widgetVersion.WithKind("Widget").GroupKind(), nil), mgr.GetWebhookServer().StartedChecker()(nil))
	}))
	if want := "the webhook /convert"; err != nil || !strings.Contains(summary, want) {
		t.Errorf("got %q and %v, want a summary with %q", summary, err, want)
	}
}
