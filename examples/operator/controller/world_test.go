package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/settle/settle/settletest"
)

// A flaw is what goes wrong when one version runs on one target.
type flaw int

const (
	sound flaw = iota
	podsCrash
	alertFires
	errorsRise
)

// A run is one version on one target.
type run struct{ target, version string }

// outside is all that is not an object in a cluster: how each version behaves, and
// Prometheus. It decides the fate of pods, and is Prometheus's transport.
type outside struct {
	mu             sync.Mutex
	flaws          map[run]flaw
	prometheusDown bool
	// started lists the versions whose pods have started on each target, oldest first.
	started map[string][]start
}

type start struct {
	at   time.Time
	flaw flaw
}

// change lets a scenario alter the flaws or Prometheus.
func (o *outside) change(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

func (o *outside) flawOf(r run) flaw {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.flaws[r]
}

// startUp is how long pods take to become available, or to crash.
const startUp = 15 * time.Second

// fateOf says how a pod fares in a member.
func (o *outside) fateOf(member string, pod *corev1.Pod) settletest.PodFate {
	return settletest.PodFate{StartUp: startUp, Fails: o.flawOf(run{member + "/" + pod.Namespace, pod.Spec.Containers[0].Image}) == podsCrash}
}

func imageOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

// flawAt returns the flaw of what ran on a target at some time.
func (o *outside) flawAt(target string, at time.Time) flaw {
	for _, s := range slices.Backward(o.started[target]) {
		if !s.at.After(at) {
			return s.flaw
		}
	}
	return sound
}

// RoundTrip answers as Prometheus does.
func (o *outside) RoundTrip(r *http.Request) (*http.Response, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.prometheusDown {
		return nil, errors.New("connection refused")
	}
	query := r.URL.Query()
	var alerts, series []string
	for _, target := range targets {
		if o.flawAt(target, time.Now()) == alertFires {
			alerts = append(alerts, fmt.Sprintf(`{"state": "firing", "labels": {"alertname": "Broken", "target": %q}}`, target))
		}
		if strings.Contains(query.Get("query"), strconv.Quote(target)) {
			from, errFrom := time.Parse(time.RFC3339, query.Get("start"))
			to, errTo := time.Parse(time.RFC3339, query.Get("end"))
			step, errStep := time.ParseDuration(query.Get("step") + "s")
			if err := errors.Join(errFrom, errTo, errStep); err != nil {
				return nil, err
			}
			series = append(series, fmt.Sprintf(`{"metric": {}, "values": [%s]}`, o.errorRates(target, from, to, step)))
		}
	}
	data := fmt.Sprintf(`{"groups": [{"rules": [{"type": "alerting", "name": "Broken", "health": "ok", "alerts": [%s]}]}]}`, strings.Join(alerts, ","))
	if strings.HasSuffix(r.URL.Path, "/query_range") {
		data = fmt.Sprintf(`{"resultType": "matrix", "result": [%s]}`, strings.Join(series, ","))
	}
	answer := httptest.NewRecorder()
	err := json.NewEncoder(answer).Encode(map[string]any{"status": "success", "data": json.RawMessage(data)})
	return answer.Result(), err
}

func (o *outside) errorRates(target string, from, to time.Time, step time.Duration) string {
	var samples []string
	for at := from; !at.After(to) && !at.After(time.Now()); at = at.Add(step) {
		rate := 0.01
		if o.flawAt(target, at) == errorsRise {
			rate = 0.5
		}
		samples = append(samples, fmt.Sprintf(`[%d, "%g"]`, at.Unix(), rate))
	}
	return strings.Join(samples, ",")
}
