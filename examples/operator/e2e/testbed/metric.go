//go:build unix

package testbed

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// ErrNoMetric is wrapped by [Metric] when no series matches. A counter with
// labels often has no series until it first rises.
var ErrNoMetric = errors.New("no such series")

// Metric reads http://address/metrics, and returns the sum of the counter or
// gauge called name over the series that have all the given labels.
func Metric(address, name string, labels map[string]string) (sum float64, err error) {
	client := http.Client{Timeout: patience}
	response, err := client.Get("http://" + address + "/metrics")
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("read the metrics of %s: %s", address, response.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return 0, fmt.Errorf("read the metrics of %s: %w", address, err)
	}

	matching := families[name].GetMetric()
	for key, value := range labels {
		wanted := func(label *dto.LabelPair) bool { return label.GetName() == key && label.GetValue() == value }
		matching = slices.DeleteFunc(matching, func(series *dto.Metric) bool { return !slices.ContainsFunc(series.Label, wanted) })
	}
	if len(matching) == 0 {
		return 0, fmt.Errorf("%s with labels %v: %w", name, labels, ErrNoMetric)
	}
	for _, series := range matching {
		if series.Histogram != nil || series.Summary != nil {
			return 0, fmt.Errorf("%s is neither a counter nor a gauge", name)
		}
		sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + series.GetUntyped().GetValue()
	}
	return sum, nil
}
