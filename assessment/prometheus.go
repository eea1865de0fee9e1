package assessment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/settle/settle/internal/text"
)

// ParseAnswer reads the JSON that Prometheus's query_range gave for a query. Each
// series is named by its labels, as in up{job="web"}.
//
// It returns an error for a body that reports one, or is not a range of samples.
// The answer's Err is then that error, so the answer can always be passed on.
// Err is also set for a result that has warnings, which may mean that it is
// partial, and for one with native histograms. A "PromQL info" notice is no warning.
// For a request that failed, pass on Answer{Query: query, Err: err} instead.
func ParseAnswer(query Query, body []byte) (Answer, error) {
	var response rangeResponse
	series, err := response.parse(body)
	if err != nil {
		return Answer{Query: query, Err: err}, err
	}
	answer := Answer{Query: query, Series: series}
	// Thanos and some releases of Prometheus list their notices among the warnings.
	warnings := slices.DeleteFunc(response.Warnings, func(w string) bool { return strings.HasPrefix(w, "PromQL info") })
	switch {
	case len(warnings) > 0:
		answer.Err = errors.New("the answer may be partial: " + text.List(warnings, len(warnings)))
	case response.IsPartial:
		answer.Err = errors.New("the answer is partial")
	case response.histograms:
		answer.Err = errors.New("a native histogram cannot be judged; query one number, as histogram_quantile gives")
	}
	return answer, nil
}

type rangeResponse struct {
	Status, Error string
	Warnings      []string
	// IsPartial is what VictoriaMetrics gives in place of a warning.
	IsPartial bool
	Data      struct {
		ResultType string
		Result     json.RawMessage
	}
	histograms bool
}

func (r *rangeResponse) parse(body []byte) ([]Series, error) {
	const cure = "give the whole answer of /api/v1/query_range"
	if err := json.Unmarshal(body, r); err != nil {
		return nil, fmt.Errorf("is not Prometheus's JSON (%w); %s", err, cure)
	}
	switch {
	case r.Status == "error":
		return nil, errors.New("the query failed: " + text.Message(r.Error))
	case r.Status != "success":
		return nil, fmt.Errorf("status is %q, not \"success\"; %s", text.Clip(r.Status, 64), cure)
	case r.Data.ResultType != "matrix":
		return nil, fmt.Errorf("data.resultType is %q, not a range (\"matrix\"); %s", text.Clip(r.Data.ResultType, 64), cure)
	case r.Data.Result == nil:
		return nil, errors.New("data.result is missing; " + cure)
	}
	var results []json.RawMessage
	if json.Unmarshal(r.Data.Result, &results) != nil {
		return nil, errors.New("data.result is not a list; " + cure)
	}
	var all []Series
	for i, raw := range results {
		var result struct {
			Metric     map[string]string
			Values     []point
			Histograms []json.RawMessage
		}
		if err := json.Unmarshal(raw, &result); err != nil {
			return nil, fmt.Errorf("data.result[%d]: %w", i, err)
		}
		if result.Values == nil && result.Histograms == nil {
			return nil, fmt.Errorf("data.result[%d].values is missing; %s", i, cure)
		}
		series := Series{Name: seriesName(result.Metric), Samples: make([]Sample, len(result.Values))}
		for j, p := range result.Values {
			series.Samples[j] = Sample(p)
		}
		all, r.histograms = append(all, series), r.histograms || len(result.Histograms) > 0
	}
	return all, nil
}

// point is a sample as Prometheus writes it: [1800000000.5, "0.25"].
type point Sample

func (p *point) UnmarshalJSON(data []byte) error {
	const year9000 = 221_845_392_000
	parse := func(field []byte) (float64, error) {
		if field = bytes.TrimSpace(field); len(field) > 1 && field[0] == '"' && field[len(field)-1] == '"' {
			field = bytes.TrimSpace(field[1 : len(field)-1])
		}
		return strconv.ParseFloat(string(field), 64)
	}
	first, second, _ := bytes.Cut(bytes.TrimSuffix(bytes.TrimPrefix(data, []byte("[")), []byte("]")), []byte(","))
	seconds, badTime := parse(first)
	value, badValue := parse(second)
	if badTime != nil || badValue != nil || data[0] != '[' || !(seconds >= 0 && seconds < year9000) {
		shown := text.Clip(strings.Join(strings.Fields(string(data)), " "), 64)
		return fmt.Errorf(`the sample %s must be Unix seconds and a number, as in [1800000000, "0.25"]`, shown)
	}
	*p = point{At: time.UnixMilli(int64(math.Round(seconds * 1000))).UTC(), Value: value}
	return nil
}

func seriesName(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != "__name__" {
			pairs = append(pairs, name+"="+strconv.Quote(labels[name]))
		}
	}
	if len(pairs) == 0 {
		return labels["__name__"]
	}
	return labels["__name__"] + "{" + strings.Join(pairs, ", ") + "}"
}
