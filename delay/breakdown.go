package delay

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/times"
)

// StageName names a stage of propagation.
type StageName string

// The stages, in the order in which a change passes through them.
const (
	GitOpsSync        StageName = "GitOpsSync"
	OperatorReconcile StageName = "OperatorReconcile"
)

// Stage is one part of a [Breakdown].
type Stage struct {
	Name StageName
	// Applies reports whether the change has to wait for this stage.
	Applies bool
	// Delay is what the stage adds: 0 unless it applies.
	Delay time.Duration
	// Why tells people why the stage applies or does not.
	Why string
}

// Breakdown is a propagation delay and its parts.
type Breakdown struct {
	// Total is the sum of the stages, which run one after the other.
	Total time.Duration
	// Stages lists every stage in order, also those that do not apply.
	Stages []Stage
}

// Breakdown returns how long a change to target is expected to take to land.
// Call [Policy.Validate] first: a delay that it would refuse counts here as the
// nearest one that it accepts.
func (p Policy) Breakdown(target Target) Breakdown {
	sync := Stage{Name: GitOpsSync, Why: "no GitOps tool manages the target"}
	if target.GitOps {
		sync = p.stage(GitOpsSync, p.GitOpsSyncDelay, DefaultGitOpsSyncDelay, "a GitOps tool manages the target")
	}
	group := "the API group " + target.Group
	if target.Group == "" {
		group = "the core API group"
	}
	operator := Stage{Name: OperatorReconcile, Why: group + " is built in"}
	if !object.IsBuiltInGroup(target.Group) && !slices.Contains(p.BuiltInGroups, target.Group) {
		operator = p.stage(OperatorReconcile, p.OperatorReconcileDelay, DefaultOperatorReconcileDelay, group+" is not built in")
	}
	return Breakdown{Total: sync.Delay + operator.Delay, Stages: []Stage{sync, operator}}
}

// stage describes a stage that the target passes through. Its delay is the field
// that is set, or else a preset's, or else the fallback.
func (p Policy) stage(name StageName, set *metav1.Duration, fallback time.Duration, why string) Stage {
	for _, preset := range p.Presets {
		if d, sets := presetDelays[preset][name]; sets {
			fallback = d
		}
	}
	d := min(times.Or(set, fallback), times.MaxDuration)
	if d <= 0 {
		return Stage{Name: name, Why: why + ", but the policy turns the stage off"}
	}
	return Stage{Name: name, Applies: true, Delay: d, Why: why}
}
