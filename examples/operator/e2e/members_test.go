//go:build e2e && unix

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

// bare starts a replica that has no members but those of the Secrets in the scene's namespace.
func (s *scene) bare(flags ...string) *replica {
	members := s.members
	defer func() { s.members = members }()
	s.members = nil
	return s.replica(append(flags, "--namespace="+s.namespace, "--member-namespace="+s.namespace)...)
}

// join writes a member's Secret, whose kubeconfig leads through a new proxy.
func (s *scene) join(name string, to *site, labels map[string]string) *testbed.Proxy {
	proxy := to.Proxy(s, to.asMember)
	kubeconfig, err := os.ReadFile(proxy.Kubeconfig)
	must(s, err)
	s.editMember(name, func(secret *corev1.Secret) {
		secret.Labels, secret.Data = map[string]string{"sigs.k8s.io/multicluster-runtime-kubeconfig": "true"}, map[string][]byte{"kubeconfig": kubeconfig}
		for key, value := range labels {
			secret.Labels[key] = value
		}
	})
	return proxy
}

func (s *scene) editMember(name string, change func(*corev1.Secret)) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(s.Context(), s.hub.client, secret, func() error { change(secret); return nil })
	must(s, err)
}

// everywhere makes one namespace in the hub and in each member, and returns the targets there.
func (s *scene) everywhere() map[string]v1alpha1.Target {
	s.members["hub"] = s.hub
	targets := map[string]v1alpha1.Target{}
	for name, member := range s.members {
		must(s, member.client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-app"}}))
		targets[name] = v1alpha1.Target{Destination: v1alpha1.Destination{Cluster: name, Namespace: s.namespace + "-app"}}
	}
	return targets
}

func (s *scene) selecting(labels map[string]string, manifests ...runtime.RawExtension) *v1alpha1.Release {
	release := s.newRelease(nil, manifests...)
	release.Spec.TargetSelectors = []v1alpha1.TargetSelector{{Members: metav1.LabelSelector{MatchLabels: labels}, Namespace: s.namespace + "-app"}}
	return release
}

func (s *scene) awaitValue(target v1alpha1.Target, name, want string) {
	s.Helper()
	s.eventually(func() error { return s.has(target, name, want) })
}

func (s *scene) awaitNoWatches(proxy *testbed.Proxy) {
	s.Helper()
	s.eventually(func() error { return expect(proxy.OpenWatches() == 0, "%d watches are open", proxy.OpenWatches()) })
}

func membersComeAndGo(s *scene) {
	t, operator := s.everywhere(), s.bare("--leader-elect=false")
	first := s.join("east", s.members["east"], map[string]string{"web": "yes", "ring": "canary"})
	west := s.join("west", s.members["west"], map[string]string{"web": "yes"})
	release := s.selecting(map[string]string{"web": "yes"}, configMap("a", "1"))
	release.Spec.Delivery.OnDelete = delivery.RemoveOnDelete
	s.create(release)
	s.await(rollout.ReasonCompleted)

	// An approval holds the next run after its canary.
	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Manifests = []runtime.RawExtension{configMap("a", "2")}
		spec.Rollout.Stages = []rollout.Stage{
			{Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"ring": "canary"}}}, {Name: "prod", RequireApproval: true},
		}
		spec.Rollout.Approvals = []rollout.Approval{{Stage: "prod", Revision: "mistyped"}}
	})
	waiting := s.await(rollout.ReasonAwaitingApproval)
	must(s, expect(strings.Contains(ready(waiting.Status.Conditions).Message, `"mistyped"`), "the approval is not reported: %s", asJSON(waiting.Status.Conditions)))
	must(s, expect(regexp.MustCompile(`web.east.\S+ +canary`).MatchString(s.kubectl("get", "deliveries")), "the stage is not shown"))

	// One member joins, one gets new credentials, and one leaves the Release and then the fleet.
	s.join("hub", s.hub, map[string]string{"web": "yes"})
	second := s.join("east", s.members["east"], map[string]string{"web": "yes", "ring": "canary"})
	s.awaitNoWatches(first)
	first.ResetWrites()
	s.editByHand(t["east"], "a")
	s.awaitValue(t["east"], "a", "2")
	must(s, expect(len(first.Writes()) == 0 && len(second.Writes()) > 0, "the old credentials wrote %v, and the new %v", first.Writes(), second.Writes()))
	s.awaitMetric(operator, "settle_delivery_heals_total", nil, 1)

	s.editMember("west", func(secret *corev1.Secret) { delete(secret.Labels, "web") })
	s.awaitValue(t["west"], "a", absent)
	// The child needs the credentials until it has seen that its objects are gone.
	s.eventually(func() error {
		err := s.hub.client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: deliveryName(t["west"])}, &v1alpha1.Delivery{})
		return expect(apierrors.IsNotFound(err), "the child has yet to go: %v", err)
	})
	must(s, s.hub.client.Delete(s.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "west"}}))
	s.awaitNoWatches(west)
	s.awaitNoMetric(operator, "settle_delivery_member_up", map[string]string{"member": "west"})

	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Rollout.Approvals[0].Revision = waiting.Status.Rollout.Revision })
	must(s, expect(s.await(rollout.ReasonCompleted).Status.Summary == "2/2", "the summary is %s", s.release().Status.Summary))
	must(s, s.has(t["hub"], "a", "2"))

	s.kubectl("delete", "release/web", "--timeout=110s")
	must(s, errors.Join(s.has(t["east"], "a", absent), s.has(t["hub"], "a", absent)))
	s.awaitNoMetric(operator, "settle_rollout_phase", nil)
	s.eventually(func() error { return expect(len(s.contentSecrets()) == 0, "content is left") })
}

func (s *scene) awaitNoMetric(r *replica, name string, labels map[string]string) {
	s.Helper()
	s.eventually(func() error {
		_, err := testbed.Metric(r.address, name, labels)
		return expect(errors.Is(err, testbed.ErrNoMetric), "%s%v is still there: %v", name, labels, err)
	})
}

func (s *scene) contentSecrets() []corev1.Secret {
	var list corev1.SecretList
	must(s, s.hub.client.List(s.Context(), &list, client.InNamespace(s.namespace), client.MatchingFields{"type": "settle/content"}))
	return list.Items
}

// noise returns text that gzip cannot shrink by more than a quarter.
func noise(size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func largeRevision(s *scene) {
	t, good := s.everywhere(), noise(650_000)
	s.bare("--leader-elect=false")
	s.join("east", s.members["east"], nil)
	s.join("west", s.members["west"], nil)
	release := s.selecting(nil, configMap("a", good), deployment("web:1"))
	s.create(release)
	s.await(rollout.ReasonCompleted)

	// A member that joins the halted run gets the last good revision.
	s.setManifests(configMap("a", noise(650_000)), deployment("web:"+testbed.BadTag))
	s.await(rollout.ReasonBudgetExceeded)
	s.join("hub", s.hub, nil)
	s.awaitValue(t["hub"], "a", good)

	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Rollout.OnFailure = rollout.FailureRollBack })
	status := s.await(rollout.ReasonRolledBack).Status
	must(s, s.has(t["east"], "a", good))
	must(s, expect(strings.Contains(asJSON(status.Rollout.History), "cannot pull the image"), "the history lacks the cause: %s", asJSON(status.Rollout.History)))
	if stored := asJSON(status) + s.kubectl("get", "deliveries", "--output=json"); strings.Contains(stored, good[:40]) {
		s.Error("the status or a child holds the content")
	}

	s.setManifests(configMap("a", "small"), deployment("web:2"))
	s.await(rollout.ReasonCompleted)
	s.eventually(func() error {
		return expect(len(s.contentSecrets()) == 1, "%d Secrets hold content", len(s.contentSecrets()))
	})
}

func twoReplicas(s *scene) {
	t := s.everywhere()
	plain, blue := s.bare(), s.bare("--shard=blue")
	s.join("east", s.members["east"], nil)
	west := s.join("west", s.members["west"], map[string]string{v1alpha1.LabelShard: "blue"})
	// delivered returns the members of which a replica has stored a Delivery's status since it was last asked.
	delivered := func(r *replica) (members []string) {
		for _, write := range r.hub.Writes("deliveries") {
			if write.Subresource == "status" {
				members = append(members, strings.Split(write.Name, ".")[1])
			}
		}
		r.hub.ResetWrites()
		return slices.Compact(slices.Sorted(slices.Values(members)))
	}
	shares := func(value, want string) {
		s.Helper()
		s.await(rollout.ReasonCompleted)
		must(s, errors.Join(s.has(t["east"], "a", value), s.has(t["west"], "a", value)))
		if got := fmt.Sprint(delivered(plain), delivered(blue)); got != want {
			s.Errorf("the replicas delivered to %s, want %s", got, want)
		}
	}
	s.create(s.selecting(nil, configMap("a", "1")))
	shares("1", "[east] [west]")
	leases, err := s.hub.Admin.Kubectl(s, "get", "leases", "--namespace=fleet-system", s.namespace, s.namespace+"-blue")
	must(s, expect(err == nil, "each shard has no Lease of its own: %s", leases))

	s.editMember("west", func(secret *corev1.Secret) { delete(secret.Labels, v1alpha1.LabelShard) })
	s.awaitNoMetric(blue, "settle_delivery_member_up", nil)
	s.editByHand(t["west"], "a")
	s.awaitValue(t["west"], "a", "1")
	s.setManifests(configMap("a", "2"))
	shares("2", "[east west] []")
	s.eventually(func() error { return expect(west.OpenWatches() == 1, "%d watches are open", west.OpenWatches()) })
}

func addOn(s *scene) {
	east := *s.members["east"]
	east.asMember = east.Admin
	s.members["east"] = &east
	raw := func(format string) runtime.RawExtension {
		return runtime.RawExtension{Raw: []byte(strings.ReplaceAll(format, "$NS", s.namespace))}
	}
	release := s.newRelease(s.targets("east"), configMap("a", "1"),
		raw(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"$NS-system"}}`),
		raw(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":"$NS"}}`),
		raw(`{"apiVersion":"$NS.test/v1","kind":"Issuer","metadata":{"name":"main"}}`),
		raw(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"issuers.$NS.test"},"spec":{"group":"$NS.test",
			"scope":"Cluster","names":{"kind":"Issuer","plural":"issuers"},"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`))
	release.Spec.Delivery.OnDelete = delivery.RemoveOnDelete
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-system"}}
	exists := func() bool {
		return !apierrors.IsNotFound(east.client.Get(s.Context(), client.ObjectKeyFromObject(namespace), namespace))
	}

	confined := s.operator()
	s.create(release)
	message := ready(s.await(delivery.ReasonRefused).Status.Conditions).Message
	must(s, expect(strings.Contains(message, "cluster-scoped") && !exists(), "without the flag: %s", message))
	s.kubectl("delete", "release/web", "--timeout=110s")
	confined.Kill()

	s.operator("--allow-cluster-scoped")
	release.ObjectMeta = metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}
	release.Spec.Manifests = append(release.Spec.Manifests, raw(`{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"agent","namespace":"$NS-system"}}`))
	s.create(release)
	s.await(rollout.ReasonCompleted)
	must(s, s.has(release.Spec.Targets[0], "a", "1"))
	_, err := east.Admin.Kubectl(s, "get", "issuers."+s.namespace+".test/main", "clusterrole/"+s.namespace, "serviceaccount/agent", "--namespace="+namespace.Name)
	must(s, err)
	s.kubectl("delete", "release/web", "--timeout=170s")
	must(s, expect(!exists(), "the Namespace is left"))
}

// shippedAlerts loads the rules with no wait, and brings about the cause of each.
func shippedAlerts(s *scene) {
	t, operator := s.everywhere(), s.bare("--leader-elect=false")
	rules, err := os.ReadFile("../../../adapter/alerts.yaml")
	must(s, err)
	prometheus := testbed.Scrape(s, operator.address, regexp.MustCompile(`for: \w+`).ReplaceAll(rules, []byte("for: 0s")))
	firing := func(want ...string) {
		s.Helper()
		s.eventually(func() error {
			got, err := prometheus.Firing(s)
			return errors.Join(err, expect(slices.Equal(got, want), "%v are firing, want %v", got, want))
		})
	}
	s.join("east", s.members["east"], nil)
	s.create(s.selecting(nil, configMap("a", "1"), deployment("web:1")))
	s.await(rollout.ReasonCompleted)
	s.awaitMetric(operator, "settle_delivery_verdicts_total", map[string]string{"verdict": "Effective"}, 1)
	firing()

	s.editMember("west", func(secret *corev1.Secret) {
		secret.Labels, secret.Data = map[string]string{"sigs.k8s.io/multicluster-runtime-kubeconfig": "true"}, map[string][]byte{"kubeconfig": []byte("nonsense")}
	})
	firing("SettleMemberDown", "SettleRolloutLeavesTargetsBehind")
	s.eventually(func() error {
		return expect(strings.Contains(s.kubectl("get", "events"), adapter.ReasonBadKubeconfig), "the Secret has no Event")
	})
	s.join("west", s.members["west"], nil)
	firing()
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Delivery.Assessment.PollInterval = seconds(0) })
	firing("SettleRolloutStalled")
	s.edit(func(spec *v1alpha1.ReleaseSpec) { spec.Delivery.Assessment.PollInterval = seconds(1) })
	firing()

	s.editByHand(t["east"], "a")
	firing("SettleKeepsHealing")
	s.setManifests(configMap("a", "1"), deployment("web:"+testbed.BadTag))
	firing("SettleDeliveryStalled", "SettleKeepsHealing", "SettleRolloutStalled")
	s.kubectl("delete", "release/web")
	firing("SettleKeepsHealing")
}
