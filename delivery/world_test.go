package delivery_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/assessment"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
	"github.com/settle/settle/internal/testing/laws"
)

var (
	tenantKind = schema.GroupKind{Group: "example.com", Kind: "Tenant"}
	errDown    = errors.New("connection refused")
)

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

func manifest(apiVersion, kind, name, field string, value any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": "shop", "name": name}, field: value,
	}}
}

func configMap(name, value string) *unstructured.Unstructured {
	return manifest("v1", "ConfigMap", name, "data", map[string]any{"value": value})
}

// app is healthy, unless its version is "bad" or the cluster says otherwise.
func app(version string) *unstructured.Unstructured {
	return manifest("example.com/v1", "App", "web", "spec", map[string]any{"version": version})
}

// job ends as the cluster says.
func job(version string) *unstructured.Unstructured {
	return manifest("batch/v1", "Job", "migrate", "spec", map[string]any{"managedBy": version})
}

// cluster holds objects by name, and has the alerts and the error rate of its target.
type cluster struct {
	objects map[string]*unstructured.Unstructured
	// condition replaces the App's own: Ready, Reconciling or Stalled.
	condition string
	// jobEnd is the condition of a Job: Complete, Failed, or none while it runs.
	jobEnd string
	// readErr and writeErr fail every call.
	readErr, writeErr error
	// failRead, if set, may fail one read.
	failRead func(prune.Ref) error
	// admit, if set, is a webhook that runs after each apply.
	admit func(*cluster)

	raised         []assessment.Alert
	monitoringDown bool
	// errorRates are the rate's changes, in order.
	errorRates []assessment.Sample

	reads  int
	writes []string
}

func newCluster() *cluster { return &cluster{objects: map[string]*unstructured.Unstructured{}} }

func (c *cluster) get(ref prune.Ref) delivery.Read {
	c.reads++
	if c.failRead != nil {
		if err := c.failRead(ref); err != nil {
			return delivery.Read{Ref: ref, Err: err}
		}
	}
	obj := c.objects[ref.Name].DeepCopy()
	if c.readErr != nil || obj == nil {
		return delivery.Read{Ref: ref, Err: c.readErr}
	}
	if ref.Kind == "Job" {
		obj.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": c.jobEnd, "status": "True"}}}
	}
	if ref.Kind == "App" {
		condition := c.condition
		if condition == "" {
			condition = map[bool]string{false: "Ready", true: "Stalled"}[c.version() == "bad"]
		}
		obj.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": condition, "status": "True", "message": "it is " + condition}}}
	}
	return delivery.Read{Ref: ref, Object: obj}
}

func (c *cluster) field(name string, path ...string) string {
	if c.objects[name] == nil {
		return "(absent)"
	}
	value, _, _ := unstructured.NestedString(c.objects[name].Object, path...)
	return value
}

func (c *cluster) version() string          { return c.field("web", "spec", "version") }
func (c *cluster) value(name string) string { return c.field(name, "data", "value") }

func (c *cluster) edit(name, value string, path ...string) {
	_ = unstructured.SetNestedField(c.objects[name].Object, value, path...)
}

func (c *cluster) answer(needs delivery.Needs, reads *delivery.Reads) {
	for _, ref := range needs.Objects {
		reads.Objects = append(reads.Objects, c.get(ref))
	}
	for _, container := range needs.Contents {
		listing := prune.Listing{Container: container, Complete: true}
		if c.objects["theirs"] != nil {
			listing.Objects = []prune.Live{{Ref: prune.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: container.Name, Name: "theirs"}, Presence: prune.Present}}
		}
		reads.Contents = append(reads.Contents, listing)
	}
	if needs.Alerts {
		reads.Alerts = c.alerts()
	}
	for _, query := range needs.Metrics {
		reads.Metrics = append(reads.Metrics, c.errorRate(query))
	}
}

func (c *cluster) alerts() assessment.Reading {
	if c.monitoringDown {
		return assessment.Unreadable(errDown)
	}
	return assessment.ScoreAlerts(assessment.Alerts{Items: c.raised})
}

func (c *cluster) errorRate(query assessment.Query) assessment.Answer {
	if c.monitoringDown {
		return assessment.Answer{Query: query, Err: errDown}
	}
	var series assessment.Series
	for at := query.From; !at.After(query.To); at = at.Add(query.Step) {
		rate := 0.02
		for _, change := range c.errorRates {
			if change.At.Before(at) {
				rate = change.Value
			}
		}
		series.Samples = append(series.Samples, assessment.Sample{At: at, Value: rate * (1 + 0.03*math.Sin(float64(at.Unix())))})
	}
	return assessment.Answer{Query: query, Series: []assessment.Series{series}}
}

// closing stands for the write that tells a hook's Job that its change has ended.
const closing = "close"

// act carries a decision out. Like the real one, its apply keeps what others have added.
func (c *cluster) act(d delivery.Decision) error {
	if c.writeErr != nil && len(d.Apply)+len(d.Patch)+len(d.Delete) > 0 {
		return c.writeErr
	}
	for _, obj := range d.Apply {
		c.writes = append(c.writes, "apply "+obj.GetName())
		applied := obj.DeepCopy()
		applied.SetUID(types.UID(obj.GetName()))
		applied.SetResourceVersion(strconv.Itoa(len(c.writes)))
		if extra := c.field(obj.GetName(), "data", "extra"); extra != "" && extra != "(absent)" {
			_ = unstructured.SetNestedField(applied.Object, extra, "data", "extra")
		}
		if c.objects[obj.GetName()] = applied; c.admit != nil {
			c.admit(c)
		}
	}
	for _, patch := range d.Patch {
		c.writes = append(c.writes, "patch "+patch.Ref.Name)
		var operations []struct {
			Op, Path string
			Value    any
		}
		if err := json.Unmarshal(patch.Patch.JSON(), &operations); err != nil {
			return err
		}
		for _, o := range operations {
			path := strings.Split(o.Path, "/")[1:]
			if path[len(path)-1] = strings.ReplaceAll(path[len(path)-1], "~1", "/"); o.Path == "/metadata/annotations/settle~1course" {
				c.writes[len(c.writes)-1] = closing
			}
			if obj := c.objects[patch.Ref.Name].Object; o.Op == "remove" {
				unstructured.RemoveNestedField(obj, path...)
			} else if o.Op != "test" {
				_ = unstructured.SetNestedField(obj, o.Value, path...)
			}
		}
	}
	for _, deletion := range d.Delete {
		c.writes = append(c.writes, "delete "+deletion.Ref.Name)
		delete(c.objects, deletion.Ref.Name)
	}
	return nil
}

// decide is the loop of the package's documentation.
func decide(policy delivery.Policy, clock settle.Clock, state delivery.State, snapshot delivery.Snapshot, c *cluster) (delivery.Decision, error) {
	engine, err := delivery.New(policy, clock)
	if err != nil {
		return delivery.Decision{}, err
	}
	d, err := engine.Step(state, snapshot)
	for rounds := 1; err == nil && d.Needs.Any(); rounds++ {
		if rounds > 5 {
			return d, fmt.Errorf("still needs %+v", d.Needs)
		}
		c.answer(d.Needs, &snapshot.Reads)
		d, err = engine.Step(state, snapshot)
	}
	return d, err
}

// world is a clock, and the test that it runs in.
type world struct {
	*testing.T
	now time.Time
}

func newWorld(t *testing.T) *world { return &world{T: t, now: laws.Start} }

func (w *world) Now() time.Time { return w.now }

// run reconciles now and at each wake, for the time given.
func (w *world) run(length time.Duration, reconcile func() settle.Next) {
	w.Helper()
	for end := w.now.Add(length); ; {
		wake, ok := reconcile().Time()
		if ok && !wake.After(w.now) {
			w.Fatalf("the wake %v is not after %v", wake, w.now)
		}
		if !ok || wake.After(end) {
			w.now = end
			return
		}
		w.now = wake
	}
}

// target is a controller with one owner and one cluster.
type target struct {
	*world
	*cluster
	policy   delivery.Policy
	snapshot delivery.Snapshot
	state    delivery.State
	last     delivery.Decision
	// stores counts the writes of the state.
	stores int
}

func (w *world) target(name string, objects ...runtime.Object) *target {
	owner := &metav1.ObjectMeta{Namespace: "teams", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(w.now)}
	t := &target{world: w, cluster: newCluster(), snapshot: delivery.SnapshotOf(owner, tenantKind)}
	t.snapshot.Objects, t.snapshot.StartedAt, t.snapshot.Watched = objects, w.now, true
	return t
}

// assign does what a parent would.
func (t *target) assign(revision string, attempt int32, objects ...runtime.Object) {
	t.snapshot.Assignment, t.snapshot.Objects = &delivery.Assignment{Revision: revision, Attempt: attempt}, objects
}

// reconcile goes on until no write of its own would cause another.
func (t *target) reconcile() settle.Next {
	t.Helper()
	snapshot := t.snapshot
	for range 6 + 2*len(snapshot.Objects) + len(t.state.Prune.Inventory) {
		d, err := decide(t.policy, t.world, t.state, snapshot, t.cluster)
		if err != nil {
			t.Fatal(err)
		}
		if t.last = d; d.Changed {
			t.stores++
			t.state = throughJSON(t.T, d.State)
		}
		writes, failedBefore := len(t.writes), snapshot.WriteErr != nil
		snapshot.WriteErr = t.act(d)
		if !d.Changed && len(t.writes) == writes && (snapshot.WriteErr == nil || failedBefore) {
			return d.Next
		}
	}
	t.Fatalf("the writes do not end: %v", t.writes)
	return settle.Never()
}

func (t *target) runFor(length time.Duration) {
	t.Helper()
	t.run(length, t.reconcile)
}

// expect checks the last progress, whose message must contain each of the parts.
func (t *target) expect(activity settle.Activity, reason string, parts ...string) {
	t.Helper()
	expectProgress(t.T, t.last.Progress, activity, reason, parts...)
}

func expectProgress(t *testing.T, got settle.Progress, activity settle.Activity, reason string, parts ...string) {
	t.Helper()
	ok := got.Activity == activity && got.Reason == reason
	for _, part := range parts {
		ok = ok && strings.Contains(got.Message, part)
	}
	if !ok {
		t.Fatalf("the progress is %+v, want %s, %s and %q", got, activity, reason, parts)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// wrote checks the writes to the cluster since the last call, other than a closing.
func (t *target) wrote(want string) {
	t.Helper()
	equal(t, "the writes", strings.Join(slices.DeleteFunc(t.writes, func(w string) bool { return w == closing }), ", "), want)
	t.writes = nil
}

func throughJSON[T any](t *testing.T, value T) (decoded T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}
