package delay

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/internal/object"
)

// fromApplication reads an Argo CD Application. It first rules out the states in
// which the status cannot yet be about the change, and then looks at the last sync
// and the history.
func fromApplication(v object.Value, goal Goal) Evidence {
	status := v.Get("status")
	sync, operation := status.Get("sync"), status.Get("operationState")
	request, result := operation.Get("operation", "sync"), operation.Get("syncResult")
	phase := operation.Get("phase").Str()
	app, named := readApplication(v, goal)
	noStatus := sync.Get("status").Str() == "" && !operation.Exists() &&
		!status.Get("sourceHydrator", "currentOperation").Exists() && problemOf(v) == ""
	switch {
	case noStatus && app.spec.Get("destination").Exists():
		return report(Pending, "Argo CD has not looked at the Application")
	case noStatus: // Every Application has a destination, so this is only part of one.
		return report(Unknown, "Argo CD has reported no status")
	case !named:
		return report(Pending, "the Application has no source %q; give a source's name, ref, chart or repoURL", goal.Source)
	case phase == "Running" || phase == "Terminating" || v.Get("operation").Exists():
		return report(Pending, "Argo CD is syncing")
	case app.editedSinceCompared():
		return report(Pending, "Argo CD has not compared the Application since its spec was edited%s", problemOf(v))
	case request.Get("manifests").Len() > 0:
		return report(Pending, "the Application was synced from local files, not from its source")
	}
	if evidence, unfinished := app.hydration(); unfinished {
		return evidence
	}

	// The request may name a branch. The result, once there is one, names its commit.
	ran := operation.Exists() && !request.Get("dryRun").Bool()
	tried := ran && (app.delivers(result) || app.delivers(request) && app.fitsSpec(result))
	partial := request.Get("resources").Len() > 0
	// Argo CD adds only full syncs to the history. So the history still shows the
	// change after a self-heal, which syncs only some resources. It proves nothing
	// if the last sync was of another revision, which may have undone the change.
	newest := status.Get("history").Index(status.Get("history").Len() - 1)
	recorded := app.delivers(newest) && (!ran || tried && partial)
	// After a full sync the change has landed, even if the Application is OutOfSync
	// again. This does not hold for a goal that is a generation: that edit may have
	// changed only the destination, and an old sync would then seem to match.
	applied := !goal.byGeneration() && (recorded || tried && !partial && phase == "Succeeded")
	// A commit that changes no manifest is Synced without any sync.
	synced := sync.Get("status").Str() == "Synced" && app.hasRevision(sync)
	// So is the revert of a commit whose sync failed. The failed operation then stays in the status.
	overtaken := goal.byGeneration() && synced && result.Exists() && !slices.EqualFunc(singularOrPlural(sync, "revision"), singularOrPlural(result, "revision"),
		func(a, b object.Value) bool { return a.Str() == b.Str() })

	finished, hasFinished := operation.Get("finishedAt").Time()
	reconciled, _ := status.Get("reconciledAt").Time()
	switch {
	case app.ambiguous(sync, result, newest):
		return report(Pending, "one source has that revision, but the change may be to another that does not; set the goal's Source to its name, ref, chart or repoURL%s", problemOf(v))
	case tried && !applied && !overtaken && (phase == "Failed" || phase == "Error"):
		return report(Failed, "the sync failed: %s", operation.Get("message").Str())
	case !synced && !applied:
		return report(Pending, "Argo CD has not synced the change%s", problemOf(v))
	case hasFinished && reconciled.Before(finished):
		return report(Pending, "the sync has ended, but the Application's health is from before it")
	}
	return report(Landed, "Argo CD has synced the change")
}

// problemOf returns the first error among an Application's conditions, in a form
// to append to a message, or "". Only there does Argo CD say that a commit does
// not render.
func problemOf(app object.Value) string {
	for condition := range app.Get("status", "conditions").Items() {
		if name := condition.Get("type").Str(); strings.HasSuffix(name, "Error") {
			return ": " + name + ": " + condition.Get("message").Str()
		}
	}
	return ""
}

// application is an Argo CD Application, read for one goal. Several of its methods
// take a record, which is any part of the status that names what was deployed: the
// last comparison, a sync's request or result, or an entry of the history. A
// record has a revision and a source, or a list of each.
type application struct {
	spec, status object.Value
	goal         Goal
	sources      []object.Value
	// required holds the indexes of the sources that must have the change. If
	// it is empty, any one will do.
	required []int
}

// readApplication also reports whether the source that the goal names is there.
func readApplication(v object.Value, goal Goal) (_ application, named bool) {
	app := application{spec: v.Get("spec"), status: v.Get("status"), goal: goal}
	app.sources = singularOrPlural(app.spec, "source")
	if dry := app.spec.Get("sourceHydrator", "drySource"); dry.Exists() {
		app.sources = nil // A hydrator overrides them.
		return app, goal.Source == "" || isNamed(dry, goal.Source)
	}
	compared := singularOrPlural(app.status.Get("sync"), "revision")
	for i := range max(len(app.sources), len(compared)) {
		source := at(app.sources, i)
		// With no Goal.Source, guess which sources the goal means. A comparison that
		// failed has no revisions, but a chart's targetRevision is its version.
		expected := goal.metBy(at(compared, i)) || source.Get("chart").Str() != "" && goal.metBy(source.Get("targetRevision"))
		if isNamed(source, goal.Source) || goal.Source == "" && expected {
			app.required = append(app.required, i)
		}
	}
	return app, goal.Source == "" || len(app.required) > 0
}

// hydration returns the evidence for a change that Argo CD's source hydrator has
// yet to render. The hydrator renders a pushed ("dry") commit, and commits the
// result to the branch that is synced.
func (a application) hydration() (_ Evidence, unfinished bool) {
	current := a.status.Get("sourceHydrator", "currentOperation")
	last := a.status.Get("sourceHydrator", "lastSuccessfulOperation")
	settings := a.spec.Get("sourceHydrator")
	isFor := func(operation object.Value) bool {
		return operation.Exists() && a.goal.metBy(operation.Get("drySHA"), operation.Get("hydratedSHA")) &&
			!differ(settings, operation.Get("sourceHydrator"))
	}
	failed := current.Get("phase").Str() == "Failed"
	switch {
	case isFor(last):
		return Evidence{}, false
	case failed && isFor(current):
		return report(Failed, "the hydration failed: %s", current.Get("message").Str()), true
	case !settings.Exists() && !current.Exists():
		return Evidence{}, false
	case !a.goal.byGeneration() && a.goal.metBy(a.status.Get("sync", "revision")):
		return Evidence{}, false // The goal is a commit of the branch that is synced.
	case failed:
		return report(Pending, "Argo CD has not hydrated the change: %s", current.Get("message").Str()), true
	}
	return report(Pending, "Argo CD has not hydrated the change"), true
}

// includesChange reports whether a revision meets the goal, or is the commit that
// the hydrator made from one that does.
func (a application) includesChange(revision object.Value) bool {
	last := a.status.Get("sourceHydrator", "lastSuccessfulOperation")
	if hydrated := last.Get("hydratedSHA").Str(); hydrated != "" && a.goal.metBy(last.Get("drySHA")) {
		return revision.Str() == hydrated || !a.goal.byGeneration() && a.goal.metBy(revision)
	}
	return a.goal.metBy(revision)
}

// hasRevision reports whether a record has the change in each source that needs
// it.
func (a application) hasRevision(record object.Value) bool {
	revisions := singularOrPlural(record, "revision")
	if len(a.required) == 0 {
		return slices.ContainsFunc(revisions, a.includesChange)
	}
	return !slices.ContainsFunc(a.required, func(i int) bool { return !a.includesChange(at(revisions, i)) })
}

// fitsSpec reports whether a record's sources are those in the spec now, with the
// same Helm values and other settings. A sync may override targetRevision, so for
// a goal that is a revision that field may differ.
func (a application) fitsSpec(record object.Value) bool {
	if a.goal.byGeneration() {
		return !listsDiffer(a.sources, singularOrPlural(record, "source"))
	}
	return !listsDiffer(a.sources, singularOrPlural(record, "source"), "targetRevision")
}

// delivers reports whether a record has the change, with the current sources.
func (a application) delivers(record object.Value) bool {
	return record.Exists() && a.hasRevision(record) && a.fitsSpec(record)
}

// editedSinceCompared reports whether the spec was edited after Argo CD last
// compared it. An Application has no observedGeneration that would tell.
func (a application) editedSinceCompared() bool {
	compared := a.status.Get("sync", "comparedTo")
	edited := func(wanted object.Value, path ...string) bool {
		return wanted.Str() != "" && compared.Get(path[0]).Exists() && wanted.Str() != compared.Get(path...).Str()
	}
	destination, branch := a.spec.Get("destination"), a.spec.Get("sourceHydrator", "syncSource")
	return listsDiffer(a.sources, singularOrPlural(compared, "source")) ||
		edited(destination.Get("server"), "destination", "server") ||
		edited(destination.Get("name"), "destination", "name") ||
		edited(destination.Get("namespace"), "destination", "namespace") ||
		edited(branch.Get("path"), "source", "path") ||
		edited(branch.Get("targetBranch"), "source", "targetRevision")
}

// ambiguous reports whether a goal that names no source is met by one source, and could
// be meant for another. Say chart A is at 2.0.0, and chart B is being moved to 2.0.0.
// Until Argo CD sees that change, nothing tells it from a finished change to A.
func (a application) ambiguous(records ...object.Value) bool {
	if a.goal.Source != "" {
		return false
	}
	var revisions [][]object.Value
	longest := 0
	for _, record := range records {
		list := singularOrPlural(record, "revision")
		revisions, longest = append(revisions, list), max(longest, len(list))
	}
	// The records may still list sources that have been removed.
	count := cmp.Or(len(a.sources), len(revisions[0]), longest)
	have, lack := sets.New[series](), sets.New[series]()
	for i := range count {
		var own []object.Value
		for _, list := range revisions {
			own = append(own, at(list, i))
		}
		if s := seriesOf(at(a.sources, i), own); slices.Contains(a.required, i) || a.goal.metBy(own...) {
			have.Insert(s)
		} else {
			lack.Insert(s)
		}
	}
	return have.Intersection(lack).Delete(series{}).Len() > 0
}
