// Package prune decides what may be deleted when it leaves the desired set. Most
// programs need these names:
//
//   - [New] makes an [Engine] from a [Policy].
//   - [Source] lists the desired objects, each as a [Ref].
//   - [Engine.Step] says what to read, and then what to delete.
//   - [LiveOf] describes an object that you have read.
//
// The state is an inventory of the objects that may have been applied. An object
// enters it before it is applied, and leaves only when it is seen to be gone or
// someone else's, so neither a crash nor a failed delete orphans anything. A
// reconcile steps to learn what to read, and steps the same stored state again
// with what it found:
//
//	d, err := engine.Step(obj.Status.Prune, snapshot)
//	for err == nil && len(d.Inspect)+len(d.List) > 0 {
//		for _, ref := range d.Inspect {
//			snapshot.Live = append(snapshot.Live, read(ctx, ref)) // See LiveOf.
//		}
//		for _, container := range d.List {
//			snapshot.Listings = append(snapshot.Listings, list(ctx, container))
//		}
//		d, err = engine.Step(obj.Status.Prune, snapshot)
//	}
//	if err != nil {
//		return ctrl.Result{}, err
//	}
//	if d.Changed || len(d.Delete) > 0 { // 1. Persist. After a conflict, do not act.
//		obj.Status.Prune = d.State
//		if err := c.Status().Update(ctx, obj); err != nil {
//			return ctrl.Result{}, err
//		}
//	}
//	if d.MayApply { /* 2. Act: apply the source's objects, if they need it. */ }
//	for _, deletion := range d.Delete { /* Delete it, with its preconditions. */ }
//	for _, ref := range d.Release { /* Remove your owner labels from it. */ }
//	return ctrl.Result{RequeueAfter: d.Next.After(clock.Now())}, nil // 3. Sleep.
//
// That takes at most three steps. Apply only if MayApply is set, even to heal, and give
// each object your owner labels: any labels that you choose to mark it as yours. Sleep
// until Next even if the progress is Done. The inventory holds names and no UIDs, so
// it survives a restore.
//
// The zero value of everything is safe: nothing is deleted until the source is
// complete, the permission is settle.PermitPrune, and the object was read and
// found to be ours.
//
// # Races
//
// Your state can be stale. Say v2 dropped a Namespace, and v3 put it back with
// something in it. A lagging cache, or a leader that has just been replaced, can still
// have your object as it was at v2, and a step from there deletes the Namespace. So
// write the status before any delete, with the resource version that you read, even if
// nothing changed. If your copy is stale, the API server refuses the write, and if it is
// current, nothing is stored. The listing of the Namespace is a second guard.
//
// An apply can land late. Say one times out, its object is then dropped and read as
// absent, and only then does the apply land. To catch that, an object that is gone stays
// in State.Gone and in Inspect for ApplyTimeout, and is pruned if it comes back. So send
// applies only in the reconcile whose decision had MayApply, and with a deadline below
// ApplyTimeout. If another tool applies for you, keep InFlight set until it has finished.
//
// A Namespace or a CustomResourceDefinition can gain an object. One that is created
// between your listing and your delete is lost, so do both in one reconcile.
package prune
