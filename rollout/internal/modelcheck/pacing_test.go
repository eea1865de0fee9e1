package modelcheck

import "slices"

// The promises of docs/pacing.md.
const (
	windowsHold      = "nothing starts outside its windows"
	wayBackIsOpen    = "a rollback or a revert waits for no window"
	hotfixIsQuick    = "an expedited revision waits for no soak and no stage's wait"
	domainsHold      = "no more than maxDomains domains are in flight"
	perDomainHolds   = "no more than maxPerDomain targets of a domain are in flight"
	domainIsFinished = "a domain is finished before another begins"
	startsSmall      = "until a target has passed on a revision, no more than growth.initial are in flight on it"
	blipsAreForgiven = "a target is not listed as Degraded before degradedGrace has passed"
	timeoutsOnlyHalt = "with onTimeout: Halt, timeouts alone roll nothing back"
	healthyRunGoesOn = "with onNewRevision: Finish, a new revision does not overtake a healthy run"
)

func (s *scenario) expedites(r revision) bool {
	return r != 0 && s.policy.ExpediteRevision == r.String()
}

func (s *scenario) reverts(w *world, r revision) bool {
	return s.policy.RevertHistory > 0 && w.everGood.has(r)
}

// zone is the second letter of a target's name.
func (s *scenario) zone(i int) byte { return s.names[i][1] }

func (c *controller) checkTopology(w *world) string {
	topology := c.policy.Topology
	if topology == nil {
		return ""
	}
	var domains int32
	var busy [256]int32
	for i := range c.names {
		if !w.targets[i].busy() {
			continue
		}
		if busy[c.zone(i)]++; busy[c.zone(i)] == 1 {
			domains++
		}
		switch {
		case topology.MaxDomains != nil && domains > *topology.MaxDomains:
			return domainsHold
		case topology.MaxPerDomain != nil && busy[c.zone(i)] > *topology.MaxPerDomain:
			return perDomainHolds
		}
	}
	return ""
}

func (c *controller) checkPacing(w *world, a *answer) string {
	goesBack := (a.rollingBack || c.reverts(w, w.wanted) && a.good != w.wanted) && !c.showsEmpty(w)
	switch {
	case goesBack && a.awaitsWindow:
		return wayBackIsOpen
	case c.expedites(w.wanted) && !a.rollingBack && !a.rolledBack && a.awaitsTimer:
		return hotfixIsQuick
	case c.policy.OnTimeout != "" && a.rollingBack && w.aborted == 0 && !w.anyDegraded && !c.showsDegraded(w):
		return timeoutsOnlyHalt
	}
	for i := range c.names {
		if c.policy.DegradedGrace != nil && a.toldFailed[i] && a.listedDegraded[i] && !w.targets[i].pastGrace() {
			return blipsAreForgiven
		}
		if r := a.applies[i].revision; a.starts[i] && (a.halted || !a.rollingBack && !c.reverts(w, r)) {
			if broken := c.checkStart(w, a, i); broken != "" {
				return broken
			}
		}
	}
	return ""
}

func (c *controller) showsDegraded(w *world) bool {
	return w.targets[0].shown().verdict == degraded || w.targets[1].shown().verdict == degraded || w.targets[2].shown().verdict == degraded
}

// showsEmpty reports whether a target is shown with no revision.
func (c *controller) showsEmpty(w *world) bool {
	return slices.ContainsFunc(w.targets[:len(c.names)], func(t target) bool { return t.shown().has.revision == 0 })
}

// checkStart checks a start that is no part of a rollback or a revert.
func (c *controller) checkStart(w *world, a *answer, i int) string {
	r := a.applies[i].revision
	// The scenarios' windows deny canaries, and allow the others, in even minutes.
	if len(c.policy.Windows) > 0 && c.isCanary(i) != w.oddMinute && (c.isCanary(i) || !c.expedites(r)) {
		return windowsHold
	}
	var started int
	var runs [4]bool
	undisturbed := w.faults == c.faults // No fault has happened.
	for j := range c.names {
		t := &w.targets[j]
		if a.starts[j] || t.busy() && t.has == a.applies[i] {
			started++
		}
		runs[t.has.revision] = true
		if topology := c.policy.Topology; topology != nil && topology.MaxDomains != nil && undisturbed && w.actions == c.actions {
			if c.zone(j) != c.zone(i) && t.has.revision != r && c.zoneHas(w, j, r) {
				return domainIsFinished
			}
		}
	}
	switch {
	case c.policy.Growth != nil && !w.proven.has(r) && r != w.good && started > 1:
		return startsSmall
	case c.policy.OnNewRevision != "" && r == 3 && runs[1] && runs[2] && undisturbed && w.aborted == 0 && !w.anyFailure && a.toldFailed == [3]bool{}:
		return healthyRunGoesOn
	}
	return ""
}

// zoneHas reports whether any target in the zone of the given one has a revision.
func (c *controller) zoneHas(w *world, i int, r revision) bool {
	for j := range c.names {
		if c.zone(j) == c.zone(i) && w.targets[j].has.revision == r {
			return true
		}
	}
	return false
}
