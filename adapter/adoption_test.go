package adapter_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
)

func TestWhatIsClaimedOrDifferentIsRefusedUnlessAdoptionIsAlways(t *testing.T) {
	const same = ", data: {value: ours}"
	for holder, fields := range map[string]string{
		"its controller, Database db":                 "metadata: {ownerReferences: [{apiVersion: a/v1, kind: Database, name: db, uid: u, controller: true}]}" + same,
		"the Helm release pg":                         "metadata: {annotations: {meta.helm.sh/release-name: pg}}" + same,
		"Argo CD's application pg":                    "metadata: {annotations: {argocd.argoproj.io/tracking-id: pg}}" + same,
		"Flux's Kustomization pg":                     "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: pg}}" + same,
		"kapp's application 17":                       "metadata: {labels: {kapp.k14s.io/app: '17'}}" + same,
		"made by someone, and differs at /data/value": "data: {value: theirs, more: theirs}",
	} {
		t.Run(holder, func(t *testing.T) {
			r := newRig(t)
			theirs, ours := r.manifest("v1 ConfigMap db", "%s", fields), r.configMap("db", "ours")
			r.add(theirs, "someone")
			version := r.field(theirs, "metadata/resourceVersion")
			r.want(r.padded(ours)...)
			r.says("Ready=False Refused", "/db ", holder, "set adoption to Always")
			r.has(r.padded()...)
			r.same("their version", r.field(theirs, "metadata/resourceVersion"), version)

			r.policy.Adoption = delivery.AdoptAlways
			r.has(r.padded(ours)...)
			got := r.get(ours)
			r.same("the data", got.Object["data"], "map[value:ours]")
			r.same("the labels, annotations and owners", []int{len(got.GetLabels()), len(got.GetAnnotations()), len(got.GetOwnerReferences())}, "[2 3 0]")
			r.same("the Events", r.events(loop.EventAdopted), "[took on ConfigMap "+r.namespace+"/db]")
			r.has(r.padded()...)
			r.same("whether it outlives being dropped", r.exists(ours), "false")
		})
	}
}

func TestAnUnchangedObjectIsAdoptedAndThenReleased(t *testing.T) {
	r := newRig(t)
	a, b := r.manifest("v1 ConfigMap a", "metadata: {labels: {team: shop}}, data: {value: same}"), r.configMap("b", "same")
	r.add(r.manifest("v1 ConfigMap a", "data: {value: same, more: theirs}"), "kubectl-create")
	r.add(b, "kubectl-create")
	r.has(r.padded(a, b)...)
	r.same("the Events", r.events(loop.EventAdopted), "[took on ConfigMap "+r.namespace+"/a, ConfigMap "+r.namespace+"/b]")

	// Each of the two memories is enough.
	r.edit(a, "person", "metadata: {annotations: {settle/adopted: null}}")
	for i := range r.owner.Status.Delivery.Prune.Inventory {
		entry := &r.owner.Status.Delivery.Prune.Inventory[i]
		entry.Adopted = entry.Adopted && entry.Name == "a"
	}
	must(live.Status().Update(r.ctx, r.owner))
	time.Sleep(100 * time.Millisecond)
	r.has(r.padded()...)
	r.same("what is left", r.field(a, "data")+r.field(a, "metadata/labels")+r.field(b, "metadata/annotations"), "map[more:theirs value:same]map[team:shop]<nil>")
	r.same("the Events", len(r.events(loop.EventReleased)), "1")
}

func TestAnObjectWhoseAdoptionNeverCameAboutIsTakenOverUnderAlways(t *testing.T) {
	r := newRig(t)
	a := r.configMap("a", "same")
	r.add(a, "kubectl-create")
	r.fail(http.StatusInternalServerError, "etcd is busy", func(request *http.Request) bool { return writesTo("a")(request) && !request.URL.Query().Has("dryRun") })
	r.want(r.padded(a)...)
	r.says("etcd is busy")

	r.policy.Adoption = delivery.AdoptAlways
	r.intercept(nil)
	r.has(r.padded(a)...)
	r.has(r.padded()...)
	r.same("whether it outlives being dropped", r.exists(a), "false")
}

func TestAnAdoptionAddsNoOwnerReference(t *testing.T) {
	r := newRig(t)
	ours := r.manifest("v1 ConfigMap a", "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: shop, uid: %s, controller: true}]}", r.owner.UID)
	r.add(r.manifest("v1 ConfigMap a", ""), "someone")
	r.want(ours)
	r.says("Refused", "/metadata/ownerReferences")

	// One that our owner controls already is ours, whatever it holds.
	r.remove(ours)
	r.add(ours, "someone")
	r.edit(ours, "someone", "data: {value: theirs}")
	ours.Object["data"] = map[string]any{"value": "ours"}
	r.has(r.padded(ours)...)
	r.has(r.padded()...)
	r.same("whether it outlives being dropped", r.exists(ours), "false")
}

func TestAnAdoptionKeepsWhatOnlyTheServerKnowsItWouldReplace(t *testing.T) {
	r := newRig(t)
	r.add(r.definition("v1"), "helm")
	r.add(r.manifest("$NS.test/v1 Kettle a", "spec: {spouts: [{name: a, filter: fine}]}"), "someone")
	r.want(r.manifest("$NS.test/v1 Kettle a", "spec: {spouts: [{name: a}]}"))
	r.says("Refused", "/spec/spouts/0/filter")
}

func TestAnotherOwnersObjectIsRefusedEvenIfAdoptionIsAlways(t *testing.T) {
	for name, ownerLabels := range map[string]map[string]string{"of this kind": nil, "of another operator": {"rival.test/owner": "rival"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			rival := rigOn(t, r.stage, "rival")
			rival.manager, rival.adjust = "rival", func(job *adapter.Delivery) { job.Labels = ownerLabels }
			rival.restart()
			contested := r.configMap("a", "same")
			rival.has(contested)
			r.policy.Adoption = delivery.AdoptAlways
			r.want(contested)
			r.says("Refused", "belongs to Widget.example.com "+r.namespace+"/rival", "remove the labels")
			r.same("the writes", r.takeWrites(), "[]")

			r.edit(contested, "person", "metadata: {labels: null}")
			r.says("Ready=True")
			rival.says("Refused", "belongs to Widget.example.com "+r.namespace+"/shop")
		})
	}
}

func TestOurObjectIsStillOursWithoutItsLabels(t *testing.T) {
	r := newRig(t)
	a := r.configMap("a", "1")
	r.has(r.padded(a)...)
	r.edit(a, "person", "metadata: {labels: null}, data: {value: edited}")
	r.within(time.Minute, "the heal", func() bool { return r.field(a, "data/value") == "1" })
	r.has(r.padded()...)
	r.same("whether it outlives being dropped", r.exists(a), "false")
}

func TestAnObjectThatAppearsJustBeforeOurWriteIsNotTaken(t *testing.T) {
	r := newRig(t)
	var once sync.Once
	r.intercept(func(request *http.Request) (*http.Response, error) {
		if writesTo("a")(request) && !request.URL.Query().Has("dryRun") {
			once.Do(func() { r.add(r.configMap("a", "theirs"), "someone") })
		}
		return nil, nil
	})
	r.want(r.configMap("a", "ours"))
	r.says("Refused", "made by someone")
	r.same("the object", r.field(r.configMap("a", ""), "data/value")+r.field(r.configMap("a", ""), "metadata/labels"), "theirs<nil>")
}

func TestTwoOwnersWithTheSameLabelsDoNotShareAnObject(t *testing.T) {
	first := newRig(t)
	second := rigOn(t, first.stage, "other")
	shared := first.configMap("shared", "1")
	for _, r := range []*rig{first, second} {
		r.adjust = func(job *adapter.Delivery) { job.Labels = map[string]string{"release": r.namespace} }
		r.policy.Prune.AllowEmpty = true
	}
	first.has(shared)
	second.want(shared)
	second.says("Refused", "belongs to Widget.example.com", "/shop")
	second.has()
	second.pass(5 * time.Minute)
	first.same("whether it is there", first.exists(shared), "true")
}

func TestWhatHasOurEarlierLabelsIsStillPruned(t *testing.T) {
	r := newRig(t)
	old := r.configMap("old", "1")
	r.has(r.padded(old)...)
	r.adjust = func(job *adapter.Delivery) { job.Labels = map[string]string{"release": r.namespace} }
	r.has(r.padded()...)
	r.same("whether it is there", r.exists(old), "false")
}

func TestAnAdoptedObjectGetsNoOwnerReferenceLaterUnlessItIsTakenOver(t *testing.T) {
	r := newRig(t)
	a := r.configMap("a", "same")
	r.add(a, "kubectl-create")
	r.has(r.padded(a)...)
	r.want(r.padded(r.owned(a.DeepCopy()))...)
	r.says("Ready=False Refused", "/a was there before us", "set adoption to Always")
	r.same("its owners", len(r.get(a).GetOwnerReferences()), "0")

	r.policy.Adoption = delivery.AdoptAlways
	r.has(r.objects...)
	r.same("its owners once it is taken over", len(r.get(a).GetOwnerReferences()), "1")
	r.has(r.padded()...)
	r.same("whether it outlives being dropped", r.exists(a), "false")
}

func TestAStrangersJobThatDiffersIsRefused(t *testing.T) {
	r := newRig(t)
	theirs := r.job("backup", "a", "activeDeadlineSeconds: 9000")
	r.add(theirs, "someone")
	version := r.field(theirs, "metadata/resourceVersion")
	r.want(r.padded(r.job("backup", "a", "activeDeadlineSeconds: 5"))...)
	r.says("Ready=False Refused", "/backup was made by someone", "/spec/activeDeadlineSeconds")
	r.same("their version", r.field(theirs, "metadata/resourceVersion"), version)
}
