package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/settle/settle/assessment"
)

// Alerts scores the alerts that have all the labels in match, the server's external labels
// included. A firing one is Bad, and a pending one Unsettled.
//
// No alert is good news only if something could have raised one. So the reading is NoData
// if the server has no alerting rules, or is a Thanos that has only those of other targets. It
// is Unknown if the list of rules is partial, if a rule that could raise such an alert fails or
// has not been evaluated lately, or if no rule has the alertname and the severity in match.
func (p *Prometheus) Alerts(ctx context.Context, match map[string]string) assessment.Reading {
	body, header, err := p.get(ctx, "rules", url.Values{"type": {"alert"}})
	if failure := (prometheusError{}); errors.As(err, &failure) && failure.code == http.StatusNotFound && p.answersQueries(ctx) {
		return noRules
	}
	if err != nil {
		return assessment.Unreadable(err)
	}
	rules, warnings, ok := parseRules(body)
	if !ok {
		return assessment.Unreadable(errors.New("the answer is not Prometheus's list of rules"))
	}
	// The server's own clock dates its evaluations. Without it, none counts as old.
	now, _ := http.ParseTime(header.Get("Date"))

	var doubt error
	if len(warnings) > 0 {
		doubt = errors.New("the list of alerts may be partial: " + strings.Join(warnings, "; "))
	}
	var active []assessment.Alert
	for _, rule := range rules {
		switch err := rule.check(now); {
		case err == nil:
			active = append(active, rule.active()...)
		case !contradicts(rule.fixedLabels(), match):
			doubt = cmp.Or(doubt, err)
		}
	}
	if slices.ContainsFunc(active, func(alert assessment.Alert) bool { return mayMatchByExternalLabels(alert, match) }) {
		external, err := p.externalLabels(ctx)
		doubt = cmp.Or(doubt, err)
		for _, alert := range active {
			inherit(alert.Labels, external)
		}
	}

	reading := assessment.ScoreAlerts(assessment.Alerts{Match: match, Items: active})
	mayRaise := func(wanted map[string]string) bool {
		return slices.ContainsFunc(rules, func(rule alertingRule) bool { return !contradicts(rule.fixedLabels(), wanted) })
	}
	ofRules, ofTarget := map[string]string{}, map[string]string{}
	for name, value := range match {
		if name == "alertname" || name == "severity" {
			ofRules[name] = value
		} else {
			ofTarget[name] = value
		}
	}
	isThanos, missing := p.checkSources(ctx, match)
	switch doubt = cmp.Or(doubt, missing); {
	case reading.Finding == assessment.Bad:
	case doubt != nil:
		return assessment.Unreadable(doubt)
	case len(rules) == 0:
		return noRules
	case reading.Finding != assessment.Good:
	case isThanos && !mayRaise(ofTarget):
		// It gathers the rules of many servers, and the target's own may not be among them.
		return assessment.Reading{Finding: assessment.NoData, Message: "Thanos has only alerting rules whose labels are those of other targets"}
	case len(ofRules) > 0 && !mayRaise(match):
		return assessment.Unreadable(fmt.Errorf("no alerting rule raises an alert with %s for this target; correct that in Match", labels.Set(ofRules)))
	}
	return reading
}

var noRules = assessment.Reading{Finding: assessment.NoData, Message: "the server has no alerting rules; add some, or judge by metric rules"}

// answersQueries tells a server that has no endpoint for rules from a wrong address.
func (p *Prometheus) answersQueries(ctx context.Context) bool {
	var answer struct{ Status string }
	body, _, err := p.get(ctx, "query", url.Values{"query": {"1"}})
	return err == nil && json.Unmarshal(body, &answer) == nil && answer.Status == "success"
}

// alertingRule is an entry of /api/v1/rules. Unlike /api/v1/alerts, that tells a rule
// that found nothing from one that did not look.
type alertingRule struct {
	Type, Name        string
	Labels            map[string]string
	Health, LastError string
	// LastEvaluation is nil if the server does not report it.
	LastEvaluation *time.Time
	Alerts         []struct {
		Labels map[string]string
		State  string
	}
	// round is the time from one evaluation of the rule's group to the next.
	round time.Duration
}

// parseRules returns the alerting rules, and the warnings that came with them. A list
// that is null is empty, but an answer without one is not a list of rules.
func parseRules(body []byte) (rules []alertingRule, warnings []string, ok bool) {
	var answer struct {
		Status   string
		Warnings []string
		Data     struct{ Groups json.RawMessage }
	}
	var groups []struct {
		Interval, EvaluationTime float64
		Rules                    []alertingRule
	}
	if json.Unmarshal(body, &answer) != nil || answer.Status != "success" || json.Unmarshal(answer.Data.Groups, &groups) != nil {
		return nil, nil, false
	}
	for _, group := range groups {
		for _, rule := range group.Rules {
			if rule.Type != "recording" {
				rule.round = time.Duration(max(group.Interval, group.EvaluationTime) * float64(time.Second))
				rules = append(rules, rule)
			}
		}
	}
	return rules, answer.Warnings, true
}

// check returns an error unless the rule's alerts are current. A rule that fails keeps
// those of its last success.
func (r alertingRule) check(now time.Time) error {
	// A rule may miss a round, and an evaluation may run until its query times out.
	const grace = 5 * time.Minute
	switch last := r.LastEvaluation; {
	case r.Health == "err":
		return fmt.Errorf("the alerting rule %s fails: %s", r.Name, r.LastError)
	case r.Health != "ok", last != nil && last.IsZero(): // vmalert calls a new rule ok.
		return fmt.Errorf("the alerting rule %s has not been evaluated yet", r.Name)
	case last != nil && now.Sub(*last) > 2*r.round+grace:
		return fmt.Errorf("the alerting rule %s has not been evaluated since %s", r.Name, last.UTC().Format(time.RFC3339))
	}
	return nil
}

// fixedLabels returns the labels that all of the rule's alerts have.
func (r alertingRule) fixedLabels() map[string]string {
	fixed := map[string]string{"alertname": r.Name}
	for name, value := range r.Labels {
		if !strings.Contains(value, "{{") {
			fixed[name] = value
		}
	}
	return fixed
}

// active returns the rule's pending and firing alerts. Thanos puts the external labels
// on the rule, and not on its alerts.
func (r alertingRule) active() (alerts []assessment.Alert) {
	for _, alert := range r.Alerts {
		if alert.State != "inactive" {
			labels := map[string]string{}
			maps.Copy(labels, alert.Labels)
			inherit(labels, r.fixedLabels())
			alerts = append(alerts, assessment.Alert{Labels: labels, Pending: alert.State == "pending"})
		}
	}
	return alerts
}

// inherit gives an alert the labels that it lacks, as Prometheus does for Alertmanager.
func inherit(alert, labels map[string]string) {
	if isHeartbeat(alert) {
		return
	}
	for name, value := range labels {
		if alert[name] == "" {
			alert[name] = value
		}
	}
}

// isHeartbeat recognises an alert such as kube-prometheus's Watchdog, which always fires.
// With its server's labels, it would fail every change that is matched by them.
func isHeartbeat(alert map[string]string) bool { return alert["severity"] == "none" }

// contradicts reports whether a label in match is set to something else.
func contradicts(labels, match map[string]string) bool {
	for name, value := range match {
		if own := labels[name]; own != "" && own != value {
			return true
		}
	}
	return false
}

// mayMatchByExternalLabels reports whether an alert fails to match only for labels that it lacks.
func mayMatchByExternalLabels(alert assessment.Alert, match map[string]string) bool {
	for name := range match {
		if alert.Labels[name] == "" {
			return !contradicts(alert.Labels, match) && !isHeartbeat(alert.Labels)
		}
	}
	return false
}
