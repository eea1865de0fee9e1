package adapter_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/assessment"
)

func TestPrometheusIsAskedForARangeWithValuesAsStrings(t *testing.T) {
	asked := make(chan url.Values, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Query()
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1893456000,"0.25"]]}]}}`)
	}))
	defer server.Close()
	from := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	query := assessment.Query{Expression: `label_replace(e{t=$target, v=$other}, "u", "$target", "t", "(?P<target>.*)")`, Range: assessment.Range{From: from, To: from.Add(time.Hour)}, Step: time.Minute}

	answers := (&adapter.Prometheus{URL: server.URL + "/"}).Metrics(t.Context(), []assessment.Query{query}, map[string]string{"target": `a"} or up{b="\`})
	want := url.Values{
		"query": {`label_replace(e{t="a\"} or up{b=\"\\", v=$other}, "u", "$target", "t", "(?P<target>.*)")`},
		"start": {"2030-01-01T00:00:00Z"}, "end": {"2030-01-01T01:00:00Z"}, "step": {"60"},
	}
	if got := <-asked; got.Encode() != want.Encode() {
		t.Errorf("asked %v, want %v", got, want)
	}
	if a := answers[0]; a.Err != nil || a.Query != query || a.Series[0].Samples[0].Value != 0.25 {
		t.Errorf("the answer is %+v", a)
	}
}

func TestPrometheusThatFailsGivesNoAnswerAndShowsNoPassword(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"an error": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"parse error"}`, http.StatusBadRequest)
		},
		"a login page": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"other JSON":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"success"}`) },
		"no list":      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"success","data":{}}`) },
		"no answer":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		prometheus := &adapter.Prometheus{URL: strings.Replace(server.URL, "//", "//user:hunter2@", 1)}
		alerts, err := prometheus.Alerts(t.Context(), nil), prometheus.Metrics(t.Context(), make([]assessment.Query, 1), nil)[0].Err
		if alerts.Finding != assessment.Unknown || err == nil || strings.Contains(alerts.Message+err.Error(), "hunter2") {
			t.Errorf("%s gave %+v and %v", name, alerts, err)
		}
		server.Close()
	}
}

// served answers requests without a socket, so that it also works with a fake clock.
type served http.HandlerFunc

func (s served) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if s(recorder, request); request.Context().Err() != nil {
		return nil, request.Context().Err()
	}
	return recorder.Result(), nil
}

func (s served) prometheus() *adapter.Prometheus {
	// Each has an address of its own, since what is remembered of one must not reach other tests.
	return &adapter.Prometheus{URL: "http://" + rand.Text() + ".invalid", Client: &http.Client{Transport: s}}
}

const noSeries = `{"status":"success","data":{"resultType":"matrix","result":[]}}`

var east = map[string]string{"target": "east"}

func TestPrometheusNamesAVariableThatIsInsideQuotes(t *testing.T) {
	prometheus := served(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, noSeries) }).prometheus()
	for expression, want := range map[string]string{
		`errors{target="$target"}`:                    "$target is inside quotes, where it is not replaced; write target=$target",
		`errors{a="b", cluster = '$target'}`:          "write cluster=$target",
		"errors{target=`$target`}":                    "write target=$target",
		`errors{target=~"${target}-.*"}`:              "$target is inside quotes",
		`errors{target!="$target"}`:                   "$target is inside quotes",
		`errors{namespace="$namespace"}`:              "Match has no such label",
		`errors{target=$target, stage="$default"}`:    "",
		`errors{class="A$targets", path=~"/a$"}`:      "",
		`errors # {target="$target"}`:                 "",
		`label_join(errors, "a", "=", "b") # $target`: "",
	} {
		err := prometheus.Metrics(t.Context(), []assessment.Query{{Expression: expression}}, east)[0].Err
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}

func TestPrometheusGivesEachQueryItsOwnTime(t *testing.T) {
	for name, c := range map[string]struct {
		takes    func(query int) time.Duration
		answered int
		within   time.Duration
	}{
		"all are slow":         {func(int) time.Duration { return 25 * time.Second }, 40, 250 * time.Second},
		"every fourth hangs":   {func(i int) time.Duration { return []time.Duration{time.Hour, 0, 0, 0}[i%4] }, 30, 90 * time.Second},
		"the server has stuck": {func(int) time.Duration { return time.Hour }, 0, 90 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				prometheus := served(func(w http.ResponseWriter, r *http.Request) {
					i, _ := strconv.Atoi(r.FormValue("query"))
					select {
					case <-time.After(c.takes(i)):
						fmt.Fprint(w, noSeries)
					case <-r.Context().Done():
					}
				}).prometheus()
				queries := make([]assessment.Query, 40)
				for i := range queries {
					queries[i].Expression = strconv.Itoa(i)
				}
				began, answered := time.Now(), 0
				for i, answer := range prometheus.Metrics(t.Context(), queries, nil) {
					if answer.Query != queries[i] {
						t.Errorf("answer %d is to %+v", i, answer.Query)
					}
					if answer.Err == nil {
						answered++
					}
				}
				if took := time.Since(began); answered != c.answered || took > c.within {
					t.Errorf("%d were answered in %v, want %d in %v", answered, took, c.answered, c.within)
				}
			})
		})
	}
}

// These answers have the shapes that Thanos and VictoriaMetrics give.
func TestPrometheusAlertsFromOtherServers(t *testing.T) {
	const (
		recent  = `"health":"ok","lastEvaluation":"2030-01-01T11:59:00Z"`
		firing  = `"alerts":[{"labels":{"alertname":"Down"},"state":"firing"}]`
		partial = `,"warnings":["fetching rules: connection refused"]`
	)
	rule := func(fields ...string) string {
		return `{"interval":60,"rules":[{"type":"alerting","name":"Down",` + strings.Join(fields, ",") + `}]}`
	}
	for _, c := range []struct {
		name, groups, rest string
		config             int
		want               assessment.Finding
		says               string
	}{
		{"no ruler", "", "", 404, assessment.NoData, "no alerting rules"},
		{"the ruler is down", "", partial, 404, assessment.Unknown, "connection refused"},
		{"one of two rulers is down", rule(recent), partial, 404, assessment.Unknown, "may be partial"},
		{"the other has an alert", rule(recent, firing, `"labels":{"target":"east"}`), partial, 404, assessment.Bad, "1 firing (Down)"},
		{"an alert of another cluster", rule(recent, firing, `"labels":{"target":"west"}`), "", 404, assessment.Good, "none firing"},
		{"a heartbeat of this cluster", rule(recent, `"labels":{"target":"east"},"alerts":[{"labels":{"severity":"none"},"state":"firing"}]`), "", 404, assessment.Good, ""},
		{"an alert without the label", rule(recent, firing), "", 404, assessment.Good, ""},
		{"the same, where an unknown path is a bad request", rule(recent, firing), "", 400, assessment.Good, ""},
		{"the same, where the external labels are withheld", rule(recent, firing), "", 403, assessment.Unknown, "/api/v1/status/config"},
		{"they are not needed while no alert lacks a label", rule(recent), "", 403, assessment.Good, ""},
		{"ok before the first evaluation", rule(`"health":"ok","lastEvaluation":"0001-01-01T00:00:00Z"`), "", 404, assessment.Unknown, "not been evaluated yet"},
		{"evaluations have stopped", rule(`"health":"ok","lastEvaluation":"2030-01-01T11:50:00Z"`), "", 404, assessment.Unknown, "since 2030-01-01T11:50:00Z"},
		{"an alert that a failing rule has kept", rule(`"health":"err"`, firing, `"labels":{"target":"east"}`), "", 404, assessment.Unknown, "Down fails"},
		{"a server that lists recording rules too", `{"rules":[{"type":"recording",` + recent + `}]}`, "", 404, assessment.NoData, ""},
	} {
		got := served(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/api/v1/rules" {
				w.WriteHeader(c.config)
				return
			}
			w.Header().Set("Date", "Tue, 01 Jan 2030 12:00:00 GMT")
			fmt.Fprint(w, `{"status":"success","data":{"groups":[`+c.groups+`]}`+c.rest+`}`)
		}).prometheus().Alerts(t.Context(), east)
		if got.Finding != c.want || !strings.Contains(got.Message, c.says) {
			t.Errorf("%s: got %+v, want %s (%s)", c.name, got, c.want, c.says)
		}
	}
}

func TestPrometheusAlertsAreUnknownOnceThanosHasForgottenASource(t *testing.T) {
	var stores string
	thanos := served(func(w http.ResponseWriter, r *http.Request) {
		data := map[string]string{"rules": `"groups":[{"rules":[{"type":"alerting","name":"Down","health":"ok"}]}]`, "stores": stores}
		fmt.Fprint(w, `{"status":"success","data":{`+data[path.Base(r.URL.Path)]+`}}`)
	}).prometheus()
	const (
		west, own     = `{"labelSets":[{"target":"west"}]}`, `{"labelSets":[{"target":"east"}]}`
		first, second = `{"labelSets":[{"team":"a","rule_replica":"0"}]}`, `{"labelSets":[{"team":"a","rule_replica":"1"}]}`
	)
	for _, c := range []struct {
		what, rulers, sidecars string
		want                   assessment.Finding
	}{
		{"all are there", first + "," + west, own + "," + west + "," + first, assessment.Good},
		{"the sidecars that do not name the target have gone, and another's ruler", first, own, assessment.Good},
		{"all the rulers have gone", "", own, assessment.Unknown},
		{"another replica is back", second, own, assessment.Good},
		{"the target's sidecar has gone", second, west, assessment.Unknown},
		{"it is back", second, own, assessment.Good},
	} {
		stores = `"rule":[` + c.rulers + `],"sidecar":[` + c.sidecars + `]`
		if got := thanos.Alerts(t.Context(), east); got.Finding != c.want {
			t.Errorf("%s: got %+v, want %s", c.what, got, c.want)
		}
	}
}

func TestPrometheusAlertsAreUnknownWhileThanosLeavesOutARulerThatIsDown(t *testing.T) {
	const healthyRule = `{"rules":[{"type":"alerting","name":"Down","health":"ok"}]}`
	const othersRule = `{"rules":[{"type":"alerting","name":"Down","health":"ok","labels":{"target":"west"}}]}`
	for _, c := range []struct {
		groups, stores string
		want           assessment.Finding
	}{
		{healthyRule, `"rule":[{"name":"ruler:10901","lastError":null}]`, assessment.Good},
		{healthyRule, `"rule":[{"name":"ruler:10901","lastError":"refused"}]`, assessment.Unknown},
		{"", `"rule":[{"name":"ruler:10901","lastError":"refused"}]`, assessment.Unknown},
		{healthyRule, `"sidecar":[{"lastError":"refused","labelSets":[{"target":"east"}]}]`, assessment.Unknown},
		{healthyRule, `"sidecar":[{"lastError":"refused","labelSets":[{"target":"west"}]}]`, assessment.Good},
		// The target's own source was forgotten before this process started, or has no rules.
		{othersRule, `"sidecar":[{"labelSets":[{"target":"west"}]}]`, assessment.NoData},
		{strings.Replace(othersRule, `"ok"`, `"ok","alerts":[{"state":"pending","labels":{"target":"east"}}]`, 1), `"sidecar":[{}]`, assessment.Unsettled},
		{othersRule, `"sidecar":[{"labelSets":[{"target":"west"}]},{"labelSets":[{"target":"east"}]}]`, assessment.NoData},
		{healthyRule, `"store":[{"lastError":"refused"}]`, assessment.Good},
	} {
		got := served(func(w http.ResponseWriter, r *http.Request) {
			data := map[string]string{"/api/v1/rules": `"groups":[` + c.groups + `]`, "/api/v1/stores": c.stores}
			fmt.Fprint(w, `{"status":"success","data":{`+data[r.URL.Path]+`}}`)
		}).prometheus().Alerts(t.Context(), east)
		if got.Finding != c.want {
			t.Errorf("%s: got %+v, want %s", c.stores, got, c.want)
		}
	}
}

func TestPrometheusNamesAnExternalLabelBehindOrVector(t *testing.T) {
	prometheus := served(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"query_range": `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1893456000,"0"]]}]}}`,
			"config":      `{"status":"success","data":{"yaml":"global:\n  external_labels:\n    target: east\n"}}`,
			"values":      `{"status":"success","data":[]}`,
		}[path.Base(r.URL.Path)])
	}).prometheus()
	query := assessment.Query{Expression: `sum(rate(errors_total{target=$target}[1m])) or vector(0)`}
	if err := prometheus.Metrics(t.Context(), []assessment.Query{query}, east)[0].Err; !strings.Contains(fmt.Sprint(err), "external label") {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatOnlyAnswersQueriesHasNoAlertingRules(t *testing.T) {
	got := served(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/query" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"scalar","result":[1893456000,"1"]}}`)
	}).prometheus().Alerts(t.Context(), east)
	if got.Finding != assessment.NoData {
		t.Errorf("got %+v", got)
	}
}

// A message that differed each time would change the status, and so cause another reconcile, without end.
func TestAnErrorOfPrometheusLeavesOutTheLocalPort(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		must(err)
		must(errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()))
	}))
	defer server.Close()
	prometheus := &adapter.Prometheus{URL: server.URL}
	if first, second := prometheus.Alerts(t.Context(), east), prometheus.Alerts(t.Context(), east); first != second || !strings.Contains(first.Message, "reset") {
		t.Errorf("got %+v, and then %+v", first, second)
	}
}

func TestPrometheusKnowsAThanosWhoseListOfSourcesFails(t *testing.T) {
	fails := false
	thanos := served(func(w http.ResponseWriter, r *http.Request) {
		if fails && r.URL.Path == "/api/v1/stores" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, `{"status":"success","data":{"sidecar":[{"labelSets":[{"target":"west"}]}],
			"groups":[{"rules":[{"type":"alerting","name":"Down","health":"ok","labels":{"target":"west"}}]}]}}`)
	}).prometheus()
	for _, fails = range []bool{false, true} {
		if got := thanos.Alerts(t.Context(), east); got.Finding != assessment.NoData {
			t.Errorf("got %+v where the list fails: %t", got, fails)
		}
	}
}
