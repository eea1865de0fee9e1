package adapter

import (
	"strings"
	"testing"
)

func FuzzAKubeconfigRunsNothingAndNamesNoFile(f *testing.F) {
	const file = `{apiVersion: v1, kind: Config, current-context: east,
contexts: [{name: east, context: {cluster: east, user: admin}}],
clusters: [{name: east, cluster: {server: "https://127.0.0.1:6443"}}],
users: [{name: admin, user: {token: secret}}]}`
	if _, err := configOf([]byte(file)); err != nil {
		f.Fatal(err)
	}
	for _, user := range []string{
		"token: secret",
		"tokenFile: go.mod",
		"client-certificate: go.mod, client-key: go.mod",
		"auth-provider: {name: oidc}",
		"exec: {apiVersion: client.authentication.k8s.io/v1, command: login, interactiveMode: Never}",
	} {
		f.Add(strings.Replace(file, "token: secret", user, 1))
	}
	f.Add(strings.Replace(file, "server:", "certificate-authority: go.mod, server:", 1))
	f.Fuzz(func(t *testing.T, data string) {
		config, err := configOf([]byte(data))
		if err != nil {
			return
		}
		if config.ExecProvider != nil || config.AuthProvider != nil || config.BearerTokenFile+config.CertFile+config.KeyFile+config.CAFile != "" {
			t.Errorf("got %v from %q", config, data)
		}
	})
}
