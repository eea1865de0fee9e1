package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

const (
	maxStages        = 32
	maxWindows       = 32 // They must fit in a windowSet.
	maxRevertHistory = 16
	maxApprovals     = 256
	maxRevisionBytes = 256
	maxNameBytes     = 512
)

// Validate returns what is wrong with the policy, under the path at which you keep
// it, such as spec.rollout. The path may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateCap(path.Child("maxUpdate"), p.MaxUpdate),
		validateEnum(path.Child("pacing"), p.Pacing, PacingBatch, PacingWindow),
		times.ValidateDuration(path.Child("spacing"), p.Spacing, 0),
		times.ValidateDuration(path.Child("soak"), p.Soak, 0),
		times.ValidateDuration(path.Child("progressDeadline"), p.ProgressDeadline, time.Second),
		validateBudget(path.Child("maxFailures"), p.MaxFailures),
		validateEnum(path.Child("onFailure"), p.OnFailure, FailureHalt, FailureRollBack),
		validateEnum(path.Child("onRegression"), p.OnRegression, RegressionCount, RegressionIgnore),
		validateEnum(path.Child("onUnmatched"), p.OnUnmatched, UnmatchedUpdateLast, UnmatchedSkip, UnmatchedReject),
		validateEnum(path.Child("onOverlap"), p.OnOverlap, OverlapUseFirst, OverlapUseLast, OverlapReject),
		times.ValidateDuration(path.Child("degradedGrace"), p.DegradedGrace, 0),
		validateEnum(path.Child("onTimeout"), p.OnTimeout, TimeoutFail, TimeoutHalt),
		validateEnum(path.Child("onNewRevision"), p.OnNewRevision, NewRevisionSupersede, NewRevisionFinish),
		p.Growth.validate(path.Child("growth")),
		p.Topology.validate(path.Child("topology")),
		validateText(path.Child("expediteRevision"), p.ExpediteRevision, maxRevisionBytes),
		validateText(path.Child("abortRevision"), p.AbortRevision, maxRevisionBytes),
		validateText(path.Child("retryToken"), p.RetryToken, maxRevisionBytes),
	)
	if p.RevertHistory < 0 || p.RevertHistory > maxRevertHistory {
		errs = append(errs, field.Invalid(path.Child("revertHistory"), p.RevertHistory, fmt.Sprintf("must be from 0 to %d, such as 3", maxRevertHistory)))
	}
	if len(p.Stages) > maxStages {
		return append(errs, field.TooMany(path.Child("stages"), len(p.Stages), maxStages))
	}
	var names []string
	for i, s := range p.Stages {
		at := path.Child("stages").Index(i)
		errs = slices.Concat(errs, validateName(at.Child("name"), s.Name, names, "stage", "canary"), s.validate(at))
		names = append(names, s.Name)
	}
	if len(p.Windows) > maxWindows {
		return append(errs, field.TooMany(path.Child("windows"), len(p.Windows), maxWindows))
	}
	var windowNames []string
	for i, w := range p.Windows {
		at := path.Child("windows").Index(i)
		errs = slices.Concat(errs, validateName(at.Child("name"), w.Name, windowNames, "window", "weekend"), w.validate(at, names))
		windowNames = append(windowNames, w.Name)
	}
	if len(p.Approvals) > maxApprovals {
		return append(errs, field.TooMany(path.Child("approvals"), len(p.Approvals), maxApprovals))
	}
	for i, a := range p.Approvals {
		at := path.Child("approvals").Index(i)
		errs = slices.Concat(errs, validateRevision(at.Child("revision"), a.Revision), validateStageName(at.Child("stage"), a.Stage, names))
	}
	return errs
}

func (s Stage) validate(path *field.Path) field.ErrorList {
	return slices.Concat(
		validateSelector(path.Child("selector"), s.Selector),
		validateCap(path.Child("maxUpdate"), s.MaxUpdate),
		validateBudget(path.Child("maxFailures"), s.MaxFailures),
		times.ValidateDuration(path.Child("soak"), s.Soak, 0),
		times.ValidateDuration(path.Child("wait"), s.Wait, 0),
	)
}

func (w *Window) validate(path *field.Path, stages []string) field.ErrorList {
	_, errs := w.compile(path)
	if w.Kind == "" {
		errs = append(errs, field.Required(path.Child("kind"), "use Allow for a time in which targets may start, or Deny for a freeze"))
	}
	for i, stage := range w.Stages[:min(len(w.Stages), maxStages)] {
		errs = append(errs, validateStageName(path.Child("stages").Index(i), stage, stages)...)
	}
	if len(w.Stages) > maxStages {
		errs = append(errs, field.TooMany(path.Child("stages"), len(w.Stages), maxStages))
	}
	return slices.Concat(errs, validateEnum(path.Child("kind"), w.Kind, WindowAllow, WindowDeny), validateSelector(path.Child("selector"), w.Selector))
}

func (g *Growth) validate(path *field.Path) field.ErrorList {
	if g == nil {
		return nil
	}
	return slices.Concat(
		validateQuota(path.Child("initial"), g.Initial, 1, "must be a count of at least 1, or a whole percentage from 1% to 100%; omit it for 1"),
		validateAtLeast(path.Child("factor"), g.Factor, 2, "omit it for 2, or use maxUpdate for batches that do not grow"),
	)
}

func (t *Topology) validate(path *field.Path) field.ErrorList {
	if t == nil {
		return nil
	}
	errs := slices.Concat(
		validateAtLeast(path.Child("maxDomains"), t.MaxDomains, 1, "omit it for no limit"),
		validateAtLeast(path.Child("maxPerDomain"), t.MaxPerDomain, 1, "omit it for no limit"),
	)
	if len(validation.IsQualifiedName(t.Key)) > 0 {
		errs = append(errs, field.Invalid(path.Child("key"), shown(t.Key), "must be the name of a label, such as topology.kubernetes.io/zone"))
	}
	if t.MaxDomains == nil && t.MaxPerDomain == nil {
		errs = append(errs, field.Required(path.Child("maxDomains"), "set maxDomains, maxPerDomain or both; maxDomains: 1 updates one domain at a time"))
	}
	return errs
}

func validateAtLeast(path *field.Path, value *int32, least int32, cure string) field.ErrorList {
	if value == nil || *value >= least {
		return nil
	}
	return field.ErrorList{field.Invalid(path, *value, fmt.Sprintf("must be at least %d; %s", least, cure))}
}

// validateName checks the name of a stage or of a window.
func validateName(path *field.Path, name string, earlier []string, noun, example string) field.ErrorList {
	switch {
	case name == "":
		return field.ErrorList{field.Required(path, "name the "+noun+", for example "+example)}
	case len(validation.IsValidLabelValue(name)) > 0:
		return field.ErrorList{field.Invalid(path, shown(name), "must be at most 63 letters, digits, '-', '_' or '.', and begin and end with a letter or digit")}
	case slices.Contains(earlier, name):
		return field.ErrorList{field.Invalid(path, name, "is the name of an earlier "+noun+"; give each "+noun+" its own")}
	}
	return nil
}

func validateStageName(path *field.Path, name string, stages []string) field.ErrorList {
	switch {
	case len(stages) == 0:
		return field.ErrorList{field.Invalid(path, shown(name), "the policy has no stages; add the stage, or remove what names it")}
	case !slices.Contains(stages, name):
		return field.ErrorList{field.NotSupported(path, shown(name), stages)}
	}
	return nil
}

func validateSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	errs := metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path)
	// These come in map order.
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}

func validateEnum[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, shown(string(value)), allowed)}
}

func validateRevision(path *field.Path, revision string) field.ErrorList {
	if revision == "" {
		return field.ErrorList{field.Required(path, "name the revision, for example by a hash of its content")}
	}
	return validateText(path, revision, maxRevisionBytes)
}

func validateText(path *field.Path, s string, limit int) field.ErrorList {
	if storable(s, limit) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, shown(s), fmt.Sprintf("must be valid UTF-8 of at most %d bytes; use a hash of anything longer", limit))}
}

// storable reports whether s is short enough for a state, and survives JSON.
func storable(s string, limit int) bool {
	return len(s) <= limit && utf8.ValidString(s)
}

// shown shortens a bad value for an error.
func shown(s string) string { return text.Clip(s, 128) }
