package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/settle/settle/assessment"
)

// largestAnswer bounds what is read of one answer.
const largestAnswer = 64 << 20

// Prometheus is a server with Prometheus's HTTP API. Take its address from whoever runs
// the operator, and never from a resource that others can write.
type Prometheus struct {
	// URL is the server's base address, such as http://prometheus.monitoring:9090.
	URL string
	// Client adds credentials or certificates. Nil means http.DefaultClient.
	Client *http.Client
}

// Alerts scores the pending and firing alerts that have all the labels in match.
func (p *Prometheus) Alerts(ctx context.Context, match map[string]string) assessment.Reading {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := p.get(ctx, "alerts", nil)
	if err != nil {
		return assessment.Unreadable(err)
	}
	active, ok := parseAlerts(body)
	if !ok {
		return assessment.Unreadable(errors.New("the answer is not Prometheus's list of alerts"))
	}
	return assessment.ScoreAlerts(assessment.Alerts{Match: match, Items: active})
}

// parseAlerts returns the alerts that are not inactive. A list that is null is empty, but
// an answer without one must not pass for good news.
func parseAlerts(body []byte) (active []assessment.Alert, ok bool) {
	var answer struct {
		Status string
		Data   struct{ Alerts json.RawMessage }
	}
	var alerts []struct {
		Labels map[string]string
		State  string
	}
	if json.Unmarshal(body, &answer) != nil || answer.Status != "success" || json.Unmarshal(answer.Data.Alerts, &alerts) != nil {
		return nil, false
	}
	for _, alert := range alerts {
		if alert.State != "inactive" {
			active = append(active, assessment.Alert{Labels: alert.Labels})
		}
	}
	return active, true
}

// Metrics answers the queries of metric rules. In an expression, $name stands for that
// entry of values as a quoted string, so errors{target=$target} serves every target.
func (p *Prometheus) Metrics(ctx context.Context, queries []assessment.Query, values map[string]string) []assessment.Answer {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answers := make([]assessment.Answer, len(queries))
	for i, query := range queries {
		body, err := p.get(ctx, "query_range", url.Values{
			"query": {expand(query.Expression, values)},
			"start": {query.From.Format(time.RFC3339Nano)},
			"end":   {query.To.Format(time.RFC3339Nano)},
			"step":  {strconv.FormatFloat(query.Step.Seconds(), 'f', -1, 64)},
		})
		if answers[i] = (assessment.Answer{Query: query, Err: err}); err == nil {
			answers[i], _ = assessment.ParseAnswer(query, body) // The answer holds the error too.
		}
	}
	return answers
}

// token matches a variable, and the strings and comments in which a $ is not one.
// A string that is never closed runs to the end. Otherwise the quote that opens a
// value would close it, and Prometheus would read the value as PromQL.
var token = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|` + "`[^`]*`?" + `|#[^\r\n]*|\$\w+`)

func expand(expression string, values map[string]string) string {
	return token.ReplaceAllStringFunc(expression, func(found string) string {
		if value, ok := values[found[1:]]; ok && found[0] == '$' {
			return strconv.Quote(value)
		}
		return found
	})
}

// get returns the body of a successful answer. Its errors reach a status that others can
// read, so they leave out the URL.
func (p *Prometheus) get(ctx context.Context, endpoint string, query url.Values) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(p.URL, "/")+"/api/v1/"+endpoint+"?"+query.Encode(), nil)
	if err != nil {
		return nil, errors.New("the URL of Prometheus is not valid")
	}
	response, err := cmp.Or(p.Client, http.DefaultClient).Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from Prometheus: %w", errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("no whole answer from Prometheus: %w", err)
	case len(body) > largestAnswer:
		return nil, errors.New("the answer from Prometheus is over 64 MiB; ask for fewer series")
	case response.StatusCode != http.StatusOK:
		var failure struct{ Error string }
		_ = json.Unmarshal(body, &failure) // A proxy's page has no such field.
		return nil, fmt.Errorf("%s from Prometheus: %s", response.Status, cmp.Or(failure.Error, "no reason given"))
	}
	return body, nil
}
