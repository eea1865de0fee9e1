// Package worst merges reports of health in the way that a delivery needs.
package worst

import (
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/text"
)

// Of merges reports. What is seen to be wrong comes before what cannot be seen, so that
// an Unknown object, or a check that cannot run, never hides a failure.
func Of(reports ...health.Report) health.Report {
	var known []health.Report
	for _, report := range reports {
		if report.Status != health.Unknown {
			known = append(known, report)
			continue
		}
		for _, o := range report.Objects {
			if o.Status != health.Unknown && o.Status != health.Healthy {
				known = append(known, health.Report{Status: o.Status, Message: messageOf(o)})
			}
		}
	}
	if wrong := health.Merge(known...); wrong.Status != health.Healthy {
		return wrong
	}
	return health.Merge(reports...)
}

func messageOf(o health.ObjectResult) string {
	message := prune.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.String() + ": " + o.Message
	if o.Check != "" {
		message = "check " + o.Check + ": " + message
	}
	return text.Message(message)
}
