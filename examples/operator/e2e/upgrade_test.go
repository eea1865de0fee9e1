//go:build e2e && unix

package e2e

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/examples/operator/e2e/testbed"
	"github.com/settle/settle/rollout"
)

// TestUpgradeFromTheFirstRelease starts from states of format 1, which the example stored engine by engine.
func TestUpgradeFromTheFirstRelease(t *testing.T) {
	old := checkOut(t, firstRelease)
	example := old.example()
	old.build("operator", "released")
	old.useThisLibrary()
	old.build("operator", "copied")

	// The hub is its own member, and starts with the released CRDs.
	hub := newSite(t, testbed.Start(t, testbed.Options{Name: "east", CRDs: []string{filepath.Join(example, "config", "crd")}})[0])
	t.Run("CopyOfTheReleasedExampleWorksWithThisLibrary", func(t *testing.T) {
		s := newScene(t, hub, hub)
		s.program = filepath.Join(example, "copied")
		s.operator()
		targets := s.targets("east", "east")
		s.create(s.newRelease(targets, configMap("a", "1"), configMap("b", "1")))
		s.await(rollout.ReasonCompleted)
		s.setManifests(configMap("a", "2"))
		s.await(rollout.ReasonCompleted)
		must(s, s.has(targets[1], "a", "2"))
		must(s, s.has(targets[1], "b", absent))
	})
	t.Run("RolloutOfTheReleasedOperatorCarriesOnOnceTheCRDsAreNew", func(t *testing.T) {
		upgrade(newScene(t, hub, hub), filepath.Join(example, "released"))
	})
}

func upgrade(s *scene, released string) {
	s.program = released
	old := s.operator()
	t := s.targets("east", "east", "east")
	s.create(s.newRelease(t, configMap("a", "1"), configMap("b", "1")))
	s.await(rollout.ReasonCompleted)

	// Stop it with one target finished, one stabilizing and one waiting.
	s.edit(func(spec *v1alpha1.ReleaseSpec) {
		spec.Manifests, spec.Delivery.Assessment.StabilizationWindow = append(spec.Manifests[:0], configMap("a", "2")), seconds(8)
	})
	s.eventually(func() error { return errors.Join(s.has(t[0], "b", absent), s.has(t[1], "a", "2")) })
	before := s.awaitDelivery(t[1], func(d *v1alpha1.Delivery) error {
		return expect(!d.Status.Assessment.LandedAt.IsZero(), "the change has not landed")
	})
	old.Kill()
	run := s.release().Status.Rollout

	s.program = operatorProgram
	operator := s.operator()
	if c := ready(s.await(adapter.ReasonOutdatedCRD).Status.Conditions); !strings.Contains(c.Message, "regenerate the CRD") {
		s.Errorf("the condition does not give the cure: %s", c.Message)
	}
	s.awaitDelivery(t[1], func(d *v1alpha1.Delivery) error { return hasReason(d, d.Status.Conditions, adapter.ReasonOutdatedCRD) })
	s.editByHand(t[2], "a")
	testbed.Consistently(s, 12*time.Second, func() error {
		return expect(len(operator.memberWrites("")) == 0, "with the old CRDs it wrote %v", operator.memberWrites(""))
	})

	s.kubectl("apply", "--server-side", "--force-conflicts", "--filename=../config/crd")
	if after := s.await(rollout.ReasonCompleted).Status.Rollout; after.Revision != run.Revision || after.Attempt != run.Attempt {
		s.Errorf("the run %s became %s", asJSON(run), asJSON(after))
	}
	for _, target := range t {
		must(s, s.has(target, "a", "2"))
		must(s, s.has(target, "b", absent))
	}
	if after := s.awaitDelivery(t[1], nil).Status.Assessment; !after.CheckAt.Equal(&before.Status.Assessment.CheckAt) {
		s.Errorf("the assessment started again: %s", asJSON(after))
	}
	// The second had yet to prune, and before that one object gets the serial of the change.
	patches := map[string]int{}
	for _, write := range operator.memberWrites("PATCH") {
		patches[write.Namespace]++
	}
	if patches[t[0].Namespace] > 0 || patches[t[1].Namespace] > 1 {
		s.Errorf("a target that had the revision got it again: %v", operator.memberWrites("PATCH"))
	}
}
