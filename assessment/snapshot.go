package assessment

import (
	"slices"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/delay"
	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// Snapshot is the change to assess and what the caller has just observed of it.
// Leave an observation at its zero value if it was not wanted.
type Snapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner  types.UID
	Change Change
	// Sources says what the caller is able to observe. Nothing else is ever
	// wanted or waited for. It needs one of Health, Alerts and Metrics.
	Sources Sources
	// Cancel ends an unfinished assessment as Inconclusive.
	Cancel bool

	// ObservedAt is when the observations were made, and zero means just now. Set it if
	// they may come from a cache. Observations from before a look was due do not count
	// for that look.
	ObservedAt time.Time
	// Evidence says whether the change has landed; see [delay.EvidenceFrom].
	// Unlike the others it also counts between polls, so a caller that watches
	// its source may always supply it.
	Evidence delay.Evidence
	// Spec is the changed object as it is now. Read it after the evidence, and
	// not from a cache that may be older than the change.
	Spec *Spec
	// Health comes from [ScorePods], [ScoreStatus] or [ScoreReport].
	Health Reading
	// Alerts comes from [ScoreAlerts].
	Alerts Reading
	// Metrics comes from [Engine.ScoreAnswers], or with no rules from [ScoreMetrics].
	Metrics Reading
}

// Change is what an assessment is about.
type Change struct {
	// Revision and Attempt identify the change. When either differs from the
	// state's, the assessment starts afresh. Revision is required.
	Revision string
	Attempt  int32
	// At is when the change was made; zero means when it is first seen. Only
	// the first step reads it.
	At time.Time
	// Target decides the propagation delay. Only the first step reads it.
	Target delay.Target
	// Proactive says that the change answers a forecasting alert, which takes
	// longer to clear.
	Proactive bool
	// Execution says whether the change was carried out in full.
	Execution Execution

	// Initial says that nothing ran on the target before. Metric rules then check
	// only their bounds, until a revision has worked. Only the first step of a
	// zero state reads it.
	Initial bool
	// GoodUntil is when the revision before was last seen to work, if it broke
	// after its verdict. The baseline ends there. Only the first step reads it.
	GoodUntil time.Time
}

// Execution says how the job that was to make a change ended.
type Execution string

const (
	// Executed is a change that was made. It is the zero value.
	Executed Execution = ""
	// NeverStarted is one that was not. Nothing is scored.
	NeverStarted Execution = "NeverStarted"
	// Interrupted is one that stopped part of the way. Health is scored once,
	// for the record, and the verdict is Inconclusive.
	Interrupted Execution = "Interrupted"
)

// Sources is a set of the observations in a [Snapshot].
type Sources struct {
	Evidence bool
	// Spec makes the assessment end if the target is edited or deleted.
	Spec    bool
	Health  bool
	Alerts  bool
	Metrics bool
}

// scored says which of the sources that give a score are in the set, in the order of
// [Readings.list].
func (s Sources) scored() [3]bool { return [3]bool{s.Health, s.Alerts, s.Metrics} }

// Spec is an observation of the changed object. An empty one is a failed read.
type Spec struct {
	// Fingerprint is any string that changes when the object's spec does.
	Fingerprint string
	// Gone says that the API server answered that the object does not exist.
	Gone bool
}

// maxIdentifier bounds the strings that a state must keep whole.
const maxIdentifier = 1024

func storable(s string) bool { return len(s) <= maxIdentifier && utf8.ValidString(s) }

// readings are in the order of [Readings.list].
func (s *Snapshot) readings() [3]Reading { return [3]Reading{s.Health, s.Alerts, s.Metrics} }

func (s *Snapshot) validate() *field.Error {
	const unstorable = "must be valid UTF-8 of at most 1024 bytes; give a hash of it"
	c, statuses := &s.Change, []delay.Status{delay.Landed, delay.Pending, delay.Failed, delay.Unknown}
	switch year := c.At.UTC().Year(); {
	case c.Revision == "":
		return field.Required(at("change", "revision"), "give any string that identifies the change")
	case !storable(c.Revision):
		return field.Invalid(at("change", "revision"), text.Clip(c.Revision, 64), unstorable)
	case c.Attempt < 0:
		return field.Invalid(at("change", "attempt"), c.Attempt, "must not be negative")
	case !c.At.IsZero() && (year < 1970 || year > 9000):
		return field.Invalid(at("change", "at"), times.Format(c.At), "must be in the years 1970 to 9000, or zero for now")
	case !c.GoodUntil.IsZero() && c.GoodUntil.Unix() < 0:
		return field.Invalid(at("change", "goodUntil"), times.Format(c.GoodUntil), "must not be before 1970; leave it zero if the revision before did not break")
	case c.Execution != Executed && c.Execution != NeverStarted && c.Execution != Interrupted:
		return field.NotSupported(at("change", "execution"), c.Execution, []Execution{Executed, NeverStarted, Interrupted})
	case s.Sources.scored() == [3]bool{}:
		return field.Required(at("sources"), "set at least one of Health, Alerts and Metrics")
	case s.Spec != nil && !storable(s.Spec.Fingerprint):
		return field.Invalid(at("spec", "fingerprint"), text.Clip(s.Spec.Fingerprint, 64), unstorable)
	case s.Spec != nil && !s.Sources.Spec:
		return undeclared("spec")
	case s.Evidence.Status != "" && !s.Sources.Evidence:
		return undeclared("evidence")
	case s.Evidence.Status != "" && !slices.Contains(statuses, s.Evidence.Status):
		return field.NotSupported(at("evidence", "status"), s.Evidence.Status, statuses)
	}
	for i, r := range s.readings() {
		switch name := sourceName(i); {
		case r.Finding == "":
		case !s.Sources.scored()[i]:
			return undeclared(name)
		case !r.scored() && r.Finding != NoData && r.Finding != Unknown:
			return field.NotSupported(at(name, "finding"), r.Finding, []Finding{Good, Unsettled, Bad, NoData, Unknown})
		case r.Score < 0 || r.Score > maxScore:
			return field.Invalid(at(name, "score"), int32(r.Score), "must be from 0 to 1000")
		}
	}
	return nil
}

func at(names ...string) *field.Path { return field.NewPath("snapshot", names...) }

// undeclared is the error for an observation whose source is not in
// Snapshot.Sources. Ignoring it instead could hide a firing alert.
func undeclared(name string) *field.Error {
	return field.Forbidden(at(name), "is supplied, but is not in snapshot.sources; add it there")
}
