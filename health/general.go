package health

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
	if stalled := s.condition("Stalled"); stalled.isTrue() {
		return s.fromCondition(stalled, Degraded)
	}
	if reconciling := s.condition("Reconciling"); reconciling.isTrue() {
		return s.fromCondition(reconciling, Progressing)
	}
	if r, decided := s.crossplaneSync(); decided {
		return r
	}
	switch ready := s.condition("Ready"); {
	case ready.isTrue():
		return s.fromCondition(ready, Healthy)
	case ready.Exists():
		return s.fromCondition(ready, Progressing)
	}
	if r, decided := s.usualConditions(); decided {
		return r
	}
	switch {
	case reporting == Silent:
		return s.withoutConditions()
	case reporting == Reports:
		return result(Progressing, "waiting for a condition such as Ready or Available")
	case s.status.Exists():
		return result(Unknown, "the status has no Ready condition, and the kind has no rule")
	default:
		return result(Unknown, "there is no status, and the kind has no rule")
	}
}

// crossplaneSync judges by the conditions in which Crossplane reports on the latest
// change. They come before Ready, which stays true when a change to a working
// resource is refused.
func (s *subject) crossplaneSync() (_ Result, decided bool) {
	switch synced, async := s.condition("Synced"), s.condition("LastAsyncOperation"); {
	case synced.isFalse() && synced.reason() == "ReconcilePaused":
		return s.fromCondition(synced, Suspended), true
	case synced.isFalse():
		return s.fromCondition(synced, Degraded), true
	case s.staleMessage(synced.Value) != "":
		return s.fromCondition(synced, Progressing), true
	case async.isFalse():
		return s.fromCondition(async, Degraded), true
	default:
		return Result{}, false
	}
}

// usualConditions judges by the conditions that stand in for Ready. All that are there must be true.
func (s *subject) usualConditions() (r Result, decided bool) {
	for _, name := range [...]string{"Degraded", "Failed"} {
		if c := s.condition(name); c.isTrue() {
			return s.fromCondition(c, Degraded), true
		}
	}
	if succeeded := s.condition("Succeeded"); succeeded.isFalse() {
		return s.fromCondition(succeeded, Degraded), true // Until the work has ended, it is Unknown.
	}
	for _, name := range [...]string{"Available", "Healthy", "Succeeded", "Complete", "Established", "Programmed", "Accepted", "Reconciled"} {
		switch c := s.condition(name); {
		case !c.Exists():
		case !c.isTrue() || s.staleMessage(c.Value) != "":
			return s.fromCondition(c, Progressing), true
		case !decided:
			r, decided = s.fromCondition(c, Healthy), true
		}
	}
	return r, decided
}

// withoutConditions judges an object of a silent kind, which may still have a phase.
func (s *subject) withoutConditions() Result {
	r := s.phase(map[string]Status{
		"Failed": Degraded, "Error": Degraded,
		"Pending": Progressing, "Creating": Progressing, "Provisioning": Progressing, "Progressing": Progressing,
	})
	if r.Status == Unknown {
		return s.passive()
	}
	return r
}
