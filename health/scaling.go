package health

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/settle/settle/internal/object"
)

// autoscalerConditions is where autoscaling/v1, which has no field for them,
// keeps its conditions.
const autoscalerConditions = "autoscaling.alpha.kubernetes.io/conditions"

// metricsGrace is how long an autoscaler may lack metrics before it is Degraded.
// New pods have none until they are ready and have been scraped.
const metricsGrace = 5 * time.Minute

// metricFailures are the reasons with which an autoscaler says that it lacks metrics.
var metricFailures = []string{
	"FailedGetResourceMetric", "FailedGetObjectMetric", "FailedGetPodsMetric", "FailedGetExternalMetric", "FailedComputeMetricsReplicas",
}

func (s *subject) autoscaler(now time.Time) Result {
	if awaited := s.staleMessage(s.status); awaited != "" {
		return result(Progressing, awaited)
	}
	conditions := s.conditions()
	if encoded := s.annotation(autoscalerConditions); encoded != "" && conditions.Len() == 0 {
		var list []any
		if err := json.Unmarshal([]byte(encoded), &list); err != nil {
			return result(Unknown, "annotation "+autoscalerConditions+" is not a JSON list: "+err.Error())
		}
		conditions = object.View(list)
	}
	var working, waiting Result
	for item := range conditions.Items() {
		c, name := condition{item}, item.Get("type").Str()
		switch noMetrics := name == "ScalingActive" && slices.Contains(metricFailures, c.reason()); {
		case noMetrics && c.changedWithin(metricsGrace, now):
			waiting = s.fromCondition(c, Progressing)
		case noMetrics, name == "ScalingActive" && c.reason() == "InvalidSelector",
			name == "AbleToScale" && (c.reason() == "FailedGetScale" || c.reason() == "FailedUpdateScale"):
			return s.fromCondition(c, Degraded)
		case (name == "AbleToScale" || name == "ScalingLimited") && c.isTrue():
			working = cmp.Or(working, s.fromCondition(c, Healthy))
		}
	}
	return cmp.Or(waiting, working, result(Progressing, "waiting for the autoscaler to be able to scale"))
}

func (s *subject) disruptionBudget() Result {
	if awaited := s.staleMessage(s.status); awaited != "" {
		return result(Progressing, awaited)
	}
	conditions := s.conditions()
	if conditions.Len() == 0 {
		return result(Progressing, awaitReport)
	}
	for item := range conditions.Items() {
		// A budget that allows no disruption at present is doing its job.
		if c := (condition{item}); c.isFalse() && c.reason() != "InsufficientPods" {
			return s.fromCondition(c, Degraded)
		}
	}
	return s.fromCondition(condition{conditions.Index(0)}, Healthy)
}
