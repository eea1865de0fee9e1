package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/config"
	"github.com/settle/settle/consistency"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/examples/internal/fleet"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

// firstRevision is the one that the demo takes its fleet to.
const firstRevision = "v2"

// maxDemoTargets keeps a run to seconds: each target is a whole simulated cluster.
const maxDemoTargets = 10_000

// demoPoll spares a large fleet the looks at which metrics could not yet decide.
const demoPoll = 5 * time.Minute

// cacheLag is how long the controller's cache is held back, once.
const cacheLag = 2 * time.Second

func demoCommand(flags *flag.FlagSet) action {
	files := filesFlag(flags, "a Sveltos profile, Kubernaut's or ACK's values, Kratix's ConfigMap or a fleet")
	count := flags.Int("targets", 5, "`number` of simulated targets, unless a file lists them")
	seed := flags.Int64("seed", 1, "`number` that decides how long each simulated cluster takes")
	now := fleet.Epoch
	nowFlag(flags, &now, "the `time` at which the run starts (default 2030-01-01T00:00:00Z)")
	var later []laterRevision
	flags.Func("then", "`revision=duration`: ask for another revision that long after v2, as in v3=10m or v1=2h; may be repeated", func(entry string) error {
		revision, after, _ := strings.Cut(entry, "=")
		d, err := time.ParseDuration(after)
		if err != nil || revision == "" || d <= 0 || d > times.MaxDuration || len(later) > 0 && d <= later[len(later)-1].after {
			return errors.New("must be a revision and a time later than the one before, such as v3=10m")
		}
		later = append(later, laterRevision{revision, d})
		return nil
	})
	flaws := map[string]fleet.Flaw{}
	flags.Func("break", "`name` of a target that never turns healthy; may be repeated", func(name string) error {
		flaws[name] = fleet.NeverReady
		return nil
	})
	flags.Func("regress", "`name` of a target that stays healthy while its error rate triples; may be repeated", func(name string) error {
		flaws[name] = fleet.Regressing
		return nil
	})
	return func(in *input, _ []string) (report, error) {
		s, err := in.settings(*files, config.Sveltos, config.Kubernaut, config.ACK, config.Kratix, config.Fleet)
		if err != nil {
			return nil, err
		}
		targets, err := s.targets(flags, *count, maxDemoTargets)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(flaws)) {
			if !slices.ContainsFunc(targets, func(t rollout.Target) bool { return t.Name == name }) {
				flagName := map[fleet.Flaw]string{fleet.NeverReady: "break", fleet.Regressing: "regress"}[flaws[name]]
				return nil, fmt.Errorf("--%s %q: no target has that name; they run from %s to %s", flagName, name, targets[0].Name, targets[len(targets)-1].Name)
			}
		}
		release := fleet.Release{Revision: firstRevision, Samples: fleet.SamplesFor(s.Profile.Checks), Flaws: flaws}
		if len(s.Profile.Checks) > 0 {
			if release.Checks, err = s.compileChecks(); err != nil {
				return nil, err
			}
		}
		if s.files[config.Sveltos] == "" && s.files[config.Fleet] == "" {
			s.Rollout.MaxUpdate = &intstr.IntOrString{Type: intstr.String, StrVal: "40%"}
		}
		return runDemo(s.Settings, targets, release, later, now.Truncate(time.Second).UTC(), uint64(*seed))
	}
}

// laterRevision is one that the owner asks for some time after the first.
type laterRevision struct {
	revision string
	after    time.Duration
}

func runDemo(s config.Settings, targets []rollout.Target, release fleet.Release, later []laterRevision, start time.Time, seed uint64) (*demoReport, error) {
	if window := times.Or(s.Assessment.ValidityWindow, assessment.DefaultValidityWindow); s.Assessment.PollInterval == nil && window >= 3*demoPoll {
		s.Assessment.PollInterval = times.Duration(demoPoll)
	}
	r := newDemoReport(s, len(targets), start)
	sim, err := fleet.New(fleet.Config{
		Seed: seed, Start: start, Fallback: "v1", StartUp: times.Or(s.Assessment.StabilizationWindow, assessment.DefaultStabilizationWindow),
		Delivery: delivery.Policy{Assessment: withErrorRule(s.Assessment), Drift: s.Drift}, Record: r.record,
		Consistency: consistency.Policy{InitialRetryDelay: times.Duration(cacheLag)},
	})
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		sim.Join(target, &fleet.Release{Revision: "v1"})
	}
	if err := sim.Run(0, nil); err != nil {
		return nil, err
	}

	sim.HoldCache(cacheLag)
	policy := demoPolicy(s, later)
	sim.RollOut(release, policy)
	for _, next := range later {
		if err := sim.Run(start.Add(next.after).Sub(sim.Now()), nil); err != nil {
			return nil, err
		}
		release.Revision, release.Flaws = next.revision, nil
		r.record(fleet.Event{At: sim.Now(), Reason: "NewRevision", Message: "the owner asks for " + next.revision})
		sim.RollOut(release, policy)
	}
	// Until the controller has seen the last revision, the run before it would pass for the end.
	if len(later) > 0 {
		if err := sim.Run(time.Minute, nil); err != nil {
			return nil, err
		}
	}
	if err := sim.Run(times.MaxDuration, sim.AtRest); err != nil {
		return nil, err
	}
	r.finish(sim)
	return r, nil
}

// withErrorRule has a policy judge the simulated error rate, unless it has rules
// of its own or too short a window for any.
func withErrorRule(policy assessment.Policy) assessment.Policy {
	with := policy
	with.Metrics = []assessment.MetricRule{{Name: "error-rate"}}
	if len(policy.Metrics) > 0 || len(with.Validate(nil)) > 0 {
		return policy
	}
	return with
}

// demoPolicy does what the fleet's owner would: it approves each stage, and gives
// a target time enough for the assessment that the files ask for.
func demoPolicy(s config.Settings, later []laterRevision) rollout.Policy {
	policy := s.Rollout
	policy.Approvals = nil
	for _, stage := range policy.Stages {
		for _, next := range append([]laterRevision{{revision: firstRevision}}, later...) {
			if stage.RequireApproval {
				policy.Approvals = append(policy.Approvals, rollout.Approval{Stage: stage.Name, Revision: next.revision})
			}
		}
	}
	if window := s.Assessment.StabilizationWindow; window != nil && policy.ProgressDeadline == nil {
		policy.ProgressDeadline = times.Duration(min(rollout.DefaultProgressDeadline+window.Duration, times.MaxDuration))
	}
	return policy
}
