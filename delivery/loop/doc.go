// Package loop runs one reconcile of package delivery: it reads, steps, stores and acts.
//
// It does no I/O of its own. The module adapter gives it a real cluster, and the demo a
// simulated one, so both run the same loop. To use another client, implement [Cluster] and
// [Owner], and end each reconcile with [Deliver]. A parent implements [Parent], and calls [RollOut].
package loop
