package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/examples/operator/api/v1alpha1"
	"github.com/settle/settle/rollout"
	"github.com/settle/settle/settletest"
)

// The invariants.
const (
	capHolds         = "the cap holds"
	budgetHolds      = "the budget holds"
	stagesInOrder    = "no stage opens early"
	onlyRollout      = "only the rollout changes a revision"
	storedFirst      = "a change is stored before it is made"
	landedFirst      = "nothing is judged before it landed"
	badIsNotGood     = "nothing bad is called good"
	prunesAreSafe    = "nothing is wrongly pruned"
	restoreHolds     = "nothing is written or pruned during a restore"
	reportFollows    = "a report follows the target's health"
	rollbackHasCause = "only a failure rolls back"
	failedStaysOut   = "a failed revision is not put back"
	converges        = "it converges"
	stopsWriting     = "it stops writing"
)

// A checker looks at every cluster after every write, and compares what the operator did
// with what is true. It calls no engine. It knows that the cap is one and the budget none.
type checker struct {
	outside *outside
	release v1alpha1.Release
	targets map[string]*target
	// stored has the phase in which the Release's status first showed each try in flight.
	stored map[try]rollout.Phase
	// needs has the ConfigMaps of each version, and versions the version of each revision.
	needs    map[string][]string
	versions map[string]string
	// restored holds the targets that nobody has confirmed since a restore.
	restored map[string]bool
	// broken is the first invariant that did not hold.
	broken error
}

// A try is one attempt on one target.
type try struct {
	target  string
	attempt int32
}

// A target is what the checker last saw of one, and remembers.
type target struct {
	name     string
	delivery v1alpha1.Delivery
	// objects has the Deployment and the ConfigMaps, under names such as "ConfigMap legacy".
	objects map[string]client.Object
	// running is the version whose pods are available, if any, and since is when that last changed.
	running string
	since   time.Time
	// passed has when each version was first judged to work, and proved when it had first run well for a whole soak since.
	passed, proved map[string]time.Time
	// due lists the versions that it was given and may still get, in order.
	due []string
	// begun holds the versions that its stored status has named.
	begun []string
	// byHand is set while its next change is the scenario's, and touched is when the last such came.
	byHand  bool
	touched time.Time
}

func newChecker(o *outside) *checker {
	c := &checker{outside: o, targets: map[string]*target{}, stored: map[try]rollout.Phase{}, needs: map[string][]string{}, versions: map[string]string{}, restored: map[string]bool{}}
	for _, name := range targets {
		c.targets[name] = &target{name: name, passed: map[string]time.Time{}, proved: map[string]time.Time{}}
	}
	return c
}

func (c *checker) require(holds bool, invariant, format string, args ...any) {
	if !holds && c.broken == nil {
		c.broken = fmt.Errorf("%s: "+format, append([]any{invariant}, args...)...)
	}
}

func (c *checker) look(w *settletest.World) error {
	for _, name := range targets {
		c.targets[name].noteSoak()
	}
	if release := newRelease(); changed(w, release, &c.release) {
		before := c.release
		c.release = *release
		c.releaseWritten(&before)
	}
	for _, name := range targets {
		t := c.targets[name]
		if delivery := deliveryOf(name); changed(w, delivery, &t.delivery) {
			before := t.delivery
			t.delivery = *delivery
			c.deliveryWritten(t, &before)
		}
		c.lookAtMember(w, t)
	}
	return c.broken
}

func (t *target) noteSoak() {
	passed := t.passed[t.running]
	if passed.IsZero() || !t.proved[t.running].IsZero() {
		return
	}
	if end := slices.MaxFunc([]time.Time{passed, t.since}, time.Time.Compare).Add(soak); !time.Now().Before(end) {
		t.proved[t.running] = end
	}
}

// changed reads obj, and reports whether it exists in another version than last.
func changed(w *settletest.World, obj, last client.Object) bool {
	return w.Get(obj) && obj.GetResourceVersion() != last.GetResourceVersion()
}

func versionOf(manifests []runtime.RawExtension) string {
	var first metav1.PartialObjectMetadata
	if len(manifests) == 0 || json.Unmarshal(manifests[0].Raw, &first) != nil {
		return ""
	}
	return first.Labels["version"]
}

func (c *checker) flawed(version string) bool {
	return slices.ContainsFunc(targets, func(name string) bool { return c.outside.flawOf(run{name, version}) != sound })
}

// disturbed reports whether the scenario touched a target so lately that the operator may not know.
func (t *target) disturbed() bool { return time.Since(t.touched) < time.Minute }

func (c *checker) releaseWritten(before *v1alpha1.Release) {
	state, wanted := c.release.Status.Rollout, versionOf(c.release.Spec.Manifests)
	c.versions[revisionOf(v1alpha1.Content{Manifests: c.release.Spec.Manifests})] = wanted
	for _, flight := range state.Flights {
		for _, name := range flight.Targets {
			if t := (try{name, flight.Attempt}); c.stored[t] == "" {
				c.stored[t] = state.Phase
			}
		}
	}
	if version := c.versions[state.Revision]; state.Phase == rollout.PhaseRollingBack && before.Status.Rollout.Phase != state.Phase {
		c.require(c.flawed(version), rollbackHasCause, "%s is sound", version)
	}
	if isReady(&c.release, c.release.Status.Conditions) && !isReady(before, before.Status.Conditions) && len(c.restored) == 0 {
		for _, name := range targets {
			_, proved := c.targets[name].proved[wanted]
			c.require(proved, badIsNotGood, "the Release is Ready, and %s has not soaked on %s", wanted, name)
		}
	}
}

func isReady(obj client.Object, conditions []metav1.Condition) bool {
	ready := meta.FindStatusCondition(conditions, "Ready")
	return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == obj.GetGeneration()
}

func (c *checker) deliveryWritten(t *target, before *v1alpha1.Delivery) {
	if spec := t.delivery.Spec; spec.Revision != before.Spec.Revision || spec.Attempt != before.Spec.Attempt {
		t.due = append(t.due, c.versions[spec.Revision])
		if !c.restored[t.name] {
			c.given(t, c.versions[spec.Revision])
		}
	}

	was, is := before.Status.Assessment, t.delivery.Status.Assessment
	if is.Revision != was.Revision {
		t.begun = append(t.begun, c.versions[is.Revision])
	}
	if t.disturbed() || c.restored[t.name] {
		return
	}
	version, sameTry := c.versions[is.Revision], was.Revision == is.Revision && was.Attempt == is.Attempt
	if is.Score != nil && (!sameTry || was.Score == nil) {
		for _, name := range c.objectsOf(version) {
			c.require(t.versionOf(name) == version, landedFirst, "%s has a score for %s, and its %s is at %q", t.name, version, name, t.versionOf(name))
		}
	}
	if is.Verdict == assessment.Effective && (!sameTry || was.Verdict != is.Verdict) {
		c.require(t.running == version, badIsNotGood, "%s is Effective on %s, which runs %q", version, t.name, t.running)
		c.require(c.outside.flawOf(run{t.name, version}) == sound, badIsNotGood, "%s is Effective on %s, where it has a flaw", version, t.name)
		c.require(!c.outside.prometheusDown, badIsNotGood, "%s is Effective on %s, and Prometheus is down", version, t.name)
		t.passed[version] = cmp.Or(t.passed[version], time.Now())
	}
}

func (c *checker) objectsOf(version string) []string {
	names := []string{"Deployment web"}
	for _, name := range c.needs[version] {
		names = append(names, "ConfigMap "+name)
	}
	return names
}

// given checks the moment at which a target is given a version.
func (c *checker) given(t *target, version string) {
	phase := c.stored[try{t.name, t.delivery.Spec.Attempt}]
	c.require(phase != "", onlyRollout, "%s is given %s, and no stored state says so", t.name, version)
	for _, name := range targets {
		other := c.targets[name]
		has := c.versions[other.delivery.Spec.Revision]
		if other == t || has == "" {
			continue
		}
		_, proved := other.proved[has]
		flawed := c.outside.flawOf(run{name, has}) != sound
		c.require(proved && (other.running == has || !other.touched.IsZero()) || flawed && other.failed(), capHolds, "%s is given %s while %s is busy with %s", t.name, version, name, has)
		c.require(!flawed || has != version, budgetHolds, "%s is given %s, which has failed on %s", t.name, version, name)
	}
	if t.name != canary && phase != rollout.PhaseRollingBack {
		at, proved := c.targets[canary].proved[version]
		c.require(proved && time.Since(at) >= stageWait, stagesInOrder, "%s is given %s before the canary has soaked and waited", t.name, version)
	}
}

// failed reports whether the target has said that what it was last given does not work.
func (t *target) failed() bool {
	spec, is := t.delivery.Spec, t.delivery.Status.Assessment
	return is.Verdict == assessment.Ineffective && is.Revision == spec.Revision && is.Attempt == spec.Attempt
}

func (t *target) versionOf(object string) string {
	if t.objects[object] == nil {
		return ""
	}
	return t.objects[object].GetLabels()["version"]
}

func (c *checker) lookAtMember(w *settletest.World, t *target) {
	member, namespace, _ := strings.Cut(t.name, "/")
	before, running := t.objects, ""
	t.objects = map[string]client.Object{}
	if d := appOf(t.name); w.In(member).Get(d) {
		t.objects["Deployment web"] = d
		// The status still counts the old pods until the new revision is observed.
		if d.Status.AvailableReplicas > 0 && d.Status.UpdatedReplicas > 0 {
			running = cmp.Or(t.running, imageOf(d))
		}
	}
	var configs corev1.ConfigMapList
	w.In(member).List(&configs, client.InNamespace(namespace))
	for i, config := range configs.Items {
		t.objects["ConfigMap "+config.Name] = &configs.Items[i]
	}
	if running != t.running {
		t.running, t.since = running, time.Now()
		c.outside.change(func() {
			c.outside.started[t.name] = append(c.outside.started[t.name], start{t.since, c.outside.flaws[run{t.name, running}]})
		})
	}

	both := maps.Clone(t.objects)
	maps.Copy(both, before)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		old, now := before[name], t.objects[name]
		switch {
		case old != nil && now != nil && sameContent(old, now):
		case t.byHand:
			t.byHand, t.touched = false, time.Now()
		case now == nil:
			c.pruned(t, name)
		case old == nil || now.GetGeneration() == 0 || now.GetGeneration() != old.GetGeneration(): // It is more than the status.
			c.written(t, name)
		}
	}
}

// sameContent is true too if only the version has changed, which is how settletest causes a conflict.
func sameContent(old, now client.Object) bool {
	if old.GetResourceVersion() == now.GetResourceVersion() {
		return true
	}
	old = old.DeepCopyObject().(client.Object)
	old.SetResourceVersion(now.GetResourceVersion())
	return reflect.DeepEqual(old, now)
}

func (c *checker) written(t *target, object string) {
	version := t.versionOf(object)
	c.require(!c.restored[t.name], restoreHolds, "%s of %s is written", object, t.name)
	c.require(!t.failed() || version != c.versions[t.delivery.Spec.Revision], failedStaysOut, "%s of %s is at %s again", object, t.name, version)
	// It may skip a version that it was given, and never goes back to one.
	at := slices.Index(t.due, version)
	c.require(at >= 0, onlyRollout, "%s of %s is at %s, and is due %v", object, t.name, version, t.due)
	t.due = t.due[max(at, 0):]
	c.require(slices.Contains(t.begun, version), storedFirst, "%s of %s is at %s, and its status has named only %v", object, t.name, version, t.begun)
}

func (c *checker) pruned(t *target, object string) {
	version := t.versionOf("Deployment web")
	_, proved := t.proved[version]
	c.require(!c.restored[t.name], restoreHolds, "%s of %s is deleted", object, t.name)
	c.require(proved, prunesAreSafe, "%s of %s is deleted before %s has soaked", object, t.name, version)
	c.require(!slices.Contains(c.objectsOf(version), object), prunesAreSafe, "%s of %s is deleted, and %s needs it", object, t.name, version)
}

// runs requires that a target has the objects of a version, unedited, and no others.
func (c *checker) runs(name, version string) {
	t := c.targets[name]
	has, want := slices.Sorted(maps.Keys(t.objects)), slices.Sorted(slices.Values(c.objectsOf(version)))
	c.require(t.running == version && slices.Equal(has, want), converges, "%s runs %q with %v, not %s with %v", name, t.running, has, version, want)
	for _, object := range has {
		content := ""
		switch obj := t.objects[object].(type) {
		case *appsv1.Deployment:
			content = imageOf(obj)
		case *corev1.ConfigMap:
			content = obj.Data["version"]
		}
		c.require(content == version, converges, "%s of %s holds %q, not %s", object, name, content, version)
	}
}

// resourceVersions changes with every write to an object that the checker knows.
func (c *checker) resourceVersions() map[string]string {
	versions := map[string]string{"Release": c.release.ResourceVersion}
	for name, t := range c.targets {
		versions["Delivery of "+name] = t.delivery.ResourceVersion
		for object, obj := range t.objects {
			versions[object+" of "+name] = obj.GetResourceVersion()
		}
	}
	return versions
}
