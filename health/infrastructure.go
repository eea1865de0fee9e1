package health

import "cmp"

func (s *subject) service() Result {
	if s.spec.Get("type").Str() == "LoadBalancer" {
		return s.loadBalancer()
	}
	return passive
}

func (s *subject) loadBalancer() Result {
	// Even an empty entry will do, since some controllers have no address to give.
	if s.status.Get("loadBalancer", "ingress").Len() == 0 {
		return result(Progressing, "waiting for a load balancer")
	}
	return result(Healthy, "a load balancer is assigned")
}

func (s *subject) namespace() Result {
	if s.status.Get("phase").Str() == "Terminating" {
		return result(Progressing, pendingDeletion)
	}
	return passive
}

func (s *subject) customResourceDefinition() Result {
	if awaited := s.staleMessage(s.status); awaited != "" {
		return result(Progressing, awaited)
	}
	if s.conditions().Len() == 0 {
		return result(Progressing, "waiting for the Established condition")
	}
	refused := func(c condition) bool { return c.isFalse() && c.reason() != "Installing" }
	return cmp.Or(
		s.when("Terminating", condition.isTrue, Progressing),
		s.when("NamesAccepted", condition.isFalse, Degraded),
		s.when("NonStructuralSchema", condition.isTrue, Degraded),
		s.when("Established", refused, Degraded),
		s.waitFor("Established"),
		result(Degraded, "the conditions do not include Established"),
	)
}
