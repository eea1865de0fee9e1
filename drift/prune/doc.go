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
// The write before a delete is needed even if nothing changed: it fails if the
// state came from a stale cache, and so stops deletes that a newer state forbids.
//
// The zero value of everything is safe: nothing is deleted until the source is
// complete, the permission is settle.PermitPrune, and the object was read and
// found to be ours.
package prune
