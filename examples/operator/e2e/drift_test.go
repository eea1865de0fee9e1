//go:build e2e && unix

package e2e

import (
	"net/http"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

func (s *scene) editByHand(target v1alpha1.Target, name string) {
	s.Helper()
	_, err := s.members[target.Cluster].Clientset.CoreV1().ConfigMaps(target.Namespace).
		Patch(s.Context(), name, types.MergePatchType, []byte(`{"data":{"value":"by hand"}}`), metav1.PatchOptions{FieldManager: "person"})
	must(s, err)
}

func handEdit(s *scene) {
	s.operator()
	t := s.targets("east", "west")
	t[0].Labels = map[string]string{"ring": "canary"}
	release := s.newRelease(t, configMap("a", "1"))
	release.Spec.Delivery.Drift.Period = seconds(2)
	s.create(release)
	s.await(rollout.ReasonCompleted)

	// An approval that has not been given keeps the second target waiting its turn.
	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Manifests[0] = configMap("a", "2")
		spec.Rollout.Stages = []rollout.Stage{
			{Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: t[0].Labels}},
			{Name: "rest", RequireApproval: true},
		}
	})
	revision := s.await(rollout.ReasonAwaitingApproval).Status.Rollout.Revision
	s.editByHand(t[0], "a")
	s.editByHand(t[1], "a")
	s.eventually(func() error { return s.has(t[0], "a", "2") })
	s.eventually(func() error { return s.has(t[1], "a", "1") })

	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Rollout.Approvals = []rollout.Approval{{Stage: "rest", Revision: revision}}
	})
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[1], "a", "2"))
}

func emptiedSource(s *scene) {
	operator := s.operator()
	t := s.targets("east")
	s.create(s.newRelease(t, configMap("a", "1"), configMap("b", "1"), configMap("c", "1")))
	s.await(rollout.ReasonCompleted)

	// Within the limits, what leaves the source is pruned.
	s.setManifests(configMap("a", "1"), configMap("b", "1"))
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[0], "c", absent))
	operator.members["east"].ResetWrites()

	s.setManifests()
	held := ready(s.await(prune.ReasonSourceEmpty).Status.Conditions)
	must(s, s.has(t[0], "a", "1"))
	must(s, s.has(t[0], "b", "1"))
	if deletes := operator.memberWrites(http.MethodDelete); len(deletes) > 0 || held.Status != metav1.ConditionFalse {
		s.Errorf("an empty source gave the deletes %v and %+v", deletes, held)
	}

	approval := regexp.MustCompile(`prune-[0-9a-f]+`).FindString(held.Message)
	s.kubectl("annotate", "release", s.release().Name, "fleet.example.com/approve-prune="+approval)
	s.await(rollout.ReasonCompleted)
	must(s, s.has(t[0], "a", absent))
	must(s, s.has(t[0], "b", absent))
}

// watchedDrift keeps the default period of ten hours, so only a watch can explain a heal.
func watchedDrift(s *scene) {
	s.operator()
	t := s.targets("east")
	release := s.newRelease(t, configMap("a", "1"), configMap("b", "1"))
	release.Spec.Delivery.Diff.Rules = []diff.Rule{{Exact: []string{"/data"}}}
	s.create(release)
	s.await(rollout.ReasonCompleted)

	configMaps := s.members["east"].Clientset.CoreV1().ConfigMaps(t[0].Namespace)
	must(s, configMaps.Delete(s.Context(), "a", metav1.DeleteOptions{}))
	testbed.Eventually(s, 30*time.Second, func() error { return s.has(t[0], "a", "1") })

	_, err := configMaps.Patch(s.Context(), "b", types.MergePatchType, []byte(`{"data":{"extra":"by hand"}}`), metav1.PatchOptions{FieldManager: "person"})
	must(s, err)
	testbed.Eventually(s, 30*time.Second, func() error {
		b, err := configMaps.Get(s.Context(), "b", metav1.GetOptions{})
		return expect(err == nil && len(b.Data) == 1, "b has %v: %v", b.Data, err)
	})
	s.await(rollout.ReasonCompleted)
}
