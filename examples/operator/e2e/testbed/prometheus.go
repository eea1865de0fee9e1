//go:build unix

package testbed

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
)

// What [StartPrometheus] scrapes and alerts on.
const (
	// GaugeName has a series for each target that has been given a value.
	GaugeName = "testbed_error_ratio"
	// AlertName fires for each target whose gauge is above AlertThreshold.
	AlertName      = "HighErrorRatio"
	AlertThreshold = 0.5
	// TargetLabel names the target on both the gauge and the alert.
	TargetLabel = "target"
)

const prometheusConfig = `global:
  scrape_interval: 500ms
  evaluation_interval: 500ms
rule_files: [rules.yaml]
scrape_configs:
- job_name: testbed
  honor_labels: true
  static_configs:
  - targets: [%q]
`

const prometheusRules = `groups:
- name: testbed
  rules:
  - alert: %s
    expr: %s > %v
`

// Prometheus is a real server that scrapes a gauge from the test twice a second.
type Prometheus struct {
	// URL is the base of its HTTP API.
	URL string

	api   promv1.API
	gauge *prometheus.GaugeVec
}

// StartPrometheus starts a server and returns after its first scrape.
func StartPrometheus(t testing.TB) *Prometheus {
	t.Helper()
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: GaugeName, Help: "Set by the test."}, []string{TargetLabel})
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauge)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, "serve a gauge", err)
	server := &http.Server{Handler: promhttp.HandlerFor(stamped{registry}, promhttp.HandlerOpts{})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	p := Scrape(t, listener.Addr().String(), fmt.Appendf(nil, prometheusRules, AlertName, GaugeName, AlertThreshold))
	p.gauge = gauge
	return p
}

// Scrape starts a server that reads the metrics at an address and evaluates some rules. It returns after its first scrape.
func Scrape(t testing.TB, scraped string, ruleFile []byte) *Prometheus {
	t.Helper()
	dir := t.TempDir()
	config, rules := filepath.Join(dir, "prometheus.yaml"), filepath.Join(dir, "rules.yaml")
	must(t, "configure Prometheus", os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, scraped), 0o600))
	must(t, "configure Prometheus", os.WriteFile(rules, ruleFile, 0o600))
	address := FreeAddress(t)
	process := Run(t, asset(t, "prometheus"),
		"--config.file="+config,
		"--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address="+address,
		"--web.external-url=http://"+address)

	p := &Prometheus{URL: "http://" + address}
	client, err := api.NewClient(api.Config{Address: p.URL})
	must(t, "make a Prometheus client", err)
	p.api = promv1.NewAPI(client)
	Eventually(t, patience, func() error {
		if !process.Running() {
			t.Fatal("Prometheus ended")
		}
		return p.answers(t, "up", 1)
	})
	return p
}

// stamped gives each sample a time. Without one, a scrape that times out on a busy
// machine would end the series, and resolve its alert.
type stamped struct{ prometheus.Gatherer }

func (s stamped) Gather() ([]*dto.MetricFamily, error) {
	families, err := s.Gatherer.Gather()
	for _, family := range families {
		for _, metric := range family.Metric {
			metric.TimestampMs = new(time.Now().UnixMilli())
		}
	}
	return families, err
}

// Set sets a target's gauge, and returns when both queries and the alert show it.
func (p *Prometheus) Set(t testing.TB, target string, value float64) {
	t.Helper()
	p.gauge.WithLabelValues(target).Set(value)
	Eventually(t, patience, func() error {
		if err := p.answers(t, fmt.Sprintf("%s{%s=%q}", GaugeName, TargetLabel, target), value); err != nil {
			return err
		}
		result, err := p.api.Alerts(t.Context())
		if err != nil {
			return err
		}
		firing := slices.ContainsFunc(result.Alerts, func(a promv1.Alert) bool {
			return a.State == promv1.AlertStateFiring && string(a.Labels[TargetLabel]) == target
		})
		if firing != (value > AlertThreshold) {
			return fmt.Errorf("the gauge of %s is %v, but firing is %t", target, value, firing)
		}
		return nil
	})
}

// Firing returns the names of the alerts that fire, sorted.
func (p *Prometheus) Firing(t testing.TB) (names []string, err error) {
	result, err := p.api.Alerts(t.Context())
	for _, alert := range result.Alerts {
		if alert.State == promv1.AlertStateFiring {
			names = append(names, string(alert.Labels[model.AlertNameLabel]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

// Fire sets a target's gauge to 1, and returns when its alert is firing.
func (p *Prometheus) Fire(t testing.TB, target string) {
	t.Helper()
	p.Set(t, target, 1)
}

// Clear sets a target's gauge to 0, and returns when its alert is gone.
func (p *Prometheus) Clear(t testing.TB, target string) {
	t.Helper()
	p.Set(t, target, 0)
}

// answers checks that query gives one sample, with the value want.
func (p *Prometheus) answers(t testing.TB, query string, want float64) error {
	result, _, err := p.api.Query(t.Context(), query, time.Time{})
	if err != nil {
		return err
	}
	if samples, _ := result.(model.Vector); len(samples) != 1 || !samples[0].Value.Equal(model.SampleValue(want)) {
		return fmt.Errorf("%s gives %q, want %v", query, result, want)
	}
	return nil
}
