package health

import (
	"cmp"

	"github.com/settle/settle/internal/object"
)

// gatewayAPI judges the kinds of the Gateway API. A route reports once for each parent, and a policy
// once for each ancestor.
func (s *subject) gatewayAPI(kind string, reporting Reporting) Result {
	switch kind {
	case "GatewayClass":
		return s.gatewayConditions(s.conditions(), "", "Accepted")
	case "Gateway", "ListenerSet", "XListenerSet":
		worst := s.gatewayConditions(s.conditions(), "", "Accepted", "Programmed")
		for listener := range s.status.Get("listeners").Items() {
			worst = worseOf(worst, s.gatewayConditions(listener.Get("conditions"), "listener "+listener.Get("name").Str()+": "))
		}
		return worst
	case "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute":
		return s.route()
	case "BackendTLSPolicy", "XBackendTrafficPolicy":
		worst := passive // A policy has no ancestor until a route uses its Service.
		for ancestor := range s.status.Get("ancestors").Items() {
			worst = worseOf(worst, s.gatewayConditions(ancestor.Get("conditions"), ancestor.Get("ancestorRef", "name").Str()+": ", "Accepted"))
		}
		return worst
	case "ReferenceGrant":
		return passive
	}
	return s.general(reporting)
}

// route needs a report from each parent in the spec. That of a parent which has been dropped may linger.
func (s *subject) route() Result {
	worst := result(Healthy, "every parent has accepted it")
	for wanted := range s.spec.Get("parentRefs").Items() {
		name, reported := "parent "+wanted.Get("name").Str()+": ", false
		for parent := range s.status.Get("parents").Items() {
			if s.parentOf(parent.Get("parentRef")) == s.parentOf(wanted) {
				worst, reported = worseOf(worst, s.gatewayConditions(parent.Get("conditions"), name, "Accepted")), true
			}
		}
		if !reported {
			worst = worseOf(worst, result(Progressing, name+"waiting for its controller's first report"))
		}
	}
	return worst
}

func (s *subject) parentOf(ref object.Value) [3]string {
	namespace := cmp.Or(ref.Get("namespace").Str(), s.metadata.Get("namespace").Str())
	return [3]string{namespace, ref.Get("name").Str(), ref.Get("sectionName").Str()}
}

// gatewayConditions judges one list of conditions, in which those that are required must be true.
func (s *subject) gatewayConditions(list object.Value, whose string, required ...string) Result {
	worst, seen := result(Healthy, "its controller has accepted it"), map[string]bool{}
	for item := range list.Items() {
		c, name := condition{item}, item.Get("type").Str()
		seen[name] = true
		status := Progressing // An address, a backend or a certificate may yet come.
		switch {
		case (name == "Conflicted" || name == "PartiallyInvalid") && c.isTrue():
			status = Degraded
		case name != "Accepted" && name != "ResolvedRefs" && name != "Programmed":
			continue
		case c.isTrue():
			status = Healthy
		case c.isFalse() && name == "Accepted" && c.reason() != "Pending", c.isFalse() && c.reason() == "Invalid":
			status = Degraded
		}
		worst = worseOf(worst, s.fromCondition(c, status))
	}
	for _, name := range required {
		if !seen[name] {
			worst = worseOf(worst, result(Progressing, "waiting for the "+name+" condition"))
		}
	}
	if worst.Status == Healthy {
		return worst
	}
	return result(worst.Status, whose+worst.Message)
}

func worseOf(first, second Result) Result {
	if second.Status.WorseThan(first.Status) {
		return second
	}
	return first
}
