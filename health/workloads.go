package health

import (
	"fmt"
	"time"
)

// unseenSpec says what is awaited if a workload's controller has not yet seen its
// spec, and otherwise returns "". These controllers always set observedGeneration,
// so if it is absent, they have not.
func (s *subject) unseenSpec() string {
	generation, observed := s.number(s.metadata, "generation"), s.count("observedGeneration")
	switch {
	case observed >= generation:
		return ""
	case observed == 0:
		return awaitReport
	default:
		return awaitGeneration(generation, observed)
	}
}

const awaitReport = "waiting for the controller's first report"

// replicas reads spec.replicas. An API server always sets that field, but an object
// from a file may lack it. It is then 0, and reported is false until the status
// shows that a controller has run.
func (s *subject) replicas() (want int64, reported bool) {
	want = s.number(s.spec, "replicas")
	return want, want > 0 || s.spec.Get("replicas").Exists() || s.count("observedGeneration") > 0 || s.count("replicas") > 0
}

func (s *subject) deployment(changedAt time.Time) Result {
	if s.spec.Get("paused").Bool() {
		return Result{Status: Suspended, Message: "the rollout is paused"}
	}
	if awaited := s.unseenSpec(); awaited != "" {
		return result(Progressing, awaited)
	}
	for item := range s.conditions().Items() {
		if c := (condition{item}); c.reason() == "ProgressDeadlineExceeded" && c.Get("type").Str() == "Progressing" {
			// The change may be the cure, as a ConfigMap that its pods lacked is.
			if at, known := c.Get("lastUpdateTime").Time(); known && at.Before(changedAt) {
				return s.fromCondition(c, Progressing)
			}
			return s.fromCondition(c, Degraded)
		}
	}
	want, reported := s.replicas()
	all, updated, available := s.count("replicas"), s.count("updatedReplicas"), s.count("availableReplicas")
	switch {
	case !reported:
		return result(Progressing, awaitReport)
	case updated < want:
		return countResult(Progressing, updated, want, "replicas updated")
	case all > updated:
		return countResult(Progressing, all-updated, all, "replicas are old and have yet to stop")
	case available < updated:
		return countResult(Progressing, available, updated, "replicas available")
	default:
		return Result{Status: Healthy, Message: allAvailable}
	}
}

const allAvailable = "all replicas are available"

func (s *subject) statefulSet() Result {
	if awaited := s.unseenSpec(); awaited != "" {
		return result(Progressing, awaited)
	}
	if s.count("observedGeneration") == 0 {
		return result(Progressing, awaitReport)
	}
	want, _ := s.replicas()
	if ready := s.count("readyReplicas"); ready < want {
		return countResult(Progressing, ready, want, "replicas ready")
	}
	strategy := s.spec.Get("updateStrategy")
	current, next := s.status.Get("currentRevision").Str(), s.status.Get("updateRevision").Str()
	switch rolling := strategy.Get("rollingUpdate"); {
	case strategy.Get("type").Str() == "OnDelete":
		// Its revisions differ until someone deletes the pods.
	case rolling.Exists():
		// Pods below the partition keep the old revision.
		updated, due := s.count("updatedReplicas"), want-s.number(rolling, "partition")
		if rolling.Get("partition").Exists() && updated < due {
			return countResult(Progressing, updated, due, "replicas updated")
		}
	case current != next:
		return result(Progressing, fmt.Sprintf("%d of %d replicas updated to revision %s", s.count("updatedReplicas"), want, next))
	}
	return Result{Status: Healthy, Message: "all replicas are ready"}
}

func (s *subject) daemonSet() Result {
	if awaited := s.unseenSpec(); awaited != "" {
		return result(Progressing, awaited)
	}
	want, updated, available := s.count("desiredNumberScheduled"), s.count("updatedNumberScheduled"), s.count("numberAvailable")
	switch {
	case want == 0 && s.count("observedGeneration") == 0:
		return result(Progressing, awaitReport)
	case s.spec.Get("updateStrategy", "type").Str() == "OnDelete":
		// Pods are replaced only when someone deletes them, so there is nothing to wait for.
		return Result{Status: Healthy, Message: "pods are updated only when they are deleted"}
	case updated < want:
		return countResult(Progressing, updated, want, "pods updated")
	case available < want:
		return countResult(Progressing, available, want, "pods available")
	default:
		return Result{Status: Healthy, Message: "all pods are available"}
	}
}

func (s *subject) replicaSet() Result {
	if awaited := s.unseenSpec(); awaited != "" {
		return result(Progressing, awaited)
	}
	if c := s.condition("ReplicaFailure"); c.isTrue() {
		return s.fromCondition(c, Degraded)
	}
	want, reported := s.replicas()
	switch available := s.count("availableReplicas"); {
	case !reported:
		return result(Progressing, awaitReport)
	case available < want:
		return countResult(Progressing, available, want, "replicas available")
	default:
		return Result{Status: Healthy, Message: allAvailable}
	}
}
