package settletest

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A webhookServer is one process's webhook server. It has no socket: the API server of the manager's cluster calls it.
type webhookServer struct {
	history *history
	mux     *http.ServeMux
	// admitting holds the webhooks that run, and idle the paths of the others.
	admitting []apiserver.Webhook
	idle      []string
}

func (s *webhookServer) Register(path string, handler http.Handler) {
	h := s.history
	s.mux.Handle(path, handler)
	kind, mutating := h.subjectOf(path, handler)
	if hook, ok := handler.(*admission.Webhook); ok {
		hook.RecoverPanic = ptr.To(false)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if kind == nil {
		s.idle = append(s.idle, path)
		return
	}
	h.admitted[kind] = true
	s.admitting = append(s.admitting, apiserver.Webhook{Path: path, Kind: kind, Mutating: mutating, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer h.inWebhook.Store(h.inWebhook.Swap(true))
		h.guard("the webhook "+path, func() { handler.ServeHTTP(w, r) })
	})})
}

// subjectOf returns the kind that a webhook is for, or nil. A real server is told that by
// a manifest. Here it comes from the type of a Defaulter or a Validator, or else from the path.
func (h *history) subjectOf(path string, handler http.Handler) (kind *apiserver.Kind, mutating bool) {
	typed, defaults := typeOf(handler)
	verb, rest, _ := strings.Cut(path, "-")
	for gvk, goType := range h.Scheme.AllKnownTypes() {
		switch k := h.catalog.Kind(gvk); {
		case k == nil:
		case reflect.PointerTo(goType) == typed:
			return k, defaults
		case (verb == "/mutate" || verb == "/validate") && slices.Contains(pathsOf(gvk), rest):
			kind = k
		}
	}
	return kind, verb == "/mutate"
}

// typeOf returns the T of the admission.Defaulter[T] or Validator[T] behind a handler, if there is one.
func typeOf(handler http.Handler) (t reflect.Type, mutating bool) {
	hook, ok := handler.(*admission.Webhook)
	if !ok {
		return nil, false
	}
	v := reflect.Indirect(reflect.ValueOf(hook.Handler))
	if v.Kind() != reflect.Struct || v.Type().PkgPath() != reflect.TypeFor[admission.Webhook]().PkgPath() || !v.FieldByName("new").IsValid() {
		return nil, false
	}
	return v.FieldByName("new").Type().Out(0), v.FieldByName("defaulter").IsValid()
}

// pathsOf returns how kubebuilder's paths name a kind. They have three spellings for the core group.
func pathsOf(gvk schema.GroupVersionKind) []string {
	end := gvk.Version + "-" + strings.ToLower(gvk.Kind)
	if gvk.Group == "" {
		return []string{end, "-" + end, "core-" + end}
	}
	return []string{strings.ReplaceAll(gvk.Group, ".", "-") + "-" + end}
}

func (s *webhookServer) WebhookMux() *http.ServeMux    { return s.mux }
func (*webhookServer) StartedChecker() healthz.Checker { return healthz.Ping }
func (*webhookServer) NeedLeaderElection() bool        { return false }

func (*webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// webhooksOf returns the webhooks that a cluster calls now.
func (h *history) webhooksOf(s *site) []apiserver.Webhook {
	if s != h.sites[0] || h.process == nil || !h.process.started {
		return nil
	}
	return h.process.webhooks.admitting
}

// webhookIsDown reports whether a write must wait for the operator to start. A real server would refuse it.
func (h *history) webhookIsDown(s *site, kind *apiserver.Kind) bool {
	return s == h.sites[0] && h.admitted[kind] && !slices.ContainsFunc(h.webhooksOf(s), func(hook apiserver.Webhook) bool { return hook.Kind == kind })
}
