package modelcheck

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/rollout"
)

var full = flag.Bool("full", false, "search to the bounds of make modelcheck")

// scenario is a fleet that is healthy on v1, whose owner wants v2. A target whose
// name begins with c is a canary, and the second letter of its name is its zone.
type scenario struct {
	names  []string
	policy rollout.Policy
	options
	bound
}

type options struct {
	// brief is true if a trouble lasts for one step, and not for any length of time.
	brief bool
	// uids is true if the targets have UIDs.
	uids bool
	// mixed is true if the first target begins on v0, and v1 is Snapshot.Fallback.
	mixed bool
	// joiner is true if the last target begins with no revision.
	joiner bool
	// recovers is true if a pause comes through Snapshot.Permission.
	recovers bool
	// partial is true if a snapshot that lacks a target says so. The target may then be missing for any length of time.
	partial bool
}

func (s *scenario) isCanary(i int) bool { return s.names[i][0] == 'c' }

// vouches reports whether a target's success lets the run go further.
func (s *scenario) vouches(i int) bool { return s.isCanary(i) || s.policy.Growth != nil }

func (s *scenario) soak() uint8     { return minutes(s.policy.Soak) }
func (s *scenario) deadline() uint8 { return minutes(s.policy.ProgressDeadline) }

func minutes(d *metav1.Duration) uint8 {
	if d == nil {
		return 0
	}
	return uint8(d.Duration / time.Minute)
}

const (
	defaults = "progressDeadline: 1m, maxUpdate: 1, maxFailures: 0"
	stages   = "stages: [{name: canary, selector: {matchLabels: {ring: c}}}, {name: prod}], "
	careful  = "soak: 1m, onFailure: RollBack, " + stages
	windows  = `windows: [{name: allow, kind: Allow, schedule: "*/2 * * * *", duration: 1m, stages: [prod]},
		{name: deny, kind: Deny, schedule: "*/2 * * * *", duration: 1m, selector: {matchLabels: {ring: c}}}]`
)

// The largest come first, so that the searches that run side by side end together.
var scenarios = []struct {
	name, fleet, policy string
	options
	// quick is the bound of make test, and full that of make modelcheck.
	quick, full bound
}{
	{"WindowPacing", "c1 p1 p2", careful + "maxUpdate: 2, pacing: Window", options{brief: true}, bound{0, 0}, bound{2, 1}},
	{"BatchPacing", "c1 p1 p2", careful + "maxUpdate: 2", options{brief: true}, bound{1, 0}, bound{2, 1}},
	{"LastingTroubles", "c1 p1", careful + "progressDeadline: 2m", options{}, bound{1, 0}, bound{2, 1}},
	{"ToleratedFailure", "p1 p2", "progressDeadline: 2m, maxFailures: 1", options{}, bound{2, 0}, bound{2, 1}},
	{"TwoActions", "p1 p2", "maxFailures: 1", options{}, bound{0, 2}, bound{1, 2}},
	{"OneZoneAtATime", "p1a p2a q1b", "maxUpdate: 3, pacing: Window, topology: {key: zone, maxDomains: 1}", options{brief: true}, bound{1, 0}, bound{2, 1}},
	{"GrowthAcrossZones", "p1a p1b p2", "maxUpdate: 3, growth: {}, topology: {key: zone, maxPerDomain: 1}", options{brief: true}, bound{1, 0}, bound{2, 1}},
	{"WindowsHotfixAndRevert", "c1 p1", careful + "expediteRevision: v3, revertHistory: 2, " + windows, options{brief: true}, bound{0, 1}, bound{2, 1}},
	{"BlipsAndOutages", "p1 p2", "progressDeadline: 2m, onFailure: RollBack, degradedGrace: 1m, onTimeout: Halt", options{brief: true, recovers: true}, bound{1, 0}, bound{2, 1}},
	{"JoinerInAHalt", "c1 p1", "soak: 1m, " + stages + windows, options{brief: true, joiner: true}, bound{1, 0}, bound{1, 2}},
	{"JoinerInARollback", "p1 p2", "progressDeadline: 2m, onFailure: RollBack", options{joiner: true}, bound{1, 0}, bound{1, 2}},
	{"PartialLists", "c1 p1", careful, options{partial: true}, bound{1, 0}, bound{2, 1}},
	{"FinishFallbackAndUIDs", "p1 p2", "onFailure: RollBack, onNewRevision: Finish", options{uids: true, mixed: true}, bound{0, 1}, bound{2, 1}},
}

func TestEveryHistoryKeepsThePromises(t *testing.T) {
	for _, spec := range scenarios {
		s := &scenario{names: strings.Fields(spec.fleet), options: spec.options, bound: spec.quick}
		if *full {
			s.bound = spec.full
		}
		for _, fields := range []string{defaults, spec.policy} {
			must(0, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &s.policy))
		}
		t.Run(fmt.Sprintf("%s/faults=%d,actions=%d", spec.name, s.faults, s.actions), func(t *testing.T) {
			t.Parallel()
			found := search(s)
			t.Logf("%d states of the world, %d moves, %d stored states", found.worlds, found.moves, found.states)
			for promise, story := range found.stories {
				t.Errorf("broken: %s\n%s", promise, story)
			}
		})
	}
}
