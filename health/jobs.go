package health

import (
	"fmt"
	"time"
)

func (s *subject) job() Result {
	if c := s.condition("Failed"); c.isTrue() {
		return s.fromCondition(c, Degraded)
	}
	if c := s.condition("Suspended"); c.isTrue() {
		return s.fromCondition(c, Suspended)
	}
	if c := s.condition("Complete"); c.isTrue() {
		return s.fromCondition(c, Healthy)
	}
	return result(Progressing, fmt.Sprintf("waiting for the job to complete: %d active, %d succeeded, %d failed",
		s.count("active"), s.count("succeeded"), s.count("failed")))
}

func (s *subject) cronJob(changedAt time.Time) Result {
	scheduled, everScheduled := s.status.Get("lastScheduleTime").Time()
	succeeded, everSucceeded := s.status.Get("lastSuccessfulTime").Time()
	switch {
	case s.spec.Get("suspend").Bool():
		// Many are installed suspended and run by hand; they must not hold up a rollout.
		return result(Healthy, "the schedule is suspended")
	case !s.status.Exists():
		return result(Progressing, awaitReport)
	case s.status.Get("active").Len() > 0:
		return result(Healthy, "a job is running")
	case everScheduled && scheduled.Before(changedAt):
		return result(Healthy, "no job has been scheduled since the change")
	case everSucceeded && succeeded.Before(scheduled):
		return result(Degraded, "the last scheduled job did not succeed")
	case everSucceeded:
		return result(Healthy, "the last job succeeded")
	case everScheduled:
		return result(Degraded, "a job was scheduled, and none has ever succeeded")
	default:
		return result(Healthy, "no job has been scheduled yet")
	}
}

func (s *subject) workflow() Result {
	return s.phase(map[string]Status{
		"": Progressing, "Pending": Progressing, "Running": Progressing,
		"Succeeded": Healthy, "Failed": Degraded, "Error": Degraded,
	})
}
