//go:build e2e && unix

package testbed

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAlertFiresAndClearsForOneTarget(t *testing.T) {
	t.Parallel()
	p := StartPrometheus(t)
	expect := func(want string) {
		t.Helper()
		result, err := p.api.Alerts(t.Context())
		must(t, "list alerts", err)
		var got string
		for _, a := range result.Alerts {
			got += fmt.Sprint(a.Labels["alertname"], " ", a.Labels["target"], " ", a.State)
		}
		if got != want {
			t.Errorf("alerts: %q, want %q", got, want)
		}
	}
	p.Set(t, "calm", 0.25)
	expect("")
	p.Set(t, "troubled", 1)
	expect("HighErrorRatio troubled firing")
	p.Set(t, "troubled", 0)
	expect("")
}

func TestMetricSumsTheMatchingSeries(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "# TYPE skips counter\nskips{kind=\"a\"} 2\nskips{kind=\"b\"} 3\n# TYPE version gauge\nversion 7\n")
	}))
	defer server.Close()
	for _, c := range []struct {
		name    string
		labels  map[string]string
		want    float64
		wantErr error
	}{
		{name: "skips", want: 5},
		{name: "skips", labels: map[string]string{"kind": "b"}, want: 3},
		{name: "version", want: 7},
		{name: "skips", labels: map[string]string{"kind": "c"}, wantErr: ErrNoMetric},
		{name: "misspelt", wantErr: ErrNoMetric},
	} {
		if got, err := Metric(server.Listener.Addr().String(), c.name, c.labels); got != c.want || !errors.Is(err, c.wantErr) {
			t.Errorf("%s %v: %v, %v; want %v, %v", c.name, c.labels, got, err, c.want, c.wantErr)
		}
	}
}
