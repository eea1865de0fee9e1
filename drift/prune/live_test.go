package prune_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
)

var ownerLabels = map[string]string{"owner": "app"}

func metaOf(ref prune.Ref) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: map[string]string{"owner": "app"}}
}

func TestMarksAreReadFromTheLiveCopy(t *testing.T) {
	const flux, argo = "kustomize.toolkit.fluxcd.io/", "argocd.argoproj.io/sync-options: "
	for mark, want := range map[string]prune.Live{
		flux + "prune: Disabled":           protected,
		flux + "reconcile: disabled":       protected,
		flux + "ssa: Ignore":               protected,
		flux + "ssa: IfNotPresent":         ours,
		flux + "prune: enabled":            ours,
		"helm.sh/resource-policy: keep":    protected,
		argo + "Replace=true, Prune=false": protected,
		argo + "Delete=false":              protected,
		argo + "Prune=confirm":             confirm,
		argo + "Delete=confirm":            confirm,
		argo + "PruneLast=true":            {Presence: prune.Present, Owned: true, Last: true},
		argo + "PruneLast=false":           ours,
	} {
		key, value, _ := strings.Cut(mark, ": ")
		annotated, labelled := metaOf(claim), metaOf(claim)
		annotated.Annotations, labelled.Labels[key] = map[string]string{key: value}, value
		if diff := cmp.Diff(seen(claim, want), prune.LiveOf(claim, annotated, ownerLabels)); diff != "" {
			t.Errorf("the annotation %s: %s", mark, diff)
		}
		if diff := cmp.Diff(seen(claim, want), prune.LiveOf(claim, labelled, ownerLabels)); diff != "" && strings.HasPrefix(key, flux) {
			t.Errorf("the label %s: %s", mark, diff)
		}
	}
}

func TestLiveOfDescribesOnlyTheNamedObject(t *testing.T) {
	edited := func(ref prune.Ref, edit func(*metav1.ObjectMeta)) metav1.Object {
		obj := metaOf(ref)
		edit(obj)
		return obj
	}
	owner := metav1.OwnerReference{APIVersion: operator.APIVersion, Kind: operator.Kind, Name: operator.Name}
	endpoints := ref("v1", "Endpoints", "shop", "web")
	definition := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"names": map[string]any{"kind": "Kettle"}}}}
	definition.SetName(kettles.Name)
	for name, tc := range map[string]struct {
		object metav1.Object
		want   prune.Live
	}{
		"nil":               {nil, prune.Live{Ref: claim}},
		"a nil pointer":     {(*unstructured.Unstructured)(nil), prune.Live{Ref: claim}},
		"another name":      {metaOf(operator), prune.Live{Ref: claim}},
		"another namespace": {edited(kettle, func(m *metav1.ObjectMeta) { m.Namespace = "other" }), prune.Live{Ref: kettle}},
		"no namespace":      {edited(claim, func(m *metav1.ObjectMeta) { m.Namespace = "" }), prune.Live{Ref: claim}},
		"another's":         {edited(claim, func(m *metav1.ObjectMeta) { m.Labels["owner"] = "other" }), seen(claim, foreign)},
		"terminating":       {edited(claim, func(m *metav1.ObjectMeta) { m.DeletionTimestamp = &metav1.Time{Time: laws.Start} }), seen(claim, terminating)},
		"one owner":         {edited(claim, func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{owner} }), seen(claim, ours, operator)},
		"two owners":        {edited(claim, func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{owner, owner} }), seen(claim, ours, operator, operator)},
		"endpoints":         {metaOf(endpoints), seen(endpoints, ours, ref("v1", "Service", "shop", "web"))},
		"a definition":      {definition, prune.Live{Ref: kettles, Presence: prune.Present, ClusterScoped: true, Defines: "Kettle"}},
	} {
		if diff := cmp.Diff(tc.want, prune.LiveOf(tc.want.Ref, tc.object, ownerLabels)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if live := prune.LiveOf(claim, metaOf(claim), nil); live.Presence != "" {
		t.Errorf("with no owner labels it is %+v", live)
	}
}

func TestANewSpellingOfANameDeletesNothing(t *testing.T) {
	role := func(namespace string) prune.Ref {
		return ref("rbac.authorization.k8s.io/v1", "ClusterRole", namespace, "x")
	}
	issuer := func(namespace string) prune.Ref { return ref("example.com/v1", "ClusterIssuer", namespace, "x") }
	for _, pair := range [][2]prune.Ref{
		{role(""), role("a")}, {role("a"), role("b")}, {issuer(""), issuer("a")}, {issuer("a"), issuer("b")},
		{ref("extensions/v1beta1", "Ingress", "a", "x"), ref("networking.k8s.io/v1", "Ingress", "a", "x")},
		{ref("v1", "Secret", "a", "x"), ref("v1", "Secret", "", "x")},
		{ref("v1", "Secret", "a", "x"), ref("core/v1", "secret", "a", "x")},
	} {
		for _, order := range [][2]prune.Ref{pair, {pair[1], pair[0]}} {
			w := unlimited(t, order[0])
			if order[0].Kind == "ClusterIssuer" {
				w.set(prune.LiveOf(order[0], metaOf(issuer("")), ownerLabels), "x")
			}
			if d := w.want(order[1]); summary(d) != "" || d.Progress.Reason != prune.ReasonPruned {
				t.Errorf("from %+v to %+v: %+v", order[0], order[1], d)
			}
			if d := w.want(); len(d.Delete) == 0 {
				t.Errorf("%+v is never pruned: %+v", order[1], d)
			}
		}
	}
}

func TestAnObjectThatMovesToAnotherNamespaceIsPruned(t *testing.T) {
	for _, old := range []prune.Ref{claim, kettle} {
		w := unlimited(t, old)
		w.says(w.want(ref(old.APIVersion, old.Kind, "other", old.Name)), "delete "+old.Name)
	}
}

func TestAStoredNamespaceWithANamespaceStampedIsStillAContainer(t *testing.T) {
	w := unlimited(t)
	w.state.Inventory = []prune.Entry{{Ref: ref("v1", "Namespace", "default", "shop")}, {Ref: shop}, {Ref: claim}}
	w.says(w.want(claim), "hold shop (InUse)")
}

func TestObjectsAreDeletedInWaves(t *testing.T) {
	want := [][]prune.Ref{
		{kettle, ref("gateway.networking.k8s.io/v1", "Gateway", "shop", "gateway")},
		{ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "webhook"), operator, ref("batch/v1", "Job", "shop", "job")},
		{claim, ref("v1", "Service", "shop", "service"), ref("lifecycle.k8s.io/v1alpha1", "EvictionRequest", "shop", "eviction"), ref("rbac.authorization.k8s.io/v1", "Role", "shop", "role")},
		{ref("apps/v1", "Deployment", "shop", "last")},
		{shop, kettles},
	}
	var all []prune.Ref
	for _, wave := range want {
		all = append(all, wave...)
	}
	w := unlimited(t, all...)
	w.set(prune.Live{Presence: prune.Present, Owned: true, Last: true}, "last")
	for _, wave := range want {
		var got []prune.Ref
		for _, deletion := range w.want().Delete {
			got = append(got, deletion.Ref)
			w.set(absent, deletion.Ref.Name)
		}
		if diff := cmp.Diff(wave, got); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestAPauseRestartsTheTimeOfAWave(t *testing.T) {
	w := unlimited(t, kettle)
	w.want()
	w.snapshot.Paused = true
	w.reconcile()
	w.snapshot.Paused, w.now = false, w.now.Add(prune.DefaultStuckAfter)
	w.expect(w.reconcile(), prune.ReasonPruning, 1)
}

func FuzzNoOtherSyncOptionUndoesAProtection(f *testing.F) {
	f.Add("Replace=true", "Prune=true")
	f.Add(",,", "PruneLast=true, Delete=confirm")
	f.Add("Prune=falsehood", "\xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		read := func(options ...string) prune.Live {
			obj := metaOf(claim)
			obj.Annotations = map[string]string{"argocd.argoproj.io/sync-options": strings.Join(options, ",")}
			return prune.LiveOf(claim, obj, ownerLabels)
		}
		want := read(before, after)
		if want.Protected && !strings.Contains(before+after, "=") {
			t.Errorf("%q and %q protect an object", before, after)
		}
		want.Protected = true
		if diff := cmp.Diff(want, read(before, " prune=FALSE\t", after)); diff != "" {
			t.Error(diff)
		}
	})
}
