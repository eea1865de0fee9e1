package adapter_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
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
	query := assessment.Query{Expression: `e{t=$target, u="$target", v=$other}`, Range: assessment.Range{From: from, To: from.Add(time.Hour)}, Step: time.Minute}

	answers := (&adapter.Prometheus{URL: server.URL + "/"}).Metrics(t.Context(), []assessment.Query{query}, map[string]string{"target": `a"} or up{b="\`})
	want := url.Values{
		"query": {`e{t="a\"} or up{b=\"\\", u="$target", v=$other}`},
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
