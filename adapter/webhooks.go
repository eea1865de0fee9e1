package adapter

import (
	"net/http"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// sharedWebhooks lets one webhook server serve manager after manager. A server takes each path
// only once, and the handlers of an old manager would read from its dead cache.
type sharedWebhooks struct {
	webhook.Server
	// paths has those that lead from the server to current, which has the latest manager's handlers.
	paths   sync.Map
	current atomic.Pointer[http.ServeMux]
}

func (s *sharedWebhooks) WebhookMux() *http.ServeMux { return s.current.Load() }

func (s *sharedWebhooks) Register(path string, hook http.Handler) {
	s.current.Load().Handle(path, hook)
	if _, known := s.paths.LoadOrStore(path, true); !known {
		s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.current.Load().ServeHTTP(w, r) }))
	}
}
