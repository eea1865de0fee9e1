package rollout

import (
	"math"

	"k8s.io/utils/ptr"
)

// Topology spreads a rollout over failure domains, such as zones. A domain is a value
// of one label, and the targets that lack the label are one more. Set at least one of
// the two limits.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="has(self.maxDomains) || has(self.maxPerDomain)",message="set maxDomains, maxPerDomain or both"
type Topology struct {
	// Key is the label, such as topology.kubernetes.io/zone.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// MaxDomains is the most domains that have a target in flight. A stage finishes
	// a domain that it has begun before it begins another. The default is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxDomains *int32 `json:"maxDomains,omitempty"`

	// MaxPerDomain is the most targets in flight in each. The default is no limit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxPerDomain *int32 `json:"maxPerDomain,omitempty"`
}

// limits returns the two limits of a topology, which may be nil.
func (t *Topology) limits() (domains, perDomain int) {
	if t == nil {
		return math.MaxInt32, math.MaxInt32
	}
	return int(ptr.Deref(t.MaxDomains, math.MaxInt32)), int(ptr.Deref(t.MaxPerDomain, math.MaxInt32))
}

// numberDomains returns the domain of each target, and how many there are. The targets that
// lack the label are in domain 0, and so are all if the topology is nil.
func (t *Topology) numberDomains(targets []Target) (domainOf []int, domains int) {
	domainOf, numbers := make([]int, len(targets)), map[string]int{}
	for i := 0; t != nil && i < len(targets); i++ {
		if value, present := targets[i].Labels[t.Key]; present {
			if numbers[value] == 0 {
				numbers[value] = len(numbers) + 1
			}
			domainOf[i] = numbers[value]
		}
	}
	return domainOf, len(numbers) + 1
}

// spread counts targets by domain. A missing target may be in any domain, so it
// counts in each, and as a domain of its own.
type spread struct {
	targets          []int
	domains, missing int
}

func (s *spread) add(domain int) {
	if s.targets[domain]++; s.targets[domain] == 1 {
		s.domains++
	}
}

// domainLimits holds the starts of one step to a topology. The zero value allows all.
type domainLimits struct {
	domainOf                 []int
	maxDomains, maxPerDomain int
	// slots counts the targets in flight, and onGoal those on their way to the goal.
	// begun has the domains of slots, and those that the stage has yet to finish.
	slots, onGoal, begun spread
}

func (e *Engine) domainLimits(f *fleet, view *survey, t turn) domainLimits {
	if e.policy.Topology == nil {
		return domainLimits{}
	}
	counter := func(missing int) spread { return spread{targets: make([]int, f.domains), missing: missing} }
	d := domainLimits{domainOf: f.domainOf, slots: counter(view.absent), onGoal: counter(view.absentOnGoal), begun: counter(view.absent)}
	d.maxDomains, d.maxPerDomain = e.policy.Topology.limits()
	for _, i := range view.targets(func(p *place) bool { return p.state.is(holdsSlot) }) {
		d.add(i, false, view.places[i].need == served)
	}
	// A target that is deferred, or held by its windows, does not keep its domain open.
	hasServed, hasQueued := make([]bool, f.domains), make([]bool, f.domains)
	for _, i := range view.targets(func(p *place) bool { return p.need == served && p.stage == t.stage }) {
		hasServed[f.domainOf[i]] = true
	}
	for _, i := range view.targets(t.includes) {
		hasQueued[f.domainOf[i]] = true
	}
	for domain := range f.domains {
		if hasServed[domain] && hasQueued[domain] {
			d.begun.add(domain)
		}
	}
	return d
}

// allow reports whether a target in a state may start.
func (d *domainLimits) allow(target int, state targetState) bool {
	if d.domainOf == nil {
		return true
	}
	domain := d.domainOf[target]
	hasDomain := func(s *spread) bool { return s.targets[domain] > 0 || s.domains+s.missing < d.maxDomains }
	// A slot may be that of a target that settled long ago, so it lets no others into its
	// domain while too many domains have slots.
	hasRoom := func(s *spread) bool {
		return hasDomain(s) && s.domains+s.missing <= d.maxDomains && s.targets[domain]+s.missing < d.maxPerDomain
	}
	switch {
	case state.is(inFlight):
		return hasRoom(&d.onGoal) // It has its slot.
	case state == unconfirmed:
		// It may have settled long ago, so its slot must be within the limits.
		return d.slots.domains+d.slots.missing <= d.maxDomains && d.slots.targets[domain]+d.slots.missing <= d.maxPerDomain
	}
	return hasRoom(&d.slots) && hasDomain(&d.begun)
}

func (d *domainLimits) add(target int, hadSlot, onGoal bool) {
	if d.domainOf == nil {
		return
	}
	if !hadSlot {
		d.slots.add(d.domainOf[target])
		d.begun.add(d.domainOf[target])
	}
	if onGoal {
		d.onGoal.add(d.domainOf[target])
	}
}
