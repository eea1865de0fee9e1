package adapter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle"
	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delivery"
)

// rigManager is the field manager of a rig's controller.
const rigManager = "rig"

// A rig is one owner and its controller, on the real server and a clock of its own. It reconciles
// only when a work queue would: at the wake, at an event of a watch, and when the owner has changed.
type rig struct {
	testing.TB
	*stage
	owner   *Widget
	objects []runtime.Object
	policy  delivery.Policy
	adjust  func(*adapter.Delivery)
	observe func(*Widget, delivery.Live)
	// assess, if set, makes the reconciles call Assess.
	assess  func(*adapter.Assessment)
	manager string
	// user, if set, is the one whose rights the controller has from its next restart.
	user string

	now        atomic.Int64
	wake       time.Time
	controller *adapter.Controller
	cluster    *adapter.Cluster
	queue      workqueue.TypedRateLimitingInterface[reconcile.Request]
	dialer     *connrotation.Dialer
	server     http.RoundTripper
	end        func()

	mu sync.Mutex
	// calls are those to the cluster, such as "PATCH /api/v1/namespaces/a/configmaps/b".
	calls []string
	// fault may answer a request in the server's place, or return nil and nil.
	fault func(*http.Request) (*http.Response, error)
	// watching counts the open watches.
	watching atomic.Int32
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return rigOn(t, startedStage(t), "shop")
}

func startedStage(t testing.TB) *stage {
	s := newStage()
	t.Cleanup(s.stop)
	s.start()
	return s
}

// rigOn adds an owner, with an operator of its own, to a namespace.
func rigOn(t testing.TB, s *stage, name string) *rig {
	r := &rig{TB: t, stage: s, owner: s.create(name, ""), manager: rigManager, adjust: func(*adapter.Delivery) {}, end: func() {}}
	r.now.Store(time.Now().Unix())
	r.restart()
	return r
}

func (r *rig) clock() time.Time { return time.Unix(r.now.Load(), 0) }

// restart forgets all that the controller has in memory.
func (r *rig) restart() {
	r.end()
	ctx, cancel := context.WithCancel(r.ctx)
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	r.end = func() { cancel(); queue.ShutDown() }
	r.Cleanup(r.end)
	own := rest.CopyConfig(config)
	r.dialer = connrotation.NewDialer(new(net.Dialer).DialContext)
	own.Dial, own.QPS, own.Impersonate.UserName = r.dialer.DialContext, 0, r.user
	var err error
	r.server, err = rest.TransportFor(config)
	must(err)
	own.Wrap(func(next http.RoundTripper) http.RoundTripper { return spy{next, r} })
	r.cluster, err = adapter.NewCluster("own", own)
	must(err)
	must(r.cluster.Start(ctx, queue))
	r.controller = adapter.New(r.Manager, r.namespace, adapter.Options{Manager: r.manager, Clock: settle.ClockFunc(r.clock)})
	r.queue, r.wake = queue, r.clock()
}

type spy struct {
	next http.RoundTripper
	r    *rig
}

func (s spy) RoundTrip(request *http.Request) (*http.Response, error) {
	call := request.Method + " " + request.URL.Path
	if request.URL.Query().Has("dryRun") {
		call = "TRY " + request.URL.Path
	}
	s.r.mu.Lock()
	// How many pings there are depends on how busy the machine is.
	if call != "GET /api" {
		s.r.calls = append(s.r.calls, call)
	}
	fault := s.r.fault
	s.r.mu.Unlock()
	if fault != nil {
		if answer, err := fault(request); answer != nil || err != nil {
			return answer, err
		}
	}
	if request.URL.Query().Has("watch") {
		s.r.watching.Add(1)
		context.AfterFunc(request.Context(), func() { s.r.watching.Add(-1) })
	}
	return s.next.RoundTrip(request)
}

// fail answers the requests that pass a test with an error. A nil test ends that.
func (r *rig) fail(code int32, message string, test func(*http.Request) bool) {
	r.intercept(func(request *http.Request) (*http.Response, error) {
		if test == nil || !test(request) {
			return nil, nil
		}
		return failure(code, message), nil
	})
}

func (r *rig) intercept(fault func(*http.Request) (*http.Response, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

func failure(code int32, message string) *http.Response {
	status := apierrors.NewGenericServerResponse(int(code), "", schema.GroupResource{}, "", "", 0, false).Status()
	status.Kind, status.APIVersion, status.Message = "Status", "v1", message
	body, _ := json.Marshal(status)
	return &http.Response{StatusCode: int(code), Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(string(body)))}
}

func writesTo(name string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		return r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+name)
	}
}

// takeCalls returns the calls since it was last asked.
func (r *rig) takeCalls() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

func (r *rig) takeWrites() []string {
	return slices.DeleteFunc(r.takeCalls(), func(call string) bool { return strings.HasPrefix(call, "GET") || strings.HasPrefix(call, "TRY") })
}

func (r *rig) Reconcile(ctx context.Context, w *Widget) (reconcile.Result, error) {
	if r.assess != nil {
		job := adapter.Assessment{Cluster: r.cluster, State: &w.Status.Delivery.Assessment, Conditions: &w.Status.Conditions}
		r.assess(&job)
		return r.controller.Assess(ctx, w, job)
	}
	job := adapter.Delivery{Cluster: r.cluster, Objects: r.objects, Policy: r.policy, State: &w.Status.Delivery, Conditions: &w.Status.Conditions}
	if r.adjust(&job); r.observe != nil {
		job.Observed = func(live delivery.Live) { r.observe(w, live) }
	}
	return r.controller.Deliver(ctx, w, job)
}

// reconcileNow reconciles once, whether or not that is due.
func (r *rig) reconcileNow() {
	if !r.reread() {
		r.wake = time.Time{}
		return
	}
	result, err := r.Reconcile(r.ctx, r.cached(r.owner))
	if r.wake = (time.Time{}); err != nil {
		r.wake = r.clock().Add(time.Second)
	} else if result.RequeueAfter > 0 {
		r.wake = r.clock().Add(result.RequeueAfter)
	}
	if before := r.owner.ResourceVersion; r.reread() && r.owner.ResourceVersion != before {
		r.wake = r.clock()
	}
}

func (r *rig) reread() (exists bool) {
	fresh := &Widget{}
	err := live.Get(r.ctx, client.ObjectKeyFromObject(r.owner), fresh)
	if must(client.IgnoreNotFound(err)); err == nil {
		r.owner = fresh
	}
	return err == nil
}

// step reconciles if that is due, and otherwise moves the clock toward end.
func (r *rig) step(end time.Time) {
	for quiet := 0; r.queue.Len() == 0 && quiet < 4 && (r.wake.IsZero() || r.wake.After(r.clock())); quiet++ {
		time.Sleep(5 * time.Millisecond) // Watches work in real time.
	}
	due := r.queue.Len() > 0 || !r.wake.IsZero() && !r.wake.After(r.clock())
	for r.queue.Len() > 0 {
		request, _ := r.queue.Get()
		r.queue.Done(request)
	}
	switch {
	case due:
		r.reconcileNow()
	case !r.wake.IsZero() && r.wake.Before(end):
		r.now.Store(r.wake.Add(time.Second - 1).Unix())
	default:
		r.now.Store(max(end.Unix(), r.now.Load()))
	}
}

// pass lets time pass.
func (r *rig) pass(d time.Duration) {
	time.Sleep(100 * time.Millisecond)
	for end, steps := r.clock().Add(d), 0; r.clock().Before(end); steps++ {
		if r.step(end); steps > 2000 {
			r.Fatalf("the reconciles do not end; %s", r.status())
		}
	}
}

// within waits for something to come true before the clock has moved on by d. At the end the
// clock stands still for a while, in case a watch is slow.
func (r *rig) within(d time.Duration, what string, done func() bool) {
	r.Helper()
	end, giveUp := r.clock().Add(d), time.Now().Add(patience)
	for r.step(r.clock()); !done(); {
		if strings.Contains(r.status(), "no matches for kind") && r.clock().Before(end) {
			time.Sleep(100 * time.Millisecond) // Discovery works in real time too.
		}
		if time.Now().After(giveUp) {
			r.Fatalf("%s: not within %v; %s", what, d, r.status())
		}
		r.step(slices.MinFunc([]time.Time{r.clock().Add(max(d/200, time.Second)), end}, time.Time.Compare))
	}
}

// want changes the desired objects, as an edit of the owner's spec would.
func (r *rig) want(objects ...runtime.Object) {
	r.objects = objects
	r.editOwner(fmt.Sprintf("spec: {color: '%d'}", r.owner.Generation))
}

func (r *rig) editOwner(patch string) {
	r.edit(r.owner, "person", patch)
	r.reread()
	r.wake = r.clock()
}

// has delivers objects, and waits until they are Ready.
func (r *rig) has(objects ...runtime.Object) {
	r.Helper()
	r.want(objects...)
	r.says("Ready=True")
}

func (r *rig) status() string {
	ready := meta.FindStatusCondition(r.owner.Status.Conditions, settle.ConditionReady)
	if ready == nil || ready.ObservedGeneration != r.owner.Generation {
		return "no word on this generation"
	}
	return fmt.Sprintf("Ready=%s %s: %s", ready.Status, ready.Reason, ready.Message)
}

// says waits until the Ready condition holds all the parts.
func (r *rig) says(parts ...string) {
	r.Helper()
	r.saysWithin(3*time.Minute, parts...)
}

func (r *rig) saysWithin(d time.Duration, parts ...string) {
	r.Helper()
	r.within(d, fmt.Sprintf("saying %q", parts), func() bool { return holdsAll(r.status(), parts...) })
}

func holdsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// rests checks that a whole drift period passes without a write.
func (r *rig) rests() {
	r.Helper()
	r.pass(time.Minute)
	r.takeCalls()
	if r.pass(11 * time.Hour); !strings.HasPrefix(r.status(), "Ready=True") {
		r.Errorf("at rest: %s", r.status())
	}
	r.same("the writes at rest", r.takeWrites(), "[]")
}

func (r *rig) same(what string, got any, want string) {
	r.Helper()
	if shown := fmt.Sprint(got); shown != want {
		r.Errorf("%s: got %s, want %s; %s", what, shown, want, r.status())
	}
}

// events waits for the Events of a reason, and returns their notes.
func (r *rig) events(reason string) (notes []string) {
	eventually(func() error {
		var list eventsv1.EventList
		must(live.List(r.ctx, &list, client.InNamespace(r.namespace)))
		for _, e := range list.Items {
			if e.Reason == reason {
				notes = append(notes, e.Note)
			}
		}
		return expect(len(notes) > 0, "there is no Event %s", reason)
	})
	return notes
}

// manifest parses an object of the form "apps/v1 Deployment web". If its kind has a namespace,
// that is the rig's. In the name and the fields, $NS stands for that too.
func (r *rig) manifest(name, fields string, args ...any) *unstructured.Unstructured {
	own := strings.NewReplacer("$NS", r.namespace)
	data, err := yaml.YAMLToJSON([]byte(own.Replace(fmt.Sprintf("{"+fields+"}", args...))))
	must(err)
	words, obj := strings.Fields(own.Replace(name)), &unstructured.Unstructured{}
	must(utiljson.Unmarshal(data, &obj.Object))
	obj.SetAPIVersion(words[0])
	obj.SetKind(words[1])
	if obj.SetName(words[2]); obj.GetNamespace() == "" && !slices.Contains(clusterScoped, words[1]) {
		obj.SetNamespace(r.namespace)
	}
	return obj
}

var clusterScoped = []string{"Namespace", "CustomResourceDefinition", "ClusterRole", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}

func (r *rig) configMap(name, value string) *unstructured.Unstructured {
	return r.manifest("v1 ConfigMap "+name, "data: {value: %q}", value)
}

// owned gives an object a reference to the rig's owner, as many operators do.
func (r *rig) owned(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(r.owner, schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})})
	return obj
}

// padded adds three ConfigMaps, so that dropping the others needs no approval.
func (r *rig) padded(objects ...runtime.Object) []runtime.Object {
	return append(objects, r.configMap("x", ""), r.configMap("y", ""), r.configMap("z", ""))
}

// deployment has more fields in its container, and in its spec.
func (r *rig) deployment(container, spec string) *unstructured.Unstructured {
	return r.manifest("apps/v1 Deployment web", `spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, %s}]}}, %s}`, container, spec)
}

func (r *rig) job(name, image, spec string) *unstructured.Unstructured {
	return r.manifest("batch/v1 Job "+name, "spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: %q}]}}, %s}", image, spec)
}

// definition defines the kind Kettle in a group of the rig's own. The last version is stored.
func (r *rig) definition(versions ...string) *unstructured.Unstructured {
	for i, version := range versions {
		if !strings.Contains(version, "schema:") {
			version += ", schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
		}
		if !strings.Contains(version, "served:") {
			version += ", served: true"
		}
		versions[i] = fmt.Sprintf("{storage: %t, name: %s}", i == len(versions)-1, version)
	}
	return r.manifest("apiextensions.k8s.io/v1 CustomResourceDefinition kettles.$NS.test",
		"spec: {group: $NS.test, scope: Namespaced, names: {kind: Kettle, plural: kettles}, versions: [%s]}", strings.Join(versions, ","))
}

// get returns the live copy of an object, or nil.
func (r *rig) get(obj client.Object) *unstructured.Unstructured {
	got := &unstructured.Unstructured{}
	got.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	err := live.Get(r.ctx, client.ObjectKeyFromObject(obj), got)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	must(err)
	return got
}

func (r *rig) exists(obj client.Object) bool {
	got := r.get(obj)
	return got != nil && got.GetDeletionTimestamp() == nil
}

// field prints a part of a live object. The path is like spec/ports/0/name.
func (r *rig) field(obj client.Object, path string) string {
	got := r.get(obj)
	if got == nil {
		return "(absent)"
	}
	var value any = got.Object
	for segment := range strings.SplitSeq(path, "/") {
		if list, isList := value.([]any); isList {
			value = list[segment[0]-'0']
		} else {
			fields, _ := value.(map[string]any)
			value = fields[segment]
		}
	}
	return fmt.Sprint(value)
}

// The methods below are what other writers do.

// awaitWatch gives the controller's watch real time to show a write, so that no test depends on how
// busy the machine is. It gives up in the end, since some tests hold a watch back.
func (r *rig) awaitWatch(obj client.Object) {
	for end := time.Now().Add(5 * time.Second); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		watched := r.cluster.WatchedVersion(obj)
		if watched == "" || watched == r.field(obj, "metadata/resourceVersion") {
			return
		}
	}
}

func (r *rig) add(obj *unstructured.Unstructured, manager string) {
	eventually(func() error { return live.Create(r.ctx, obj.DeepCopy(), client.FieldOwner(manager)) })
}

func (r *rig) apply(obj *unstructured.Unstructured, manager string) {
	must(live.Apply(r.ctx, client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), client.FieldOwner(manager), client.ForceOwnership))
	r.awaitWatch(obj)
}

func (r *rig) remove(obj client.Object) {
	must(live.Delete(r.ctx, obj.DeepCopyObject().(client.Object), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	r.awaitWatch(obj)
}

func mergePatch(patch string) client.Patch {
	data, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
	must(err)
	return client.RawPatch(types.MergePatchType, data)
}

func (r *rig) edit(obj client.Object, manager, patch string) {
	must(live.Patch(r.ctx, obj.DeepCopyObject().(client.Object), mergePatch(patch), client.FieldOwner(manager)))
	r.awaitWatch(obj)
}

func (r *rig) report(obj client.Object, status string) {
	must(live.Status().Patch(r.ctx, obj.DeepCopyObject().(client.Object), mergePatch("status: {"+status+"}")))
	r.awaitWatch(obj)
}

// runPods reports that all of a Deployment's pods are available.
func (r *rig) runPods(d client.Object) {
	r.report(d, fmt.Sprintf("observedGeneration: %s, replicas: %[2]s, updatedReplicas: %[2]s, readyReplicas: %[2]s, availableReplicas: %[2]s",
		r.field(d, "metadata/generation"), r.field(d, "spec/replicas")))
}

// runs delivers a Deployment and other objects, and keeps its pods running until they are Ready.
func (r *rig) runs(d *unstructured.Unstructured, others ...runtime.Object) {
	r.Helper()
	r.want(append(others, d)...)
	r.awaitPods(d)
}

func (r *rig) awaitPods(d *unstructured.Unstructured) {
	r.Helper()
	r.within(3*time.Minute, "Ready", func() bool {
		if r.exists(d) {
			r.runPods(d)
		}
		return strings.HasPrefix(r.status(), "Ready=True")
	})
}

// finish waits for a Job that has yet to run, and ends it.
func (r *rig) finish(job client.Object, succeeds bool) {
	r.Helper()
	r.within(3*time.Minute, "a new Job", func() bool { return r.exists(job) && r.field(job, "status/startTime") == "<nil>" })
	status := `startTime: "2030-01-01T00:00:00Z", conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", reason: BackoffLimitExceeded}]`
	if succeeds {
		status = `startTime: "2030-01-01T00:00:00Z", completionTime: "2030-01-01T00:00:09Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]`
	}
	r.report(job, status)
}
