package adapter_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
)

// startPrometheus runs a real one on 127.0.0.1. It returns once that has evaluated the
// rules of its first group, which has an interval of 100ms.
func startPrometheus(t *testing.T, externalLabels, rules, otherGroup string) *adapter.Prometheus {
	t.Helper()
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		t.Skip("KUBEBUILDER_ASSETS is not set; run make test-adapter")
	}
	program := filepath.Join(assets, "prometheus")
	if _, err := os.Stat(program); err != nil {
		program = "prometheus"
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "config"), []byte("{global: {external_labels: {"+externalLabels+"}}, rule_files: [rules]}"), 0o600))
	// A group's rules run in order, so the last one marks the end of a round.
	groups := "groups:\n- {name: first, interval: 100ms, rules: [" + strings.TrimPrefix(rules+", {record: evaluated, expr: vector(1)}]}\n", ", ") + otherGroup
	must(os.WriteFile(filepath.Join(dir, "rules"), []byte(groups), 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	address := listener.Addr().String()
	must(listener.Close())

	server := exec.Command(program, "--config.file=config", "--web.listen-address="+address, "--web.external-url=http://"+address)
	server.Dir = dir
	must(server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	eventually(func() error {
		response, err := http.Get("http://" + address + "/api/v1/query?query=evaluated")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return expect(strings.Contains(string(body), `"value"`), "no rule has been evaluated: %s", body)
	})
	return &adapter.Prometheus{URL: "http://" + address}
}

func TestARealPrometheusIsGoodOnlyIfItsRulesFoundNothing(t *testing.T) {
	const (
		silent = "{alert: Full, expr: vector(1) > 1}"
		// Two series become one, which is an error at each evaluation.
		broken = `{alert: Broken, expr: 'label_replace(label_replace(vector(1), "a", "1", "", "") or vector(2), "a", "", "", "")', labels: {%s}}`
		// The first evaluation comes at some moment of the interval.
		unevaluated = "- {name: second, interval: 200y, rules: [{alert: Rare, expr: vector(1)}]}"
	)
	for name, c := range map[string]struct {
		external, rules, otherGroup string
		want                        assessment.Finding
		says                        string
	}{
		"nothing fires":                   {"", silent, "", assessment.Good, "none firing"},
		"firing":                          {"", "{alert: Down, expr: vector(1), labels: {target: east}}", "", assessment.Bad, "1 firing (Down)"},
		"pending":                         {"", "{alert: Slow, expr: vector(1), for: 1h, labels: {target: east}}", "", assessment.Unsettled, "1 pending (Slow)"},
		"no alerting rules":               {"", "", "", assessment.NoData, "no alerting rules"},
		"a group is yet to be evaluated":  {"", silent, unevaluated, assessment.Unknown, "Rare has not been evaluated yet"},
		"another group fires meanwhile":   {"", "{alert: Down, expr: vector(1), labels: {target: east}}", unevaluated, assessment.Bad, "Down"},
		"a rule fails":                    {"", fmt.Sprintf(broken, "target: '{{ $labels.a }}'"), "", assessment.Unknown, "Broken fails: vector cannot contain"},
		"a rule for another target fails": {"", silent + ", " + fmt.Sprintf(broken, "target: west"), "", assessment.Good, ""},
		"an external label":               {"target: east, shard: 1", "{alert: Down, expr: vector(1)}", "", assessment.Bad, "Down"},
		"another external label":          {"target: west", "{alert: Down, expr: vector(1)}", "", assessment.Good, ""},
		"the alert's own label wins":      {"target: east", "{alert: Down, expr: vector(1), labels: {target: west}}", "", assessment.Good, ""},
		"a heartbeat":                     {"target: east", "{alert: Watchdog, expr: vector(1), labels: {severity: none}}", "", assessment.Good, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := startPrometheus(t, c.external, c.rules, c.otherGroup).Alerts(t.Context(), east)
			if got.Finding != c.want || !strings.Contains(got.Message, c.says) {
				t.Errorf("got %+v, want %s (%s)", got, c.want, c.says)
			}
		})
	}
}

func TestARealPrometheusNamesAnAlertThatNoRuleRaises(t *testing.T) {
	t.Parallel()
	prometheus := startPrometheus(t, "", "{alert: Down, expr: vector(1) > 1, labels: {severity: page}}", "")
	for label, want := range map[string]assessment.Finding{
		"alertname=Down": assessment.Good, "alertname=Dwon": assessment.Unknown, "severity=page": assessment.Good, "severity=pgae": assessment.Unknown,
	} {
		name, value, _ := strings.Cut(label, "=")
		got := prometheus.Alerts(t.Context(), map[string]string{"target": "east", name: value})
		if got.Finding != want || want == assessment.Unknown && !strings.Contains(got.Message, "no alerting rule raises an alert with "+label) {
			t.Errorf("%s: got %+v, want %s", label, got, want)
		}
	}
}

func TestARealPrometheusExplainsAQueryThatCanMatchNothing(t *testing.T) {
	prometheus := startPrometheus(t, "cluster: one, target: east", "{record: requests, expr: vector(1), labels: {target: east}}", "")
	for expression, want := range map[string]string{
		"requests{target=$target}":   "1 series",
		"errors{target=$target}":     "0 series",
		"errors{cluster!=$cluster}":  "0 series",
		"requests{cluster=$cluster}": "cluster is an external label",
		`requests{cluster="one"}`:    "cluster is an external label",
		`requests{target="$target"}`: "$target is inside quotes",
		"requests{target=$other}":    "400 Bad Request",
	} {
		now := time.Now()
		query := assessment.Query{Expression: expression, Range: assessment.Range{From: now, To: now}, Step: time.Second}
		answer := prometheus.Metrics(t.Context(), []assessment.Query{query}, map[string]string{"cluster": "one", "target": "east"})[0]
		got := fmt.Sprint(len(answer.Series), " series")
		if answer.Err != nil {
			got = answer.Err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
