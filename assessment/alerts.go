package assessment

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// Alerts is the input of [ScoreAlerts].
type Alerts struct {
	// Items are the alerts that have not resolved. Include those that are
	// silenced, inhibited, unprocessed or pending: their cause is still there.
	Items []Alert
	// Match holds the labels that an alert must have to count, usually alertname
	// and namespace, or node for a Node. If it is empty, every alert counts.
	Match map[string]string
	// LivePods names the target's current pods. If there are any, an alert whose
	// pod label names another is left over from a pod that has gone, and is dropped.
	// Set it only for alerts about single pods: on others, that label may name
	// the exporter.
	LivePods []string
}

// Alert is one unresolved alert.
type Alert struct {
	Labels map[string]string
	// Silenced says that nobody is notified of the alert. It counts all the same.
	Silenced bool
	// Pending says that the alert's condition holds, but not yet for as long as its
	// rule asks. It may clear without ever firing.
	Pending bool
}

// ScoreAlerts is Bad, with a score of 0, if an alert that counts is firing. It is
// Unsettled, with 0.5, if all that count are pending, and Good, with 1, if none
// counts. The engine gives a firing alert time to clear.
//
// A list is also empty when nothing was there to raise an alert. If the server has
// no alerting rules, supply a reading of [NoData] instead, and if it has not
// evaluated them, [Unreadable].
func ScoreAlerts(alerts Alerts) Reading {
	live := sets.New(alerts.LivePods...)
	var firing, pending []Alert
	for _, alert := range alerts.Items {
		switch pod := alert.Labels["pod"]; {
		case pod != "" && len(live) > 0 && !live.Has(pod), !alert.matches(alerts.Match):
		case alert.Pending:
			pending = append(pending, alert)
		default:
			firing = append(firing, alert)
		}
	}
	switch {
	case len(firing) > 0:
		return Reading{Bad, 0, describeAlerts(firing, "firing")}
	case len(pending) > 0:
		return Reading{Unsettled, maxScore / 2, describeAlerts(pending, "pending")}
	}
	return Reading{Good, maxScore, "none firing"}
}

func describeAlerts(alerts []Alert, state string) string {
	names, silenced := sets.New[string](), 0
	for _, alert := range alerts {
		if alert.Silenced {
			silenced++
		}
		names.Insert(alert.Labels["alertname"])
	}
	message := strconv.Itoa(len(alerts)) + " " + state
	if silenced > 0 {
		message += ", " + strconv.Itoa(silenced) + " silenced"
	}
	if names.Delete(""); len(names) > 0 {
		message += " (" + text.List(sets.List(names), len(names)) + ")"
	}
	return message
}

func (a Alert) matches(labels map[string]string) bool {
	for name, value := range labels {
		if a.Labels[name] != value {
			return false
		}
	}
	return true
}

// AlertHealth says what a reading of alerts means for a target after its verdict, as
// in a soak. It is Degraded if the reading would count against a change, and Healthy
// if it would let one pass. Otherwise it is Unknown, as for an alert that is pending.
func (p Policy) AlertHealth(alerts Reading) health.Report {
	report := health.Report{Status: health.Unknown, Message: text.Message("alerts: " + alerts.Message)}
	switch noData := p.noAlertData(); {
	case alerts.Finding == Good, alerts.Finding == NoData && noData == NoDataIgnore:
		return health.Report{Status: health.Healthy}
	case alerts.Finding == Bad, alerts.Finding == NoData && noData == NoDataFail:
		report.Status = health.Degraded
	}
	return report
}
