//go:build unix

package testbed

import (
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Access is one identity's way into one cluster.
type Access struct {
	// Config is for clients in the test.
	Config *rest.Config
	// Kubeconfig is the path of a self-contained file, for child processes.
	Kubeconfig string
}

func newAccess(t testing.TB, config *rest.Config) Access {
	t.Helper()
	const name = "testbed"
	config = rest.CopyConfig(config)
	config.QPS = -1
	a := Access{Config: config, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	must(t, "write a kubeconfig", clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, a.Kubeconfig))
	return a
}

// Kubectl runs kubectl to its end and returns its standard output and error, mixed.
func (a Access) Kubectl(t testing.TB, args ...string) (string, error) {
	t.Helper()
	return runTool(t, asset(t, "kubectl"), append([]string{"--kubeconfig=" + a.Kubeconfig}, args...)...)
}

// Apply applies files and folders of manifests as the admin.
func (c *Cluster) Apply(t testing.TB, paths ...string) {
	t.Helper()
	_, err := c.Admin.Kubectl(t, "apply", "--server-side", "--filename="+strings.Join(paths, ","))
	must(t, "apply to "+c.Name, err)
}

// User returns access as the named user, and binds it to the given ClusterRoles,
// which must exist. It has no other rights than those and what manifests bind to it.
// The user "system:serviceaccount:NAMESPACE:NAME" has the bindings of that account.
func (c *Cluster) User(t testing.TB, name string, clusterRoles ...string) Access {
	t.Helper()
	c.mu.Lock()
	user, err := c.env.AddUser(envtest.User{Name: name}, nil)
	c.mu.Unlock()
	must(t, "add the user "+name, err)
	access := newAccess(t, user.Config())
	for _, roleName := range clusterRoles {
		role, err := c.Clientset.RbacV1().ClusterRoles().Get(t.Context(), roleName, metav1.GetOptions{})
		must(t, "find a role for "+name, err)
		_, err = c.Admin.Kubectl(t, "create", "clusterrolebinding", "testbed-"+rand.Text(), "--clusterrole="+roleName, "--user="+name)
		must(t, "bind a role to "+name, err)

		// The authorizer reads bindings from a cache, so wait until it grants the role's first right.
		rule := role.Rules[0]
		Eventually(t, patience, func() error {
			_, err := access.Kubectl(t, "auth", "can-i", "--all-namespaces", rule.Verbs[0], rule.Resources[0]+"."+rule.APIGroups[0])
			return err
		})
	}
	return access
}
