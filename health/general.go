package health

import "cmp"

// Reporting says whether the objects of a kind have a place to report on their health.
// The zero value means that this is not known.
type Reporting int8

const (
	// Reports is for a kind with conditions. An object that has none yet is Progressing.
	Reports Reporting = iota + 1
	// Silent is for a kind without, such as a ServiceMonitor. An object is Healthy once it exists.
	Silent
)

// ReportingOf reads the OpenAPI schema of a kind, which in a CRD is openAPIV3Schema. A kind reports
// if its status has conditions, or if it may hold any field and has a subresource to write it through.
func ReportingOf(schema map[string]any, statusSubresource bool) Reporting {
	property := func(of map[string]any, name string) map[string]any {
		properties, _ := of["properties"].(map[string]any)
		found, _ := properties[name].(map[string]any)
		return found
	}
	const keepsAnyField = "x-kubernetes-preserve-unknown-fields"
	status := property(schema, "status")
	open := status[keepsAnyField] == true || status == nil && schema[keepsAnyField] == true
	if property(status, "conditions") != nil || open && statusSubresource {
		return Reports
	}
	return Silent
}

// general is the rule for custom resources. It wants evidence of health, unless the kind
// can give none: a controller that has said nothing may never have run.
func (s *subject) general(reporting Reporting) Result {
	// A restore from a backup can leave observedGeneration ahead of the generation.
	// That status is not about this spec either, so any difference counts.
	observed, ok := s.status.Get("observedGeneration").Int()
	if generation, known := s.metadata.Get("generation").Int(); ok && known && observed != generation {
		return result(Progressing, awaitGeneration(generation, observed))
	}
	paused := func(c condition) bool { return c.isFalse() && c.reason() == "ReconcilePaused" }
	stale := func(c condition) bool { return s.staleMessage(c.Value) != "" }
	return cmp.Or(
		s.when("Stalled", condition.isTrue, Degraded),
		s.when("Reconciling", condition.isTrue, Progressing),
		// Crossplane reports on the latest change in these two conditions. They come before
		// Ready, which stays true when a change to a working resource is refused.
		s.when("Synced", paused, Suspended),
		s.when("Synced", condition.isFalse, Degraded),
		s.when("Synced", stale, Progressing),
		s.when("LastAsyncOperation", condition.isFalse, Degraded),
		s.waitFor("Ready"),
		s.when("Degraded", condition.isTrue, Degraded),
		s.when("Failed", condition.isTrue, Degraded),
		s.when("Succeeded", condition.isFalse, Degraded), // Until the work has ended, it is Unknown.
		s.usualConditions(),
		s.withoutConditions(reporting),
	)
}

// usualConditions judges by the conditions that stand in for Ready. All that are there must be true.
func (s *subject) usualConditions() (first Result) {
	for _, name := range [...]string{"Available", "Healthy", "Succeeded", "Complete", "Established", "Programmed", "Accepted", "Reconciled"} {
		r := s.waitFor(name)
		if r.Status == Progressing {
			return r
		}
		first = cmp.Or(first, r)
	}
	return first
}

// withoutConditions judges an object that has no condition to go by. One of a silent kind may still have a phase.
func (s *subject) withoutConditions(reporting Reporting) Result {
	switch {
	case reporting == Silent:
		r := s.phase(map[string]Status{
			"Failed": Degraded, "Error": Degraded,
			"Pending": Progressing, "Creating": Progressing, "Provisioning": Progressing, "Progressing": Progressing,
		})
		if r.Status == Unknown {
			return passive
		}
		return r
	case reporting == Reports:
		return result(Progressing, "waiting for a condition such as Ready or Available")
	case s.status.Exists():
		return result(Unknown, "the status has no Ready condition, and the kind has no rule")
	default:
		return result(Unknown, "there is no status, and the kind has no rule")
	}
}
