// Package rollout decides which targets of a fleet get a revision next.
//
// You need five names. A [Policy] caps how many targets are in flight, divides the
// fleet into stages, and says when they may start and how many may fail. [New] makes
// an [Engine] of it, whose Step takes the stored [State] and a [Snapshot] of the
// fleet, and returns what to do. [Engine.Forecast] plays a run through beforehand.
//
// # The loop
//
// A parent object stores the [State]. Each target stores the revision and attempt
// that it was given, and reports its health together with the revision and
// attempt that the health is about. On any change to either, and at each wake:
//
//	engine, err := rollout.New(parent.Spec.Rollout, clock)
//	d, err := engine.Step(parent.Status.Rollout, rollout.Snapshot{
//		Owner: parent.UID, Revision: wanted, Targets: targets,
//	})
//	if d.Changed || len(d.Apply) > 0 {
//		// 1. Store d.State, on condition that the parent is as you read it.
//		// If that fails, stop here.
//	}
//	for _, a := range d.Apply {
//		// 2. Write a.Revision and a.Attempt to a.Target, on condition that the
//		// target is as the snapshot showed it. A conflict is harmless.
//	}
//	// 3. Delete the content of revisions that d.Keep does not list.
//	// 4. Sleep until d.Next.
//
// Storing the state before every apply proves that your cache of the parent was current.
// After an error, do none of the four: the decision holds the old state, and its Keep
// is empty. Neither heal nor prune a target while [State.InFlight] is true of it.
package rollout
