package adapter

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/health"
)

// monitoring is a Prometheus as one target sees it. It implements loop.Monitoring.
type monitoring struct {
	server *Prometheus
	match  map[string]string
}

func (m monitoring) hasAlerts() bool { return m.server != nil && len(m.match) > 0 }

func (m monitoring) Alerts(ctx context.Context) assessment.Reading {
	return m.server.Alerts(ctx, m.match)
}

func (m monitoring) Metrics(ctx context.Context, queries []assessment.Query) []assessment.Answer {
	return m.server.Metrics(ctx, queries, m.match)
}

func (m monitoring) Value(ctx context.Context, query string) (float64, error) {
	return m.server.value(ctx, query, m.match)
}

// validate refuses queries that nothing would answer, and a server that nothing would ask.
func (m monitoring) validate(policy assessment.Policy, path *field.Path, checks *health.Suite) *field.Error {
	asked := len(policy.Metrics) > 0
	if asked && m.server == nil {
		return field.Forbidden(path.Child("metrics"), "the controller has no Prometheus to ask; give it one, or remove the rules")
	}
	for i, check := range checks.Checks() {
		query, at := check.Query(), field.NewPath("checks").Index(i)
		switch source := query.MetricSource; {
		case len(query.MetricQueries) == 0:
			continue
		case m.server == nil:
			return field.Forbidden(at.Child("metricQueries"), "the controller has no Prometheus to ask; give it one, or remove the queries")
		case source != nil && strings.TrimSuffix(source.URL, "/") != strings.TrimSuffix(m.server.URL, "/"):
			// Whoever writes a check must not choose where the controller sends requests.
			return field.Forbidden(at.Child("metricSource", "url"), "the controller asks only its own Prometheus; remove metricSource to have the queries sent there")
		}
		asked = true
	}
	if m.server != nil && !asked && !m.hasAlerts() {
		return field.Required(path.Child("metrics"),
			"the controller has a Prometheus that nothing would ask; add a metric rule, set Delivery.Match so that alerts count, or remove Delivery.Prometheus")
	}
	return nil
}
