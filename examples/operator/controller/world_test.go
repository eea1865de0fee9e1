package controller

import (
	"context"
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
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
// Prometheus. It plays the members' Deployment controllers, and is Prometheus's transport.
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

// startUp is how long pods take to become available, or to be given up on.
const startUp = 15 * time.Second

// runPods adds a member's Deployment controller to the operator's manager, so that it meets faults too.
func (o *outside) runPods(mgr ctrl.Manager, name string, member cluster.Cluster) error {
	c := member.GetClient()
	return ctrl.NewControllerManagedBy(mgr).Named(name + " Deployment").
		WatchesRawSource(source.Kind(member.GetCache(), &appsv1.Deployment{}, &handler.TypedEnqueueRequestForObject[*appsv1.Deployment]{})).
		Complete(reconcile.AsReconciler(c, deploymentController(func(ctx context.Context, d *appsv1.Deployment) (ctrl.Result, error) {
			before := d.Status.String()
			wait := advance(d, o.flawOf(run{name + "/" + d.Namespace, imageOf(d)}))
			if d.Status.String() != before {
				if err := c.Status().Update(ctx, d); err != nil {
					return ctrl.Result{}, err
				}
			}
			return ctrl.Result{RequeueAfter: wait}, nil
		})))
}

type deploymentController func(context.Context, *appsv1.Deployment) (ctrl.Result, error)

func (f deploymentController) Reconcile(ctx context.Context, d *appsv1.Deployment) (ctrl.Result, error) {
	return f(ctx, d)
}

func imageOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

// advance brings a Deployment's status up to date, and returns how long its pods still need.
// The message of its one condition is the image that the status is about.
func advance(d *appsv1.Deployment, f flaw) time.Duration {
	if len(d.Status.Conditions) == 0 || d.Status.Conditions[0].Message != imageOf(d) {
		d.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, Conditions: []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "ReplicaSetUpdated", Message: imageOf(d), LastUpdateTime: metav1.Now().Rfc3339Copy(),
		}}}
	}
	d.Status.ObservedGeneration = d.Generation
	progress := &d.Status.Conditions[0]
	switch left := time.Until(progress.LastUpdateTime.Add(startUp)); {
	case progress.Reason != "ReplicaSetUpdated":
	case left > 0:
		return left
	case f == podsCrash:
		progress.Status, progress.Reason = corev1.ConditionFalse, "ProgressDeadlineExceeded"
	default:
		progress.Reason, d.Status.ReadyReplicas, d.Status.AvailableReplicas = "NewReplicaSetAvailable", 1, 1
	}
	return 0
}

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
