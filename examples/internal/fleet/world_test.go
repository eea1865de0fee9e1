package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/rollout"
)

// A trial is the controller's world. These methods stand in front of the Sim's.

// armed holds the faults that wait for the controller to do something.
type armed struct {
	crashIn, failedWrites, staleLists, lostWakes, lateWakes int
}

// take uses up one armed fault, if there is one.
func take(n *int) bool {
	*n--
	found := *n >= 0
	*n = max(*n, 0)
	return found
}

// Now is the controller's clock, which Prometheus shares.
func (t *trial) Now() time.Time { return t.now.Add(t.skew) }

// fleet shuffles the targets.
func (t *trial) fleet(p *parent, children map[string]*child) delivery.FleetSnapshot {
	snapshot := t.Sim.fleet(p, children)
	targets := snapshot.Targets
	slices.SortFunc(targets, func(a, b rollout.Target) int { return strings.Compare(a.Name, b.Name) })
	t.dice.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	return snapshot
}

// list may show some children as they were a few versions ago, which the consistency
// store cannot notice.
func (t *trial) list(children map[string]*child) map[string]*child {
	if !take(&t.armed.staleLists) {
		return children
	}
	shown := map[string]*child{}
	var older []string
	for _, name := range namesOf(children) {
		shown[name] = children[name]
		versions := t.versions[shown[name].UID]
		if at := slices.Index(versions, shown[name]); at > 0 && t.dice.IntN(2) == 0 {
			shown[name] = versions[max(at-1-t.dice.IntN(12), 0)]
			older = append(older, name+"@"+shown[name].ResourceVersion)
		}
	}
	if len(older) > 0 {
		t.struck("stale snapshot", fmt.Sprint(older))
		// A cache that catches up causes an event.
		t.after(t.between(time.Second, longestLag), func() { t.queue.add(parentName) })
	}
	return shown
}

func (t *trial) target(obj *child) delivery.Snapshot {
	snapshot := t.Sim.target(obj)
	snapshot.RestoreToken, snapshot.Rewind, snapshot.Propagation.GitOps = t.restoreFlag, t.rewind, !t.direct
	if value := t.values[obj.Name]; value > 0 {
		own := snapshot.Objects[0].(*unstructured.Unstructured).DeepCopy()
		own.SetAnnotations(map[string]string{"value": strconv.Itoa(value)})
		snapshot.Objects[0] = own
	}
	if tokens := obj.Status.Recovery.Tokens; len(tokens) > 0 && !t.restoring {
		snapshot.Confirmation = tokens[len(tokens)-1] // As the owner would, once all is back.
	}
	return snapshot
}

func (t *trial) read(name string, refs []prune.Ref) ([]delivery.Read, bool) {
	c := t.clusters[name]
	reads, _ := t.Sim.read(name, refs)
	for i, read := range reads {
		if reads[i].Object = c.withTrouble(read.Ref, read.Object); c.down {
			reads[i] = delivery.Read{Ref: read.Ref, Err: errNoAnswer}
		}
	}
	if !c.down {
		t.checker.record(name).seenAt = t.checker.elapsed()
	}
	return reads, t.watched
}

func (t *trial) alerts(name string) assessment.Reading {
	switch c := t.clusters[name]; {
	case c.unmonitored:
		return assessment.Unreadable(errNoAnswer)
	case c.flaw() == alerting:
		return assessment.ScoreAlerts(assessment.Alerts{Items: []assessment.Alert{{Labels: map[string]string{"alertname": "HighErrorRate"}}}})
	}
	return t.Sim.alerts(name)
}

func (t *trial) metrics(name string, queries []assessment.Query) []assessment.Answer {
	t.checker.metricsRead(name, queries)
	answers := t.Sim.metrics(name, queries)
	c := t.clusters[name]
	for i := range answers {
		samples := answers[i].Series[0].Samples
		for j := 0; j < len(samples) && !c.regressesFrom.IsZero(); j++ {
			if at := samples[j].At; at.After(c.regressesFrom) && (c.regressesUntil.IsZero() || at.Before(c.regressesUntil)) {
				samples[j].Value *= 10
			}
		}
		if c.unmonitored {
			answers[i] = assessment.Answer{Query: queries[i], Err: errNoAnswer}
		}
	}
	return answers
}

// write makes each write to a member a call of its own, which may fail.
func (t *trial) write(obj *child, w delivery.Write) error {
	c, given := t.clusters[obj.Name], commit{obj.Spec.Revision, obj.Spec.Attempt}
	seen, do := memberWrite{child: obj, revision: given.revision, apply: w.Object}, func() { c.publish(given, w.Object) }
	switch {
	case w.Verb == delivery.VerbDelete:
		seen, do = memberWrite{child: obj, deleted: w.Ref}, func() {
			delete(c.objects, w.Ref)
			delete(c.added, w.Ref)
			c.notify()
		}
	case t.direct || w.Verb == delivery.VerbPatch || obj.Status.Assessment.Evidence == delay.Landed:
		do = func() { c.writeNow(given.revision, w) }
	case c.pending != nil && *c.pending == given && c.published[w.Ref] != nil:
		return nil
	}
	return t.call(nil, func() error {
		t.memberWritten(seen)
		do()
		return nil
	})
}

var errLost = apierrors.NewInternalError(errors.New("the connection was lost"))

// call makes a write of the controller's, or fails it. A crash or a lost answer
// may come before the write or after it.
func (t *trial) call(_ metav1.Object, write func() error) error {
	crash := take(&t.armed.crashIn) && t.armed.crashIn == 0
	if !crash && !take(&t.armed.failedWrites) {
		return write()
	}
	way := t.dice.IntN(5)
	if way == 0 || (crash && way < 3) {
		_ = write()
		t.checker.answerLost()
	}
	if crash {
		t.crash("crash", t.between(0, 20*time.Second))
		return errLost
	}
	t.struck("failed write", strconv.Itoa(way))
	if way < 2 {
		return errLost
	}
	return apierrors.NewTooManyRequests("slow down", 1)
}

func (t *trial) sleep(name string, wait time.Duration) {
	t.checker.reconciled()
	switch {
	case wait == 0 || t.controller == nil:
	case take(&t.armed.lostWakes):
		t.struck("lost wake", name)
		// Only an event or the informer's own resync makes up for it.
		wait += t.between(time.Minute, 10*time.Minute)
		t.after(wait, func() { t.queue.add(name) })
		return
	case take(&t.armed.lateWakes):
		t.struck("late wake", name)
		wait += t.between(time.Second, 2*time.Minute)
	}
	t.Sim.sleep(name, wait)
}
