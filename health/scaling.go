package health

import (
	"encoding/json"
	"time"

	"github.com/settle/settle/internal/object"
)

// autoscalerConditions is where autoscaling/v1, which has no field for them,
// keeps its conditions.
const autoscalerConditions = "autoscaling.alpha.kubernetes.io/conditions"

// metricsGrace is how long an autoscaler may lack metrics before it is Degraded.
// New pods have none until they are ready and have been scraped.
const metricsGrace = 5 * time.Minute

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
	var working, waiting condition
	for item := range conditions.Items() {
		c, conditionType := condition{item}, item.Get("type").Str()
		switch noMetrics := lacksMetrics(conditionType, c.reason()); {
		case noMetrics && c.changedWithin(metricsGrace, now):
			waiting = c
		case noMetrics, cannotScale(conditionType, c.reason()):
			return s.fromCondition(c, Degraded)
		case (conditionType == "AbleToScale" || conditionType == "ScalingLimited") && c.isTrue() && !working.Exists():
			working = c
		}
	}
	if waiting.Exists() {
		return s.fromCondition(waiting, Progressing)
	}
	if working.Exists() {
		return s.fromCondition(working, Healthy)
	}
	return result(Progressing, "waiting for the autoscaler to be able to scale")
}

func cannotScale(conditionType, reason string) bool {
	switch reason {
	case "FailedGetScale", "FailedUpdateScale":
		return conditionType == "AbleToScale"
	case "InvalidSelector":
		return conditionType == "ScalingActive"
	default:
		return false
	}
}

func lacksMetrics(conditionType, reason string) bool {
	switch reason {
	case "FailedGetResourceMetric", "FailedGetObjectMetric", "FailedGetPodsMetric", "FailedGetExternalMetric",
		"FailedComputeMetricsReplicas":
		return conditionType == "ScalingActive"
	default:
		return false
	}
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
