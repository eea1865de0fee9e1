// Package adapter joins settle to controller-runtime and Prometheus. It does the
// reading and writing, and leaves the decisions to settle's engines.
//
// Make a [Controller] for each of your controllers. It is a client that reads its own
// writes, once the reconciler is wrapped:
//
//	c := adapter.New(mgr, "tenant", adapter.Options{})
//	r := &TenantReconciler{Client: c}
//	err := ctrl.NewControllerManagedBy(mgr).For(&Tenant{}).Complete(c.Guard(r))
//
// A reconcile can then end with one of these calls:
//
//   - [Controller.Deliver] keeps a set of objects in a [Cluster].
//   - [Controller.Assess] only finds out whether someone else's change worked.
//   - [RollOut] hands a revision to children, each of which delivers it.
//   - [Controller.Resync] checks and heals something of your own on a timer.
//   - [Controller.Persist] stores the status after engines that you stepped yourself.
//
// [Controller.Preview] says what a delivery would do, and [Prometheus] gives one its alerts and
// metrics. [Members] holds the clusters of a fleet, and [Run] keeps a manager running through restores.
//
// The repository's docs/tutorial.md builds an operator on this package from nothing.
package adapter
