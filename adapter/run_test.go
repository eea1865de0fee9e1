package adapter_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/settle/settle/adapter"
)

func TestASecondManagerGetsNothingDeadFromTheFirst(t *testing.T) {
	s := newStage()
	defer s.stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(listener.Close())
	noCertificate := func(c *tls.Config) {
		c.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return nil, errors.ErrUnsupported }
	}
	var options manager.Options
	options.Metrics.BindAddress, options.Client.Cache = "0", &client.CacheOptions{}
	options.WebhookServer = webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, TLSOpts: []func(*tls.Config){noCertificate}})

	managers, lose, code := make(chan manager.Manager, 2), make(chan error), http.StatusOK
	go func() {
		must(adapter.Run(s.ctx, config, options, nil, func(mgr manager.Manager) error {
			code++
			own := code
			mgr.GetWebhookServer().Register("/check", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(own) }))
			managers <- mgr
			return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				select {
				case err := <-lose:
					return err
				case <-ctx.Done():
					return nil
				}
			}))
		}))
	}()
	for _, name := range []string{"first", "second"} {
		mgr, secret := <-managers, s.secret(name, "ours")
		must(live.Create(s.ctx, secret))
		eventually(func() error { return mgr.GetClient().Get(s.ctx, client.ObjectKeyFromObject(secret), &corev1.Secret{}) })
		if name == "first" {
			lose <- errors.New("the lease is lost")
		}
	}
	answer := httptest.NewRecorder()
	options.WebhookServer.WebhookMux().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/check", nil))
	if answer.Code != http.StatusOK+2 {
		t.Errorf("the webhook answered %d, which is not the second manager's code", answer.Code)
	}
}
