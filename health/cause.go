package health

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// Cause says why the pods of a Deployment, StatefulSet, DaemonSet or Job do not work, as in
// `pod web-5f7c-x2 cannot pull the image "web:bad" (ImagePullBackOff)`. It returns "" for any other
// kind, and while the pods are merely on their way. Only those of the current revision count.
//
// It calls list for the ReplicaSets, Pods and Events that it needs, and for nothing once it has an
// answer. Return nil for what you cannot read. Objects that a query does not select do no harm.
func Cause(workload runtime.Object, list func(Query) []runtime.Object) string {
	w := troubled{subjectOf(object.Of(workload)), object.GVK(workload).GroupKind().String(), list}
	known := slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch"}, w.kind)
	if !known || list == nil || w.kind != "Job.batch" && w.unseenSpec() != "" {
		return ""
	}
	if refused := w.condition("ReplicaFailure"); refused.isTrue() {
		return text.Message(explain("its pods cannot be created", refused.Get("message").Str()))
	}
	pods := w.currentPods()
	for _, pod := range pods {
		if cause := pod.trouble(); cause != "" {
			return text.Message("pod " + pod.name() + " " + cause)
		}
	}
	return text.Message(w.causeInEvents(pods))
}

// manyPods is as many as a caller may be expected to list. Of a larger workload, only the pods of
// the current revision are asked for, so that the few that are new are among them.
const manyPods = 100

// troubled is a workload whose cause is sought.
type troubled struct {
	subject
	kind string
	list func(Query) []runtime.Object
}

func (s *subject) name() string { return s.metadata.Get("name").Str() }
func (s *subject) uid() string  { return s.metadata.Get("uid").Str() }

// controlled returns the objects of a kind that an owner controls, and that are not being deleted,
// sorted by name. They must also have the labels in more.
func (w *troubled) controlled(owner *subject, kind schema.GroupVersionKind, more labels.Set) (found []subject) {
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fieldsOf(owner.spec.Get("selector")), &written) != nil {
		return nil
	}
	written.MatchLabels = labels.Merge(written.MatchLabels, more)
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return nil
	}
	isOwner := func(reference object.Value) bool { return reference.Get("uid").Str() == owner.uid() }
	for _, obj := range w.list(Query{GroupVersionKind: kind, Namespace: w.metadata.Get("namespace").Str(), Selector: selector}) {
		s := subjectOf(object.Of(obj))
		owners := slices.Collect(s.metadata.Get("ownerReferences").Items())
		if object.GVK(obj).Kind == kind.Kind && slices.ContainsFunc(owners, isOwner) && !s.deleting() {
			found = append(found, s)
		}
	}
	slices.SortFunc(found, func(a, b subject) int { return cmp.Compare(a.name(), b.name()) })
	return found
}

func (w *troubled) currentPods() []subject {
	podKind := schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	var label, revision string
	switch w.kind {
	case "Job.batch":
		return w.controlled(&w.subject, podKind, nil)
	case "Deployment.apps":
		for _, set := range w.controlled(&w.subject, schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "ReplicaSet"}, nil) {
			if reflect.DeepEqual(set.template(), w.template()) {
				return withoutReplaced(w.controlled(&set, podKind, nil), set.number(set.spec, "replicas"))
			}
		}
		return nil
	case "StatefulSet.apps":
		label, revision = "controller-revision-hash", w.status.Get("updateRevision").Str()
	default:
		label, revision = "pod-template-generation", w.annotation("deprecated.daemonset.template.generation")
	}
	var narrowed labels.Set
	if revision != "" && w.count("replicas")+w.count("currentNumberScheduled") > manyPods {
		narrowed = labels.Set{label: revision}
	}
	return slices.DeleteFunc(w.controlled(&w.subject, podKind, narrowed), func(pod subject) bool {
		if own := pod.metadata.Get("labels", label).Str(); own != "" && revision != "" {
			return own != revision
		}
		return !slices.Equal(imagesOf(pod.spec), imagesOf(w.spec.Get("template", "spec")))
	})
}

// withoutReplaced leaves out the failed pods of a ReplicaSet that has enough others. They stay until they are collected.
func withoutReplaced(pods []subject, replicas int64) []subject {
	others := slices.DeleteFunc(slices.Clone(pods), func(pod subject) bool { return pod.status.Get("phase").Str() == "Failed" })
	if int64(len(others)) < max(replicas, 1) {
		return pods
	}
	return others
}

// template returns a pod template without the label that a Deployment adds to its ReplicaSets' copies.
func (s *subject) template() [3]map[string]any {
	template := s.spec.Get("template")
	kept := map[string]any{}
	maps.Copy(kept, fieldsOf(template.Get("metadata", "labels")))
	delete(kept, "pod-template-hash")
	return [...]map[string]any{fieldsOf(template.Get("spec")), fieldsOf(template.Get("metadata", "annotations")), kept}
}

func fieldsOf(v object.Value) map[string]any {
	raw, _ := v.Unstructured()
	fields, _ := raw.(map[string]any)
	return fields
}

func imagesOf(podSpec object.Value) (images []string) {
	for container := range podSpec.Get("containers").Items() {
		images = append(images, container.Get("image").Str())
	}
	return images
}

// trouble says what a pod's own status shows to be wrong, in words that follow its name.
func (s *subject) trouble() string {
	if scheduled := s.condition("PodScheduled"); scheduled.isFalse() {
		return explain("cannot be scheduled", cmp.Or(scheduled.Get("message").Str(), scheduled.reason()))
	}
	if cause := s.findContainer(containerTrouble); cause != "" {
		return cause
	}
	if s.status.Get("phase").Str() == "Failed" {
		return explain("has failed", cmp.Or(s.status.Get("message").Str(), s.status.Get("reason").Str()))
	}
	return ""
}

// containerTrouble leaves out the message with which a container ended, since that may be from its log.
func containerTrouble(c object.Value) string {
	waiting, name := c.Get("state", "waiting"), c.Get("name").Str()
	reason, ended := waiting.Get("reason").Str(), c.Get("state", "terminated")
	if !ended.Exists() {
		ended = c.Get("lastState", "terminated")
	}
	code, _ := ended.Get("exitCode").Int()
	exit := fmt.Sprintf("exited with code %d", code)
	if ended.Get("reason").Str() == "OOMKilled" {
		exit = fmt.Sprintf("ran out of memory (OOMKilled, exit code %d)", code)
	}
	switch {
	case c.Get("ready").Bool():
	case strings.Contains(reason, "Image"):
		return explain(fmt.Sprintf("cannot pull the image %q (%s)", c.Get("image").Str(), reason), waiting.Get("message").Str())
	case reason == "CrashLoopBackOff" && !ended.Exists():
		return "keeps crashing (CrashLoopBackOff) in container " + name
	case reason == "CrashLoopBackOff":
		return "keeps crashing (CrashLoopBackOff): container " + name + " " + exit
	case cannotStart(c) != "":
		return explain("cannot start container "+name+" ("+reason+")", whyWaiting(waiting))
	case code != 0:
		return "has crashed: container " + name + " " + exit
	}
	return ""
}

// causeInEvents finds what no status shows: a volume that cannot be mounted, a probe that fails,
// and for any kind but a Deployment, pods that the API server refuses.
func (w *troubled) causeInEvents(pods []subject) string {
	for _, pod := range pods {
		switch phase := pod.status.Get("phase").Str(); {
		case phase == "Pending":
			if message := w.lastWarning(&pod, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"); message != "" {
				return "pod " + pod.name() + " cannot start: " + message
			}
			return ""
		case phase == "Running" && pod.condition("Ready").isFalse():
			if message := w.lastWarning(&pod, "Unhealthy"); message != "" {
				probe, _, _ := strings.Cut(message, ":") // What follows may be the output of a command.
				return "pod " + pod.name() + " is not ready: " + probe
			}
			return ""
		}
	}
	lacking := map[string]bool{
		"StatefulSet.apps": w.count("replicas") < w.number(w.spec, "replicas"),
		"DaemonSet.apps":   w.count("currentNumberScheduled") < w.count("desiredNumberScheduled") || len(pods) == 0,
		"Job.batch":        len(pods) == 0 && w.count("active") == 0,
	}
	if lacking[w.kind] {
		if message := w.lastWarning(&w.subject, "FailedCreate"); message != "" {
			// What comes before the reason has a name that is drawn anew for each try.
			if _, reason, found := strings.Cut(message, " is forbidden: "); found {
				message = reason
			}
			return "its pods cannot be created: " + message
		}
	}
	return ""
}

// lastWarning returns the message of the latest Event about an object that has one of the reasons.
// Of those about the workload, only the ones since its spec was last written count.
func (w *troubled) lastWarning(about *subject, reasons ...string) (message string) {
	var latest time.Time
	for entry := range about.metadata.Get("managedFields").Items() {
		if at, _ := entry.Get("time").Time(); entry.Get("subresource").Str() == "" && at.After(latest) && about == &w.subject {
			latest = at
		}
	}
	query := Query{
		GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Event"}, Namespace: w.metadata.Get("namespace").Str(),
		Selector: labels.Everything(), Fields: "type=Warning,involvedObject.name=" + about.name(),
	}
	for _, obj := range w.list(query) {
		event := object.Of(obj)
		uid := event.Get("involvedObject", "uid").Str()
		if event.Get("involvedObject", "name").Str() != about.name() || uid != "" && uid != about.uid() || !slices.Contains(reasons, event.Get("reason").Str()) {
			continue
		}
		at, _ := event.Get("metadata", "creationTimestamp").Time()
		for _, field := range []object.Value{event.Get("lastTimestamp"), event.Get("series", "lastObservedTime")} {
			if last, known := field.Time(); known {
				at = last
			}
		}
		if own := event.Get("message").Str(); cmp.Or(at.Compare(latest), cmp.Compare(own, message)) > 0 {
			latest, message = at, own
		}
	}
	return strings.TrimPrefix(message, "(combined from similar events): ")
}
