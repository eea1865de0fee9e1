package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// value answers an instant query whose result is one number: a scalar, or a single series.
func (p *Prometheus) value(ctx context.Context, expression string, values map[string]string) (float64, error) {
	if err := checkQuotes(expression, values); err != nil {
		return 0, err
	}
	body, _, err := p.get(ctx, "query", url.Values{"query": {expand(expression, values)}})
	if err != nil {
		return 0, err
	}
	var answer struct {
		Warnings []string
		// IsPartial is what VictoriaMetrics gives in place of a warning.
		IsPartial bool
		Data      struct {
			ResultType string
			Result     json.RawMessage
		}
	}
	// A sample is a time, which is a number, and then the value as a string.
	series := make([]struct{ Value [2]json.RawMessage }, 1)
	if err = json.Unmarshal(body, &answer); err == nil && answer.Data.ResultType == "scalar" {
		err = json.Unmarshal(answer.Data.Result, &series[0].Value)
	} else if err == nil {
		err = json.Unmarshal(answer.Data.Result, &series)
	}
	partial := slices.IndexFunc(answer.Warnings, func(warning string) bool { return !strings.HasPrefix(warning, "PromQL info") })
	switch {
	case err != nil:
		return 0, fmt.Errorf("the answer is not Prometheus's JSON: %w", err)
	case partial >= 0:
		return 0, errors.New("the answer may be partial: " + answer.Warnings[partial])
	case answer.IsPartial:
		return 0, errors.New("the answer is partial")
	}
	switch err := p.checkExternal(ctx, expression, values, len(series), p.externalOnce(ctx)); {
	case err != nil:
		return 0, err
	case len(series) == 0:
		return 0, errors.New("the query found no data")
	case len(series) > 1:
		return 0, fmt.Errorf("the query found %d series; make it give one, as sum() or max() does", len(series))
	}
	value, err := strconv.ParseFloat(strings.Trim(string(series[0].Value[1]), `"`), 64)
	if err != nil {
		return 0, errors.New("the query does not give one number")
	}
	return value, nil
}
