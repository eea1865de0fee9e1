// Package fleet simulates a hub cluster, its member clusters and a controller that
// rolls releases out over them. It is single-threaded, runs on a simulated clock,
// and gives the same history for the same seed.
//
// The controller is package delivery/loop, as in the adapter. process.go and io.go give
// it caches and calls, and the rest is the world that it runs in. The demo plays that world once
// with no faults. The soak, which is all in the test files, wraps the world to inject
// faults, and has an independent checker watch every write.
package fleet
