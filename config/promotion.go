package config

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

// PromotionStage is the part of a ClusterPromotion's stage that no policy can
// hold. Sveltos acts on it once the stage is deployed and its delay has passed,
// before the next stage starts.
type PromotionStage struct {
	// Name is the stage's name, here and in the rollout policy.
	Name string
	// PreHealthCheckDeployment lists what to deploy to the stage's clusters. Each
	// is the JSON of one of Sveltos's PolicyRefs.
	PreHealthCheckDeployment []runtime.RawExtension
	// PostDelayHealthChecks must then pass on those clusters. They are validated
	// as [Profile.Checks] are.
	PostDelayHealthChecks []health.Check
	// Approved is the manual trigger's approved. It names no revision, so it is
	// for the caller to make it a [rollout.Approval] of the next stage.
	Approved bool
}

func (s *Settings) loadPromotion(spec document.Node) field.ErrorList {
	profileSpec, list := spec.Get("profileSpec"), spec.Get("stages")
	errs := s.loadProfileSpec(profileSpec)
	entries, problems := list.Items()
	if errs = append(errs, problems...); !list.Exists() || len(problems)+len(entries) == 0 {
		errs = append(errs, field.Required(list.Path, "list at least one, with a name and a clusterSelector"))
	}

	// Sveltos makes a profile for each stage, so a percentage is of that stage.
	var share *intstr.IntOrString
	if limit := s.Rollout.MaxUpdate; profileSpec.Key("maxUpdate").Exists() && limit != nil && limit.Type == intstr.String {
		share = limit
	}
	s.Rollout.Stages, s.Rollout.OnUnmatched = nil, rollout.UnmatchedSkip
	// A stage's trigger holds back the stage after it.
	var before trigger
	for _, entry := range entries {
		stage := rollout.Stage{MaxUpdate: share, Wait: before.delay, RequireApproval: before.manual}
		after, problems := decodeTrigger(entry.Key("trigger"))
		errs = slices.Concat(errs, problems,
			entry.Only("name", "clusterSelector", "trigger"),
			document.Decode(entry.Key("name"), &stage.Name),
			decodeStageSelector(entry.Key("clusterSelector"), &stage.Selector),
			s.addPromotionWindow(before.window, stage.Name))
		after.stage.Name = stage.Name
		s.Rollout.Stages, s.Profile.Stages = append(s.Rollout.Stages, stage), append(s.Profile.Stages, after.stage)
		if before = after; len(errs) >= maxErrors {
			break
		}
	}
	if len(errs) > 0 {
		return errs
	}
	// Only the stages' names and their number are still unchecked. Validate the
	// stages alone first, so that those errors are under spec.stages.
	if errs := (rollout.Policy{Stages: s.Rollout.Stages}).Validate(spec.Path); len(errs) > 0 {
		return errs
	}
	return s.Rollout.Validate(field.NewPath("rollout"))
}

// forgetPromotion takes an earlier ClusterPromotion's stages out of the policy,
// as a later profile replaces it whole.
func (s *Settings) forgetPromotion() {
	sameName := func(ours rollout.Stage, theirs PromotionStage) bool { return ours.Name == theirs.Name }
	if len(s.Profile.Stages) > 0 && slices.EqualFunc(s.Rollout.Stages, s.Profile.Stages, sameName) {
		s.Rollout.Windows = slices.DeleteFunc(slices.Clone(s.Rollout.Windows), func(w rollout.Window) bool { return len(w.Stages) > 0 })
		s.Rollout.Stages, s.Rollout.Approvals, s.Rollout.OnUnmatched = nil, nil, ""
	}
}

// A trigger says when Sveltos goes on from a stage.
type trigger struct {
	manual bool
	delay  *metav1.Duration
	window document.Node
	stage  PromotionStage
}

func decodeTrigger(n document.Node) (t trigger, errs field.ErrorList) {
	auto, manual := n.Key("auto"), n.Key("manual")
	if errs := n.Only("auto", "manual"); len(errs) > 0 || !n.Exists() {
		return t, errs
	}
	if auto.Exists() == manual.Exists() {
		return t, field.ErrorList{n.Invalid(`must have either auto or manual; write "manual: {}" for an approval alone`)}
	}
	keys := []string{"delay", "preHealthCheckDeployment", "postDelayHealthChecks"}
	if t.manual = manual.Exists(); t.manual {
		n, keys = manual, append(keys, "approved", "automaticReset")
	} else {
		n, keys = auto, append(keys, "promotionWindow")
	}
	if errs := n.Only(keys...); len(errs) > 0 {
		return t, errs
	}
	t.window = n.Key("promotionWindow")
	errs = slices.Concat(
		document.Decode(n.Key("delay"), &t.delay),
		document.Decode(n.Key("approved"), &t.stage.Approved),
		document.Decode(n.Key("preHealthCheckDeployment"), &t.stage.PreHealthCheckDeployment),
		decodeChecks(n.Key("postDelayHealthChecks"), &t.stage.PostDelayHealthChecks))
	if len(errs) == 0 {
		errs = times.ValidateDuration(n.Path.Child("delay"), t.delay, 0)
	}
	return t, errs
}

// addPromotionWindow lets a stage's targets start only within the window, if there is
// one. The window takes the stage's name.
func (s *Settings) addPromotionWindow(n document.Node, stage string) field.ErrorList {
	if !n.Exists() {
		return nil
	}
	window := rollout.Window{Name: stage, Kind: rollout.WindowAllow, Stages: []string{stage}}
	if errs := n.Only("from", "to"); len(errs) > 0 {
		return errs
	}
	errs := append(decodeCron(n.Key("from"), &window.Schedule), decodeCron(n.Key("to"), &window.End)...)
	s.Rollout.Windows = append(slices.Clip(s.Rollout.Windows), window)
	return errs
}

// decodeCron validates an expression in a window of its own, so that an error names its key.
func decodeCron(n document.Node, expression *string) field.ErrorList {
	if n.IsScalar() && n.Text() == "" || !n.Exists() {
		return field.ErrorList{field.Required(n.Path, `give five cron fields, such as "0 22 * * 5" for 22:00 on Fridays`)}
	}
	alone := rollout.Policy{Windows: []rollout.Window{{Name: "alone", Kind: rollout.WindowAllow, Duration: times.Duration(time.Hour)}}}
	*expression = n.Text()
	return decodeKey(n, &alone.Windows[0].Schedule, &alone)
}

// decodeStageSelector reads a clusterSelector as a stage's selector. An empty one
// matches nothing in Sveltos and everything in a stage, so it becomes one that no
// labels can meet.
func decodeStageSelector(n document.Node, target **metav1.LabelSelector) field.ErrorList {
	selector := &metav1.LabelSelector{}
	var err error
	if n.IsScalar() {
		selector, err = metav1.ParseToLabelSelector(n.Text())
	} else if errs := document.Decode(n, selector); len(errs) > 0 {
		return errs
	} else {
		_, err = metav1.LabelSelectorAsSelector(selector)
	}
	if err != nil {
		return badSelector(n, err)
	}
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: "none", Operator: metav1.LabelSelectorOpExists},
			{Key: "none", Operator: metav1.LabelSelectorOpDoesNotExist},
		}
	}
	*target = selector
	return nil
}
