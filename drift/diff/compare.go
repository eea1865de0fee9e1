package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Objects are the copies of one object to compare, typed or unstructured.
type Objects struct {
	// Desired is what should be there. It is required.
	Desired runtime.Object
	// Live is what is there. Nil means that the object does not exist, so never
	// pass nil for a read that failed.
	Live runtime.Object
	// LastApplied is what was desired at the last apply. It is optional; without
	// it, what has since been dropped from Desired is taken for someone else's.
	LastApplied runtime.Object
}

// Compare returns what would have to change in the live object for it to be as
// desired. An absent live object gives one addition, at the path "".
//
// It is an error if the copies are of different kinds or versions, or if what
// has to be read is nested more than 1,000 deep or has no JSON form.
func (d *Differ) Compare(objects Objects) (Result, error) {
	in, err := d.read(objects)
	if err != nil {
		return Result{}, err
	}
	c := in.compare(listing)
	changes := make([]Change, len(c.edits))
	for i, e := range c.edits {
		changes[i] = c.describe(e)
	}
	if c.err != nil {
		return Result{}, c.err
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return Result{Changes: changes}, nil
}

// copies are [Objects] in unstructured form, under the rules that select them.
type copies struct {
	id                  identity
	desired, live, last map[string]any
	root                place
	ignoredManagers     []string
}

var copyNames = [...]string{"desired", "live", "lastApplied"}

func (d *Differ) read(objects Objects) (in copies, _ error) {
	if d == nil {
		return in, errNoDiffer
	}
	var all [len(copyNames)]map[string]any
	for i, obj := range [...]runtime.Object{objects.Desired, objects.Live, objects.LastApplied} {
		id, fields, err := read(obj)
		if err = cmp.Or(err, in.id.merge(id)); err != nil {
			return in, fmt.Errorf("%s: %w", copyNames[i], err)
		}
		all[i] = fields
	}
	if in.desired, in.live, in.last = all[0], all[1], all[2]; in.desired == nil {
		return in, errors.New("desired: is required; pass the object that should exist")
	}
	if in.id.Kind == "" {
		return in, fmt.Errorf("desired: %w", errNoKind)
	}
	in.root, in.ignoredManagers = d.rulesFor(in.id)
	in.root.shape, in.root.secret = shapeOf(in.id), isSecretKind(in.id.Kind)
	return in, nil
}

// compare walks the three copies.
func (in copies) compare(p purpose) *comparison {
	c, root := in.newComparison(p), in.root
	fields := [...]map[string]any{in.desired, in.live, in.last}
	for i := range fields {
		var err error
		if fields[i], err = foldStringData(in.id, fields[i], root); err != nil {
			c.fail(fmt.Errorf("%s: %w", copyNames[i], err))
			return c
		}
	}
	desired, live, last := fields[0], fields[1], fields[2]
	if live["data"] == nil && len(asMap(in.live["data"])) > 0 {
		// All of the Secret's keys are ignored. Adding /data whole would lose them.
		live["data"] = map[string]any{}
	}
	root.patterns = append(root.patterns, serverManaged(in.id, desired, live))
	if c.ignored.live = live; live == nil {
		c.report(Add, desired, nil, root)
	} else {
		c.fields(desired, live, last, root)
	}
	return c
}

// purpose is what a comparison is for.
type purpose int

const (
	// listing finds each difference, for people to read.
	listing purpose = iota
	// patching finds the edits that heal them.
	patching
	// trying stops at the first.
	trying
)

// comparison is one walk over the three copies of an object.
type comparison struct {
	purpose purpose
	ignored *owners
	edits   []edit
	reader
}

func (in copies) newComparison(p purpose) *comparison {
	return &comparison{purpose: p, ignored: &owners{managers: in.ignoredManagers, live: in.live}}
}

// edit is a difference with its whole values. Its place is one in the live object as it
// was compared.
type edit struct {
	op            Op
	desired, live any
	at            place
}

// report records a difference, unless it is ignored or an ignored manager owns it.
func (c *comparison) report(op Op, desired, live any, at place) {
	if !at.ignored && !c.ignored.covers(at) {
		c.edits = append(c.edits, edit{op, desired, live, at})
	}
}

// differs reports whether there is any drift between two items, and records none.
func (c *comparison) differs(desired, live, last any, at place) bool {
	trial := comparison{purpose: trying, ignored: c.ignored, reader: c.reader}
	trial.item(desired, live, last, at)
	c.reader = trial.reader
	return len(trial.edits) > 0
}

// value compares the values at one place. last is what was last applied there.
func (c *comparison) value(desired, live, last any, at place) {
	if at.ignored || c.purpose == trying && len(c.edits) > 0 {
		return
	}
	desired, live = c.plain(desired, at), c.plain(live, at)
	if at.shape.is(defaulted) && isZero(desired) {
		desired = nil
	}
	desiredMap, _ := desired.(map[string]any)
	liveMap, _ := live.(map[string]any)
	switch {
	case live == nil:
		if c.differsFromAbsent(desired, at) {
			c.report(Add, desired, nil, at)
		}
	case desired == nil:
		c.reportUndesired(live, c.plain(last, at), at)
	case desiredMap != nil && liveMap != nil:
		at.exact = at.exact || at.shape.is(atomic)
		c.fields(asStored(at.shape, desiredMap, liveMap), liveMap, asMap(last), at)
	case asList(desired) != nil && asList(live) != nil:
		c.list(asList(desired), asList(live), asList(last), at)
	case isContainer(desired) || !equivalent(desired, live, at):
		c.report(Replace, desired, live, at)
	}
}

// fields compares two maps, key by key.
func (c *comparison) fields(desired, live, last map[string]any, at place) {
	at.secret = at.secret || embedsSecret(desired) || embedsSecret(live) || embedsSecret(last)
	var conflicting []string
	if c.purpose == patching {
		conflicting = c.conflicting(desired, live, at)
	}
	for _, key := range conflicting {
		c.report(Remove, nil, live[key], at.field(key))
	}
	visit := func(key string) {
		next := at.field(key)
		if live[key] != nil && (next.exact || last[key] != nil) {
			next.serverSet = next.serverSet || at.shape.isDefault(desired, key, live[key])
		}
		if !slices.Contains(conflicting, key) {
			c.value(desired[key], live[key], last[key], next)
		}
	}
	for key, value := range desired {
		// Most values are just as they were applied.
		if isContainer(value) || !identical(value, live[key], 0) {
			visit(key)
		}
	}
	for key := range live {
		// Only what we applied can be ours to remove, unless the place is exact.
		if _, wanted := desired[key]; !wanted && (last[key] != nil || at.exact || len(at.patterns) > 0) {
			visit(key)
		}
	}
}
