package health

// application is as healthy as Argo CD says. Whether that is about the latest spec is for package delay to say.
func (s *subject) application() Result {
	reported := s.status.Get("health")
	status := Status(reported.Get("status").Str())
	if status == "" {
		return result(Progressing, awaitReport)
	}
	return result(status.orUnknown(), explain("Argo CD reports "+string(status), reported.Get("message").Str()))
}

// fluxObject judges a Kustomization or a HelmRelease. Flux tries again after any failure, and so says
// Reconciling beside it.
func (s *subject) fluxObject() Result {
	switch ready := s.condition("Ready"); {
	case !ready.isFalse(), s.condition("Stalled").isTrue():
		return s.general(Reports)
	case ready.reason() == "HealthCheckFailed", ready.reason() == "TestFailed":
		return s.fromCondition(ready, Degraded)
	default:
		return s.fromCondition(ready, Progressing)
	}
}
