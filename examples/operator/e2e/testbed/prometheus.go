//go:build unix

package testbed

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// GaugeName is what [StartPrometheus] scrapes. It has a series for each value of the
// label "target" that has been set, and an alert fires for each that is above 0.5.
const GaugeName = "testbed_error_ratio"

const gaugeRules = `groups:
- name: testbed
  rules:
  - alert: HighErrorRatio
    expr: ` + GaugeName + ` > 0.5
`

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

// Prometheus is a real server that scrapes twice a second.
type Prometheus struct {
	// URL is the base of its HTTP API.
	URL string

	api promv1.API
	// gauge has the value of each target.
	gauge *sync.Map
}

// StartPrometheus starts a server that scrapes a gauge from the test. It returns after its first scrape.
func StartPrometheus(t testing.TB) *Prometheus {
	t.Helper()
	var gauge sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		for target, value := range gauge.Range {
			// Without a time, a scrape that times out on a busy machine would end the series, and resolve its alert.
			fmt.Fprintf(w, "%s{target=%q} %v %d\n", GaugeName, target, value, time.Now().UnixMilli())
		}
	}))
	t.Cleanup(server.Close)
	p := Scrape(t, server.Listener.Addr().String(), []byte(gaugeRules))
	p.gauge = &gauge
	return p
}

// Scrape starts a server that reads the metrics at an address and evaluates some rules. It returns after its first scrape.
func Scrape(t testing.TB, scraped string, rules []byte) *Prometheus {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	config := filepath.Join(dir, "prometheus.yaml")
	must(t, "configure Prometheus", os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, scraped), 0o600))
	must(t, "configure Prometheus", os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600))
	process := Run(t, asset(t, "prometheus"),
		"--config.file="+config,
		"--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address="+address,
		"--web.external-url=http://"+address)

	client, err := api.NewClient(api.Config{Address: "http://" + address})
	must(t, "make a Prometheus client", err)
	p := &Prometheus{URL: "http://" + address, api: promv1.NewAPI(client)}
	Eventually(t, patience, func() error {
		if !process.Running() {
			t.Fatal("Prometheus ended")
		}
		return p.finds(t, "up == 1")
	})
	return p
}

// Set sets a target's gauge, and returns when both queries and the alert show it.
func (p *Prometheus) Set(t testing.TB, target string, value float64) {
	t.Helper()
	p.gauge.Store(target, value)
	alert := "and"
	if value <= 0.5 {
		alert = "unless"
	}
	query := fmt.Sprintf("%s{target=%q} == %v %s on (target) ALERTS", GaugeName, target, value, alert)
	Eventually(t, patience, func() error { return p.finds(t, query) })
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

// finds checks that a query gives a sample.
func (p *Prometheus) finds(t testing.TB, query string) error {
	result, _, err := p.api.Query(t.Context(), query, time.Time{})
	if samples, _ := result.(model.Vector); err == nil && len(samples) == 0 {
		return fmt.Errorf("%s gives nothing", query)
	}
	return err
}
