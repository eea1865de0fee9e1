// Package delivery answers one question: what does this target need now?
//
// A target is a set of objects in one cluster. The engine applies them, waits
// until they work, watches their health, heals drift and prunes what has been
// dropped. It is built from the other engines, and steps them in the right order.
//
// With controller-runtime, use the module adapter. You then need only [Policy], [State] for
// your status, and perhaps marks such as [AsHook] and [InPhase]. For another client, package
// delivery/loop runs the loop below.
//
//	engine, err := delivery.New(obj.Spec.Delivery, clock)
//	snapshot := delivery.SnapshotOf(obj, schema.GroupKind{Group: "example.com", Kind: "Tenant"})
//	snapshot.Objects, snapshot.StartedAt = objects, startedAt
//
//	d, err := engine.Step(obj.Status.Delivery, snapshot)
//	for err == nil && d.Needs.Any() {
//		read(ctx, d.Needs, &snapshot.Reads)
//		d, err = engine.Step(obj.Status.Delivery, snapshot)
//	}
//	// 1. Store d.State if d.Changed or d.Delete is not empty. After a conflict, stop.
//	// 2. Carry out d.Apply, d.Patch and d.Delete, and step again with their Results.
//	// 3. Sleep until d.Next.
//
// # Under a rollout
//
// In a fleet, a parent object has one child object for each target. The parent
// steps a [Fleet], which gives each child an [Assignment]: the revision that it
// is to run. The child passes that in its snapshot, and its state is its report.
package delivery
