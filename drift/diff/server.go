package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// asStored returns a desired struct as the server would store it, without the
// fields that it drops or overwrites.
func asStored(s *shape, desired, live map[string]any) map[string]any {
	rewritten := func(key string) bool { return desired[key] != nil && !sameValue(desired[key], live[key]) }
	switch {
	case s == corePodSpec && asString(desired["serviceAccount"]) != "" && rewritten("serviceAccount"):
		stored := without(desired, "serviceAccount")
		stored["serviceAccountName"] = serviceAccountOf(desired)
		return stored
	case s == coreServiceSpec && asString(desired["type"]) == "ExternalName" && rewritten("internalTrafficPolicy"):
		return without(desired, "internalTrafficPolicy")
	case s == coreReplicationControllerSpec && len(asMap(desired["selector"])) == 0 && rewritten("selector"):
		return without(desired, "selector")
	}
	return desired
}

// serviceAccountOf returns the name that the server stores in both of a pod's
// fields for it. The newer field wins.
func serviceAccountOf(pod map[string]any) string {
	return cmp.Or(asString(pod["serviceAccountName"]), asString(pod["serviceAccount"]), "default")
}

// serverPaths collects the paths that the server sets in one particular object. They
// cannot go in serverDefaults, which holds wherever a struct is used: the server
// sets a Pod's nodeName, but not that of a pod template.
type serverPaths struct{ *pattern }

// ignore leaves out a path. Unlike a rule, it does not keep a map that holds it from being removed whole.
func (p serverPaths) ignore(pointer string) { p.insert(effects{}, pointer).ignored = true }

// sets marks paths at which the server chooses the value, unless one is desired.
func (p serverPaths) sets(pointers ...string) { p.insert(effects{serverSet: true}, pointers...) }

// addsItems marks the items of a live list that the server adds.
func (p serverPaths) addsItems(pointer string, list any, added func(item any) bool) {
	for i, item := range asList(list) {
		if added(item) {
			p.sets(pointer + "/" + strconv.Itoa(i))
		}
	}
}

// markCopiedEntries marks the entries of a live map that the server copies from another.
func (p serverPaths) markCopiedEntries(pointer string, live, source any) {
	from := asMap(source)
	for key, value := range asMap(live) {
		if sameValue(from[key], value) {
			p.sets(pointer + "/" + escape(key))
		}
	}
}

// serverManaged returns the paths that the server sets or overwrites in this object,
// as a pattern like that of a rule.
func serverManaged(id identity, desired, live map[string]any) *pattern {
	p, spec := serverPaths{newPattern()}, live["spec"]
	switch s := shapeOf(id); s {
	case rbacClusterRole:
		if asMap(desired["aggregationRule"]) != nil {
			p.ignore("/rules")
		}
	case coreService:
		// The server drops the settings of an affinity that is off.
		if !hasSessionAffinity(desired) && !hasSessionAffinity(live) {
			p.ignore("/spec/sessionAffinityConfig")
		}
	case corePod:
		p.admittedPod(spec)
		p.mergedLabelKeys(spec)
	case batchJob:
		p.markCopiedEntries("/metadata/labels", dig(live, "metadata", "labels"), dig(spec, "template", "metadata", "labels"))
		for _, label := range [...]string{"controller-uid", "job-name", "batch.kubernetes.io~1controller-uid", "batch.kubernetes.io~1job-name"} {
			p.sets("/spec/template/metadata/labels/"+label, "/spec/selector/matchLabels/"+label)
		}
		p.sets("/spec/selector")
	case coreReplicationController:
		p.markCopiedEntries("/metadata/labels", dig(live, "metadata", "labels"), dig(spec, "template", "metadata", "labels"))
	case networkingIngress:
		p.sets("/spec/ingressClassName")
	case coreNamespace:
		p.sets("/metadata/labels/kubernetes.io~1metadata.name")
	case corePersistentVolumeClaim, corePersistentVolume:
		if s == corePersistentVolumeClaim {
			p.sets("/spec/volumeName", "/spec/storageClassName")
		}
		p.sets("/metadata/annotations/pv.kubernetes.io~1*", "/metadata/annotations/volume.kubernetes.io~1*", "/metadata/annotations/volume.beta.kubernetes.io~1storage-provisioner")
		p.addsItems("/metadata/finalizers", dig(live, "metadata", "finalizers"), func(name any) bool {
			return strings.HasPrefix(asString(name), "kubernetes.io/pv")
		})
	case coreLimitRange:
		for i, limit := range asList(dig(spec, "limits")) {
			pointer := "/spec/limits/" + strconv.Itoa(i)
			p.markCopiedEntries(pointer+"/default", dig(limit, "default"), dig(limit, "max"))
			p.markCopiedEntries(pointer+"/defaultRequest", dig(limit, "defaultRequest"), dig(limit, "default"))
			p.markCopiedEntries(pointer+"/defaultRequest", dig(limit, "defaultRequest"), dig(limit, "min"))
		}
	case autoscalingHorizontalPodAutoscaler:
		for direction, written := range scalingDefaults {
			rules, _ := decodeJSON(written)
			p.markCopiedEntries("/spec/behavior/"+direction, dig(spec, "behavior", direction), rules)
		}
	}
	// The server drops the namespace of a cluster-scoped object.
	if id.namespace != "" && asString(dig(live, "metadata", "namespace")) == "" {
		p.ignore("/metadata/namespace")
	}
	return p.pattern
}

var scalingDefaults = map[string]string{
	"scaleUp": `{"stabilizationWindowSeconds": 0, "policies": [
		{"type": "Pods", "value": 4, "periodSeconds": 15}, {"type": "Percent", "value": 100, "periodSeconds": 15}]}`,
	"scaleDown": `{"policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}]}`,
}

func hasSessionAffinity(service map[string]any) bool {
	return asString(dig(service, "spec", "sessionAffinity")) == "ClientIP"
}

// admittedPod marks what the server and the scheduler add to a pod, though not
// to a template of one.
func (p serverPaths) admittedPod(spec any) {
	p.sets("/spec/nodeName", "/spec/priority", "/spec/priorityClassName", "/spec/preemptionPolicy", "/spec/imagePullSecrets")
	if dig(spec, "runtimeClassName") != nil {
		p.sets("/spec/overhead", "/spec/nodeSelector/*", "/spec/tolerations/*")
	}
	p.addsItems("/spec/tolerations", dig(spec, "tolerations"), func(item any) bool {
		return strings.HasPrefix(asString(dig(item, "key")), "node.kubernetes.io/")
	})
	isToken := func(item any) bool { return strings.HasPrefix(asString(dig(item, "name")), "kube-api-access-") }
	p.addsItems("/spec/volumes", dig(spec, "volumes"), isToken)
	for _, list := range [...]string{"containers", "initContainers"} {
		for i, container := range asList(dig(spec, list)) {
			pointer := "/spec/" + list + "/" + strconv.Itoa(i)
			p.addsItems(pointer+"/volumeMounts", dig(container, "volumeMounts"), isToken)
			p.markCopiedEntries(pointer+"/resources/requests", dig(container, "resources", "requests"), dig(container, "resources", "limits"))
			if dig(spec, "hostNetwork") == true {
				p.sets(pointer + "/ports/*/hostPort")
			}
		}
	}
}

// mergedLabelKeys ignores the expressions that the server has added to a pod's
// selectors for their matchLabelKeys and mismatchLabelKeys.
func (p serverPaths) mergedLabelKeys(spec any) {
	visit := func(pointer string, term any) {
		merged := map[string]bool{}
		for _, key := range slices.Concat(asList(dig(term, "matchLabelKeys")), asList(dig(term, "mismatchLabelKeys"))) {
			merged[asString(key)] = true
		}
		for i, expression := range asList(dig(term, "labelSelector", "matchExpressions")) {
			if merged[asString(dig(expression, "key"))] {
				p.ignore(pointer + "/labelSelector/matchExpressions/" + strconv.Itoa(i))
			}
		}
	}
	for i, term := range asList(dig(spec, "topologySpreadConstraints")) {
		visit("/spec/topologySpreadConstraints/"+strconv.Itoa(i), term)
	}
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	for _, affinity := range [...]string{"podAffinity", "podAntiAffinity"} {
		pointer := "/spec/affinity/" + affinity + "/"
		for i, term := range asList(dig(spec, "affinity", affinity, required)) {
			visit(pointer+required+"/"+strconv.Itoa(i), term)
		}
		for i, weighted := range asList(dig(spec, "affinity", affinity, preferred)) {
			visit(pointer+preferred+"/"+strconv.Itoa(i)+"/podAffinityTerm", dig(weighted, "podAffinityTerm"))
		}
	}
}
