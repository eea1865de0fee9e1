package delivery_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// listing leaves out all targets but these.
func listing(names ...string) func(*delivery.FleetSnapshot) {
	return func(s *delivery.FleetSnapshot) {
		s.Targets = slices.DeleteFunc(s.Targets, func(t rollout.Target) bool { return !slices.Contains(names, t.Name) })
	}
}

// cuttingOff leaves out one target, whose child stays since it cannot withdraw.
func cuttingOff(name string) func(*delivery.FleetSnapshot) {
	return func(s *delivery.FleetSnapshot) {
		child := s.Children[name]
		child.HasFinalizer, child.State.ReadError = true, errDown.Error()
		s.Children[name], s.Targets = child, slices.DeleteFunc(s.Targets, func(t rollout.Target) bool { return t.Name == name })
	}
}

func breaksOn2(c *cluster) { c.condition = map[string]string{"2": "Stalled"}[c.version()] }

func TestATargetWhoseChildStaysSoaksAgainHoweverLongItWasMissing(t *testing.T) {
	for name, distort := range map[string]func(*delivery.FleetSnapshot){"the list was empty": listing(), "it could not withdraw": cuttingOff("a")} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
			f.rollOut("2", 10*time.Minute)
			f.distort = distort
			f.runFor(5 * time.Hour)
			f.distort = nil
			f.runFor(15 * time.Minute)
			f.expect("2 1 1", settle.Working, rollout.ReasonSoaking)
			f.runFor(2 * time.Hour)
			f.expect("2 2 2", settle.Done, rollout.ReasonCompleted)
		})
	}
}

func TestAMissingTargetDoesNotHoldUpARollbackForGood(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute), OnFailure: rollout.FailureRollBack})
	f.rollOut("2", 35*time.Minute)
	f.expect("2 2 1", settle.Working, rollout.ReasonSoaking)
	f.distort, f.a.condition, f.a.admit = cuttingOff("b"), "Stalled", breaksOn2
	f.runFor(2 * time.Hour)
	f.expect("1 2 1", settle.Stuck, rollout.ReasonRolledBack, "cannot withdraw from b")
}

func TestATargetThatGoesMissingInARollbackDoesNotHoldItUp(t *testing.T) {
	f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute), OnFailure: rollout.FailureRollBack})
	for f.revision, f.c.admit = "2", breaksOn2; f.state.Phase != rollout.PhaseRollingBack; {
		f.runFor(time.Minute)
	}
	f.distort = cuttingOff(f.state.Flights[0].Targets[0])
	f.runFor(5 * time.Hour)
	f.expect("1 1 1", settle.Stuck, rollout.ReasonRolledBack)
}

func TestAMissingTargetDoesNotHoldUpAFixForGood(t *testing.T) {
	for name, begin := range map[string]func(*fleet) (missing string){
		"in its install": func(f *fleet) string {
			f.rollOut("bad", 2*time.Hour)
			f.joined = []*target{f.target("d")}
			return "d"
		},
		"in a run that is to finish first": func(f *fleet) string {
			f.revision, f.policy.OnNewRevision = "2", rollout.NewRevisionFinish
			return "a"
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, rollout.Policy{Soak: duration(20 * time.Minute)})
			missing := begin(f)
			f.runFor(10 * time.Minute)
			f.distort = cuttingOff(missing)
			f.rollOut("3", 6*time.Hour)
			equal(t, "what the last target runs", f.c.version(), "3")
		})
	}
}

func TestARevisionDoesNotBecomeTheLastGoodOneWhileDeparturesAreHeld(t *testing.T) {
	for _, listed := range []string{"a", "d e g"} {
		t.Run(listed, func(t *testing.T) {
			f := newFleet(t, rollout.Policy{OnFailure: rollout.FailureRollBack})
			f.joined, f.distort, f.b.admit = []*target{f.target("d"), f.target("e"), f.target("g")}, listing(strings.Fields(listed)...), breaksOn2
			f.rollOut("3", 5*time.Hour)
			f.rollOut("2", 5*time.Hour)
			equal(t, "the last good revision", f.state.LastGood.Revision, "1")
			f.distort = nil
			f.runFor(5 * time.Hour)
			f.expect("1 1 1", settle.Stuck, rollout.ReasonRolledBack)
		})
	}
}

func TestTargetsThatJoinDoNotLiftTheHoldOnThoseThatLeft(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.joined, f.distort = []*target{f.target("d"), f.target("e"), f.target("g")}, listing("d", "e", "g")
	f.runFor(2 * time.Hour)
	f.expect("1 1 1", settle.Stuck, prune.ReasonTooMany, "3 of 3")
	equal(t, "what the last to join runs", f.joined[2].version(), "1")

	snapshot := f.snapshot()
	snapshot.Targets = snapshot.Targets[3:]
	snapshot.Approval = regexp.MustCompile(`leave-\w+`).FindString(f.last.Progress.Message)
	equal(t, "those that go once that is approved", strings.Join(f.step(snapshot).Remove, " "), "a b c")
	snapshot = f.snapshot()
	snapshot.Targets = snapshot.Targets[:3]
	equal(t, "those that go once the list is corrected", strings.Join(f.step(snapshot).Remove, " "), "d e g")

	// Once nothing is held, they count like any other.
	f.distort = nil
	f.runFor(time.Minute)
	snapshot = f.snapshot()
	snapshot.Targets = snapshot.Targets[3:]
	equal(t, "half of the larger fleet", strings.Join(f.step(snapshot).Remove, " "), "a b c")
}

func TestAnApprovalToLeaveIsSpentOnceTheTargetsAreBack(t *testing.T) {
	f := newFleet(t, rollout.Policy{})
	f.distort = listing()
	f.runFor(time.Minute)
	token := regexp.MustCompile(`leave-\w+`).FindString(f.last.Progress.Message)

	f.distort = func(s *delivery.FleetSnapshot) { s.Approval = token }
	f.runFor(time.Minute)
	f.rollOut("2", 2*time.Hour)
	f.distort = func(s *delivery.FleetSnapshot) { s.Approval, s.Targets = token, nil }
	f.runFor(time.Minute)
	f.expect("2 2 2", settle.Stuck, prune.ReasonSourceEmpty, "matches nothing")
}

func TestTargetsThatAwaitTheirFirstTurnCountTowardTheLimit(t *testing.T) {
	w := newWorld(t)
	f := &fleet{world: w, policy: rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1))}, a: w.target("a"), b: w.target("b"), c: w.target("c")}
	f.rollOut("1", time.Minute)
	for names, want := range map[string]string{"b c": "a", "c": "", "d e g": ""} {
		snapshot := f.snapshot()
		snapshot.Targets = nil
		for _, name := range strings.Fields(names) {
			snapshot.Targets = append(snapshot.Targets, rollout.Target{Name: name})
		}
		equal(t, "those that go if the list is "+names, strings.Join(f.step(snapshot).Remove, " "), want)
	}
}

func TestAFirstRolloutGoesOnWithoutATargetThatCannotWithdraw(t *testing.T) {
	w := newWorld(t)
	f := &fleet{world: w, policy: rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(1))}, a: w.target("a"), b: w.target("b"), c: w.target("c")}
	for f.revision = "1"; f.b.snapshot.Assignment == nil; {
		f.runFor(time.Minute)
	}
	f.distort = cuttingOff("b")
	f.runFor(5 * time.Hour)
	equal(t, "the last good revision, and that of the last target", f.state.LastGood.Revision+" "+f.c.version(), "1 1")
}
