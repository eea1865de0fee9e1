package delivery

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// The marks of other tools that say how to deliver an object. docs/lifecycle.md lists them.
const (
	argoWave         = "argocd.argoproj.io/sync-wave"
	argoHook         = "argocd.argoproj.io/hook"
	argoHookDeletion = "argocd.argoproj.io/hook-delete-policy"
	argoOptions      = "argocd.argoproj.io/sync-options"
	helmHook         = "helm.sh/hook"
	helmHookWeight   = "helm.sh/hook-weight"
	helmHookDeletion = "helm.sh/hook-delete-policy"
	helmKeep         = "helm.sh/resource-policy"
	fluxApply        = "kustomize.toolkit.fluxcd.io/ssa"
	fluxForce        = "kustomize.toolkit.fluxcd.io/force"
	fluxPrune        = "kustomize.toolkit.fluxcd.io/prune"
	fluxReconcile    = "kustomize.toolkit.fluxcd.io/reconcile"
	kappStrategy     = "kapp.k14s.io/update-strategy"
	kptMutation      = "client.lifecycle.config.k8s.io/mutation"
	reloaderAuto     = "reloader.stakater.com/auto"
)

// traits are what the marks on a desired object say.
type traits struct {
	wave int32
	// moments is not empty for a hook. With byHelm, hooks of one wave run in the order of their names.
	moments                         []Moment
	byHelm                          bool
	goesOnSuccess, goesOnFailure    bool
	createOnly, recreates, restarts bool
	neverWritten                    bool
}

func (t *traits) isHook() bool { return len(t.moments) > 0 }

// runsInChanges reports whether an object is a hook of some other moment than those of a teardown.
func (t *traits) runsInChanges() bool {
	return slices.ContainsFunc(t.moments, func(m Moment) bool { return m != PreDelete && m != PostDelete })
}

func (t *traits) runsAt(moments ...Moment) bool {
	return slices.ContainsFunc(t.moments, func(m Moment) bool { return slices.Contains(moments, m) })
}

// momentsByName has no moments for a hook that never runs.
var momentsByName = map[string][]Moment{
	"presync": {PreInstall, PreUpgrade, PreRollback}, "sync": {withTheRest}, "postsync": {PostInstall, PostUpgrade, PostRollback},
	"syncfail": {OnFailure}, "predelete": {PreDelete}, "postdelete": {PostDelete}, "skip": nil,
	string(PreInstall): {PreInstall}, string(PreUpgrade): {PreUpgrade}, string(PreRollback): {PreRollback}, string(PreDelete): {PreDelete},
	string(PostInstall): {PostInstall}, string(PostUpgrade): {PostUpgrade}, string(PostRollback): {PostRollback}, string(PostDelete): {PostDelete},
	"test": nil, "test-success": nil, "test-failure": nil,
}

// marked is the labels and annotations of an object.
type marked struct{ labels, annotations object.Value }

func marksOf(metadata object.Value) marked {
	return marked{metadata.Get("labels"), metadata.Get("annotations")}
}

// words splits an annotation at its commas, in lower case.
func (m marked) words(key string) []string {
	return strings.FieldsFunc(strings.ToLower(m.annotations.Get(key).Str()), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

func (m marked) has(key, word string) bool { return slices.Contains(m.words(key), word) }

// flux reads a mark of Flux, which may also be a label.
func (m marked) flux(key, word string) bool {
	return m.has(key, word) || strings.EqualFold(m.labels.Get(key).Str(), word)
}

func (m marked) leftAlone() bool {
	return m.flux(fluxReconcile, "disabled") || m.flux(fluxApply, "ignore")
}

func traitsOf(metadata object.Value, path *field.Path) (t traits, err *field.Error) {
	m := marksOf(metadata)
	if !m.labels.Exists() && !m.annotations.Exists() {
		return t, nil
	}
	invalid := func(key, problem string) *field.Error {
		return field.Invalid(path.Child("metadata", "annotations").Key(key), text.Clip(m.annotations.Get(key).Str(), 64), problem)
	}
	t.createOnly = m.flux(fluxApply, "ifnotpresent") || m.has(kappStrategy, "skip") || m.has(kptMutation, "ignore")
	t.recreates = m.flux(fluxForce, "enabled") || m.has(argoOptions, "force=true") && m.has(argoOptions, "replace=true") || m.has(kappStrategy, "fallback-on-replace")
	t.restarts = m.has(reloaderAuto, "true")
	t.goesOnSuccess = m.has(argoHookDeletion, "hooksucceeded") || m.has(helmHookDeletion, "hook-succeeded")
	t.goesOnFailure = m.has(argoHookDeletion, "hookfailed") || m.has(helmHookDeletion, "hook-failed")

	// As in Argo CD, its own hooks take the place of Helm's.
	hookKey := argoHook
	if t.byHelm = len(m.words(argoHook)) == 0; t.byHelm {
		hookKey = helmHook
	}
	names := slices.DeleteFunc(m.words(hookKey), func(name string) bool { return name == "crd-install" }) // Such a CRD goes first anyway.
	for _, name := range names {
		moments, known := momentsByName[name]
		if !known {
			return t, invalid(hookKey, "must name hooks of Argo CD or Helm, such as PreSync or pre-upgrade")
		}
		t.moments = append(t.moments, moments...)
	}
	t.neverWritten = m.leftAlone() || len(names) > 0 && !t.isHook() || slices.Contains(names, "skip")

	waveKey := argoWave
	if len(m.words(argoWave)) == 0 && t.isHook() {
		waveKey = helmHookWeight
	}
	if value := strings.TrimSpace(m.annotations.Get(waveKey).Str()); value != "" {
		wave, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return t, invalid(waveKey, "must be a whole number")
		}
		t.wave = int32(wave)
	}
	return t, nil
}
