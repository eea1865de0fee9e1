package loop

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/health"
)

const (
	// mostRounds bounds the times that one reconcile steps and writes, so that others get their turn.
	mostRounds = 16
	// soon is when to look again for what no event will tell.
	soon = 2 * time.Second
)

// Target is one reconcile of an owner.
type Target struct {
	Engine *delivery.Engine
	Clock  settle.Clock
	// State is the stored one. Snapshot needs no reads, results or Watched.
	State    delivery.State
	Snapshot delivery.Snapshot

	Owner   Owner
	Cluster Cluster
	// Monitoring may be nil if nothing asks for alerts or metrics.
	Monitoring Monitoring
	// Checks, if set, add to the health of the objects.
	Checks *health.Suite
	// Failed, if set, remembers the reports of the owner's checks that did not pass.
	Failed Reports
	// Tally, if set, is filled in.
	Tally *Tally
}

// Deliver steps, stores and writes until nothing more can be done now. It returns when to
// reconcile again. An error is that of the owner or the context, or an [InvalidError].
func Deliver(ctx context.Context, target Target) (settle.Next, error) {
	if target.Snapshot.Deleting && !target.Snapshot.HasFinalizer {
		return settle.Never(), nil
	}
	r := newRun(target)
	defer r.announce()

	var stored *settle.Progress
	for round := 1; ; round++ {
		d, err := r.decide(ctx)
		if err != nil {
			return settle.Never(), err
		}
		if err := r.store(ctx, d, stored == nil || d.Progress != *stored); err != nil {
			return settle.Never(), err
		}
		if d.State.Cause != r.State.Cause && d.State.Cause != "" {
			r.Owner.Announce(EventUnhealthy, d.State.Cause)
		}
		r.State, stored = d.State, &d.Progress
		r.note(d)

		idle := len(d.Apply)+len(d.Patch)+len(d.Delete) == 0
		switch {
		case idle && (round == 1 || r.Snapshot.Watched || r.Snapshot.Deleting && !d.Finalizer):
			return d.Next, nil
		case idle || round == mostRounds:
			return settle.Earliest(d.Next, settle.At(r.Clock.Now().Add(soon))), nil
		}
		if err := r.Owner.Confirm(ctx); err != nil {
			return settle.Never(), err
		}
		r.act(ctx, d)
	}
}

// Preview returns what Deliver would do with the target's objects. It makes reads and dry
// runs, and needs neither an Owner nor Monitoring.
func Preview(ctx context.Context, target Target) (delivery.Preview, error) {
	r := newRun(target)
	r.Snapshot.Assignment = nil
	for ctx.Err() == nil {
		preview, err := r.Engine.Preview(r.State, r.Snapshot)
		if err != nil || !preview.Needs.Any() {
			return preview, err
		}
		r.read(ctx, preview.Needs)
	}
	return delivery.Preview{}, ctx.Err()
}

func newRun(target Target) *run {
	r := &run{Target: target}
	r.State.Adopt(r.Snapshot.Owner)
	r.Snapshot.HasDryRuns, r.Snapshot.HasLists, r.Snapshot.HasSchemas, r.Snapshot.Watched = true, true, true, true
	r.Snapshot.HasChecks = len(r.Checks.Checks()) > 0
	r.Snapshot.Reads.Schemas, r.Snapshot.Reads.Lists = map[schema.GroupVersionKind]health.Reporting{}, map[delivery.List]delivery.Listed{}
	return r
}

// store writes a decision to the owner, if it has news, and sets the finalizer.
func (r *run) store(ctx context.Context, d delivery.Decision, news bool) (err error) {
	s := &r.Snapshot
	if d.Finalizer && (!s.HasFinalizer || !s.HasOrphanTrace && !s.Deleting) {
		err = r.Owner.SetFinalizer(ctx, s.Finalizer(), true)
	}
	// A delete needs the write even if nothing has changed: a stale owner then meets a conflict.
	if err == nil && (news || d.Changed || len(d.Delete) > 0) {
		err = r.Owner.Store(ctx, d, len(d.Delete) > 0)
	}
	if err == nil && !d.Finalizer && s.HasFinalizer {
		r.tell(EventKept, "left in place, as kept, in use or holding data: ", d.Kept)
		err = r.Owner.SetFinalizer(ctx, s.Finalizer(), false)
	}
	s.HasFinalizer, s.HasOrphanTrace = d.Finalizer, d.Finalizer
	return err
}

// run is one call of Deliver. Its snapshot gathers the reads and the results.
type run struct {
	Target
	news
	// hasRead is set after the first reads, which are those of the desired objects.
	hasRead bool
}

// decide steps the stored state until the engine needs no more reads.
func (r *run) decide(ctx context.Context) (delivery.Decision, error) {
	for {
		// What failed because the reconcile was ended says nothing of the cluster.
		if err := ctx.Err(); err != nil {
			return delivery.Decision{}, err
		}
		d, err := r.Engine.Step(r.State, r.Snapshot)
		if err != nil {
			return d, InvalidError{err}
		}
		if !d.Needs.Any() {
			return d, nil
		}
		r.read(ctx, d.Needs)
	}
}

func (r *run) read(ctx context.Context, needs delivery.Needs) {
	reads := &r.Snapshot.Reads
	if len(needs.Objects) > 0 {
		objects, watched := r.Cluster.Read(ctx, needs.Objects)
		// A watch on a cluster that has fallen silent goes on showing it healthy for a while.
		if !r.hasRead && watched && r.State.OwesReport(r.Snapshot.Assignment) {
			if err := r.Cluster.Ping(ctx); err != nil {
				for i := range objects {
					objects[i] = delivery.Read{Ref: objects[i].Ref, Err: err}
				}
			}
		}
		reads.Objects = append(reads.Objects, objects...)
		r.Snapshot.Watched, r.hasRead = r.Snapshot.Watched && (watched || r.hasRead), true
	}
	for _, container := range needs.Contents {
		reads.Contents = append(reads.Contents, r.Cluster.Contents(ctx, container))
	}
	if len(needs.DryRuns) > 0 {
		for i, answer := range r.Cluster.Write(ctx, needs.DryRuns) {
			reads.DryRuns = append(reads.DryRuns, delivery.Result{Ref: answer.Ref, Verb: needs.DryRuns[i].Verb, Err: answer.Err, Object: answer.Object})
		}
	}
	for _, kind := range needs.Schemas {
		reads.Schemas[kind] = r.Cluster.Reporting(ctx, kind)
	}
	for _, list := range needs.Lists {
		listed := r.Cluster.List(ctx, list)
		list.Since = time.Time{}
		reads.Lists[list] = listed
	}
	if needs.Checks {
		reads.Checks = r.check(ctx, needs)
	}
	if needs.Alerts {
		reads.Alerts = r.Monitoring.Alerts(ctx)
	}
	if len(needs.Metrics) > 0 {
		reads.Metrics = r.Monitoring.Metrics(ctx, needs.Metrics)
	}
}
