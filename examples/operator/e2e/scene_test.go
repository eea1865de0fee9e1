//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

// patience bounds each wait. No policy in a scenario has a deadline this short,
// unless the scenario is about missing it.
const patience = 3 * time.Minute

// A site is a cluster that can serve as a hub or as a member.
type site struct {
	*testbed.Cluster
	client client.WithWatch
	// asHub and asMember have only the rights that the manifests in config give.
	asHub, asMember testbed.Access
}

func newSite(t testing.TB, cluster *testbed.Cluster) *site {
	types := runtime.NewScheme()
	must(t, scheme.AddToScheme(types))
	must(t, v1alpha1.AddToScheme(types))
	c, err := client.NewWithWatch(cluster.Admin.Config, client.Options{Scheme: types})
	must(t, err)
	cluster.Apply(t, "../config/rbac", "../config/member")
	return &site{
		Cluster: cluster, client: c,
		asHub:    cluster.User(t, "system:serviceaccount:fleet-system:fleet-operator"),
		asMember: cluster.User(t, "fleet-member", "fleet-member"),
	}
}

// A scene is one scenario's share of the clusters. Its Release is called "web".
type scene struct {
	testing.TB
	hub       *site
	members   map[string]*site
	namespace string
	// program is the operator that replicas run.
	program string
}

var scenes atomic.Int32

func newScene(t testing.TB, hub *site, members ...*site) *scene {
	s := &scene{TB: t, hub: hub, members: map[string]*site{}, namespace: fmt.Sprintf("scene%d", scenes.Add(1)), program: operatorProgram}
	for _, member := range members {
		s.members[member.Name] = member
	}
	must(t, hub.client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	return s
}

// targets makes a namespace in each of the named members, and returns them in
// the order in which they were given.
func (s *scene) targets(clusters ...string) []v1alpha1.Target {
	var targets []v1alpha1.Target
	for i, cluster := range clusters {
		namespace := fmt.Sprintf("%s-%d", s.namespace, i+1)
		must(s, s.members[cluster].client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		targets = append(targets, v1alpha1.Target{Destination: v1alpha1.Destination{Cluster: cluster, Namespace: namespace}})
	}
	return targets
}

// A replica is a running operator, with all its traffic going through proxies of its own.
type replica struct {
	*testbed.Process
	hub     *testbed.Proxy
	members map[string]*testbed.Proxy
	address string
}

// operator starts a lone replica that serves the scene's namespace.
func (s *scene) operator(flags ...string) *replica {
	r := s.replica(append(flags, "--leader-elect=false", "--namespace="+s.namespace)...)
	if s.program == operatorProgram {
		s.awaitMembers(r)
	}
	return r
}

// awaitMembers keeps a busy machine from changing the order of a run, which passes over a member that has yet to answer.
func (s *scene) awaitMembers(r *replica) {
	s.Helper()
	for name := range r.members {
		s.awaitMetric(r, "settle_delivery_member_up", map[string]string{"member": name}, 1)
	}
}

func (s *scene) replica(flags ...string) *replica {
	r := &replica{hub: s.hub.Proxy(s, s.hub.asHub), members: map[string]*testbed.Proxy{}, address: testbed.FreeAddress(s)}
	flags = append(flags, "--kubeconfig="+r.hub.Kubeconfig, "--http-address="+r.address, "--lease-name="+s.namespace)
	for name, member := range s.members {
		r.members[name] = member.Proxy(s, member.asMember)
		flags = append(flags, "--member="+name+"="+r.members[name].Kubeconfig)
	}
	r.Process = testbed.Run(s, s.program, flags...)
	return r
}

// memberWrites returns the requests to change a member that had the given method, or all for "".
func (r *replica) memberWrites(method string) (writes []testbed.Write) {
	for _, proxy := range r.members {
		writes = append(writes, only(method, proxy.Writes())...)
	}
	return writes
}

func only(method string, all []testbed.Write) (writes []testbed.Write) {
	for _, write := range all {
		if method == "" || write.Method == method {
			writes = append(writes, write)
		}
	}
	return writes
}

func (s *scene) awaitMetric(r *replica, name string, labels map[string]string, atLeast float64) {
	s.Helper()
	s.eventually(func() error {
		if value, err := testbed.Metric(r.address, name, labels); err != nil || value >= atLeast {
			return err
		}
		return fmt.Errorf("%s%v is below %v", name, labels, atLeast)
	})
}

func (s *scene) awaitLog(p *testbed.Process, text string) {
	s.Helper()
	s.eventually(func() error { return expect(strings.Contains(p.Log(), text), "the log lacks %q", text) })
}

// newRelease returns a Release with short windows, that updates one target at a time.
func (s *scene) newRelease(targets []v1alpha1.Target, manifests ...runtime.RawExtension) *v1alpha1.Release {
	return &v1alpha1.Release{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec: v1alpha1.ReleaseSpec{
			Targets: targets, Manifests: manifests,
			Rollout:  rollout.Policy{MaxUpdate: new(intstr.FromInt32(1))},
			Delivery: delivery.Policy{Assessment: assessment.Policy{StabilizationWindow: seconds(0), PollInterval: seconds(1)}},
		},
	}
}

func (s *scene) create(obj client.Object) {
	s.Helper()
	must(s, s.hub.client.Create(s.Context(), obj))
}

func (s *scene) release() *v1alpha1.Release {
	s.Helper()
	release := &v1alpha1.Release{}
	s.eventually(func() error {
		return s.hub.client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, release)
	})
	return release
}

func (s *scene) edit(change func(*v1alpha1.ReleaseSpec)) {
	s.Helper()
	s.eventually(func() error {
		release := s.release()
		change(&release.Spec)
		return s.hub.client.Update(s.Context(), release)
	})
}

func (s *scene) setManifests(manifests ...runtime.RawExtension) {
	s.Helper()
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Manifests = manifests })
}

// await waits until the Release gives this reason for its latest spec.
func (s *scene) await(reason string) (release *v1alpha1.Release) {
	s.Helper()
	s.eventually(func() error {
		release = s.release()
		return hasReason(release, release.Status.Conditions, reason)
	})
	return release
}

func hasReason(obj client.Object, conditions []metav1.Condition, reason string) error {
	c := ready(conditions)
	return expect(c.Reason == reason && c.ObservedGeneration == obj.GetGeneration(),
		"%s is at generation %d with %+v, want the reason %s", obj.GetName(), obj.GetGeneration(), c, reason)
}

func ready(conditions []metav1.Condition) metav1.Condition {
	if c := meta.FindStatusCondition(conditions, settle.ConditionReady); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func deliveryName(target v1alpha1.Target) string {
	return "web." + target.Cluster + "." + target.Namespace
}

// awaitDelivery waits until the target's Delivery exists and passes the check, which may be nil.
func (s *scene) awaitDelivery(target v1alpha1.Target, check func(*v1alpha1.Delivery) error) (delivery *v1alpha1.Delivery) {
	s.Helper()
	s.eventually(func() error {
		delivery = &v1alpha1.Delivery{}
		err := s.hub.client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: deliveryName(target)}, delivery)
		if err != nil || check == nil {
			return err
		}
		return check(delivery)
	})
	return delivery
}

func (s *scene) kubectl(args ...string) string {
	s.Helper()
	output, err := s.hub.Admin.Kubectl(s, append(args, "--namespace="+s.namespace)...)
	must(s, err)
	return output
}

const absent = "(absent)"

// has checks the value of a target's ConfigMap, which may be absent.
func (s *scene) has(target v1alpha1.Target, name, want string) error {
	got, err := s.members[target.Cluster].Clientset.CoreV1().ConfigMaps(target.Namespace).Get(s.Context(), name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		got = &corev1.ConfigMap{Data: map[string]string{"value": absent}}
	case err != nil:
		return err
	}
	return expect(got.Data["value"] == want, "%s in %s is %q, want %q", name, target.TargetName(), got.Data["value"], want)
}

func (s *scene) deployment(target v1alpha1.Target) *appsv1.Deployment {
	s.Helper()
	d, err := s.members[target.Cluster].Clientset.AppsV1().Deployments(target.Namespace).Get(s.Context(), "web", metav1.GetOptions{})
	must(s, err)
	return d
}

func (s *scene) eventually(check func() error) {
	s.Helper()
	testbed.Eventually(s, patience, check)
}

func configMap(name, value string) runtime.RawExtension {
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q},"data":{"value":%q}}`, name, value)}
}

// deployment has a short progress deadline only if it can never turn ready.
func deployment(image string) runtime.RawExtension {
	deadline := 600
	if strings.Contains(image, testbed.BadTag) {
		deadline = 8 // The pod shows its cause before then.
	}
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},"spec":{
		"replicas":2,"progressDeadlineSeconds":%d,"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":%q}]}}}}`, deadline, image)}
}

func seconds(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Second} }

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
