package delay_test

import (
	"strings"
	"testing"

	"github.com/settle/settle/delay"
)

func TestApplicationEvidence(t *testing.T) {
	const synced, outOfSync = "sync: {status: Synced, revision: NEW}, ", "sync: {status: OutOfSync, revision: NEW}, "
	checkEvidence(t, application, delay.Goal{Revision: commit}, []sighting{
		{"Synced and Healthy at the old commit", "sync: {status: Synced, revision: OLD}, health: {status: Healthy}", delay.Pending},
		{"only compared", outOfSync, delay.Pending},
		{"a commit that needs no operation", synced, delay.Landed},
		{"one of several sources", "sync: {status: Synced, revisions: [OLD, NEW]}", delay.Landed},
		{"still running", synced + "operationState: {phase: Running}", delay.Pending},
		{"health from before the sync ended", synced + "reconciledAt: EARLIER, operationState: {phase: Succeeded, finishedAt: LATER}", delay.Pending},
		{"health from after it", synced + "reconciledAt: LATER, operationState: {phase: Succeeded, finishedAt: LATER}", delay.Landed},
		{"applied, and out of sync again", outOfSync + "operationState: {phase: Succeeded, syncResult: {revision: NEW}}", delay.Landed},
		{"a dry run", outOfSync + "operationState: {phase: Succeeded, operation: {sync: {dryRun: true}}, syncResult: {revision: NEW}}", delay.Pending},
		{"a sync of some resources", outOfSync + "operationState: {phase: Succeeded, operation: {sync: {resources: [{}]}}, syncResult: {revision: NEW}}", delay.Pending},
		{"a revision from the history that is no longer live", "sync: {status: Synced, revision: OLD}, history: [{revision: NEW}, {revision: OLD}]", delay.Pending},
		{"a failed hook", synced + "operationState: {phase: Failed, syncResult: {revision: NEW}}", delay.Failed},
		{"an error before any result", outOfSync + "operationState: {phase: Error, operation: {sync: {revision: NEW}}}", delay.Failed},
		{"a failure of the old commit", outOfSync + "operationState: {phase: Failed, syncResult: {revision: OLD}}", delay.Pending},
		{"a comparison error", "sync: {status: Unknown, revision: NEW}", delay.Pending},
		{"no status", "", delay.Unknown},
	})
}

// succeeded is a full sync with the given result.
func succeeded(result string) string {
	return "operationState: {phase: Succeeded, syncResult: {" + result + "}}"
}

const doesNotRender = "sync: {status: Unknown, revision: main}, conditions: [{type: ComparisonError, message: no such base}], "

func TestApplicationThatCannotBeComparedHoldsTheChangeBack(t *testing.T) {
	checkEvidence(t, application, delay.Goal{Revision: commit}, []sighting{
		{"a commit that does not render", doesNotRender + succeeded("revision: OLD"), delay.Pending},
		{"a spec that was never valid", "conditions: [{type: InvalidSpecError}]", delay.Pending},
		{"only a warning", "conditions: [{type: OrphanedResourceWarning}]", delay.Unknown},
		{"it is a later commit that does not render", doesNotRender + succeeded("revision: NEW"), delay.Landed},
	})
	checkEvidence(t, application+", spec: {destination: {name: a}}", delay.Goal{Revision: commit}, []sighting{{"one that Argo CD has not seen", "", delay.Pending}})
	got := delay.EvidenceFrom(objectOf(t, application, doesNotRender), delay.Goal{Revision: commit})
	if !strings.Contains(got.Message, "no such base") {
		t.Errorf("the message is %q", got.Message)
	}
}

func TestApplicationSyncsThatAreNotFull(t *testing.T) {
	const outOfSync = "sync: {status: OutOfSync, revision: NEW}, "
	heal := func(phase, revision string) string {
		return "operationState: {phase: " + phase + ", operation: {sync: {resources: [{}], autoHealAttemptsCount: 2}}, syncResult: {revision: " + revision + "}}"
	}
	const recorded = outOfSync + "history: [{revision: OLD}, {revision: NEW}], "
	checkEvidence(t, application, delay.Goal{Revision: commit}, []sighting{
		{"a self-heal after the full sync", recorded + heal("Succeeded", "NEW"), delay.Landed},
		{"a failed self-heal after it", recorded + heal("Failed", "NEW"), delay.Landed},
		{"a dry run after it", recorded + "operationState: {phase: Failed, operation: {sync: {dryRun: true}}}", delay.Landed},
		{"some resources taken back to another commit", recorded + heal("Succeeded", "OLD"), delay.Pending},
		{"a full sync of another commit that failed halfway", recorded + "operationState: {phase: Failed, syncResult: {revision: OLD}}", delay.Pending},
		{"a rollback", outOfSync + "history: [{revision: NEW}, {revision: OLD}], " + heal("Succeeded", "NEW"), delay.Pending},
		{"local files", "sync: {status: Synced, revision: NEW}, operationState: {phase: Succeeded, operation: {sync: {manifests: [a]}}}", delay.Pending},
	})
	checkEvidence(t, application+", operation: {sync: {}}", delay.Goal{Revision: commit}, []sighting{
		{"a sync that is about to start", "sync: {status: Synced, revision: NEW}", delay.Pending},
	})
}

func TestApplicationWhoseSpecWasEdited(t *testing.T) {
	source := func(values string) string {
		return "source: {chart: till, targetRevision: 3.1.0, helm: {valuesObject: {" + values + "}}}"
	}
	before, after := source("pool: 5"), source("pool: 5, cache: false")
	compared := func(status, source, namespace string) string {
		return "sync: {status: " + status + ", revision: 3.1.0, comparedTo: {" + source + ", destination: {namespace: " + namespace + "}}}, "
	}
	failed := func(source string) string {
		return "operationState: {phase: Failed, operation: {sync: {revision: 3.1.0}}, syncResult: {revision: 3.1.0, " + source + "}}"
	}
	edited := application + ", spec: {destination: {namespace: shop}, " + after + "}"
	for _, goal := range []delay.Goal{{Revision: "3.1.0"}, {Generation: 2}} {
		checkEvidence(t, edited, goal, []sighting{
			{"not compared", compared("Synced", before, "shop"), delay.Pending},
			{"a new destination, not compared", compared("Synced", after, "test"), delay.Pending},
			{"compared, not synced", compared("OutOfSync", after, "shop") + succeeded("revision: 3.1.0, "+before), delay.Pending},
			{"only the old values are in the history", compared("OutOfSync", after, "shop") + "history: [{revision: 3.1.0, " + before + "}]", delay.Pending},
			{"the old values failed", compared("OutOfSync", after, "shop") + failed(before), delay.Pending},
			{"the new values failed", compared("OutOfSync", after, "shop") + failed(after), delay.Failed},
			{"synced", compared("Synced", after, "shop") + succeeded("revision: 3.1.0, "+after), delay.Landed},
			{"an edit that changes no manifest", compared("Synced", after, "shop") + succeeded("revision: 3.1.0, "+before), delay.Landed},
		})
	}
	driftedAgain := compared("OutOfSync", after, "shop") + succeeded("revision: 3.1.0, "+after)
	checkEvidence(t, edited, delay.Goal{Revision: "3.1.0"}, []sighting{{"synced, and drifted again", driftedAgain, delay.Landed}})
	checkEvidence(t, edited, delay.Goal{Generation: 2}, []sighting{{"the sync may have gone to the old destination", driftedAgain, delay.Pending}})

	const loose = ", spec: {source: {path: a, directory: {recurse: false, jsonnet: {}}, helm: {parameters: [], valuesObject: {a: 1, b: null}}}}"
	checkEvidence(t, application+loose, delay.Goal{Revision: commit}, []sighting{
		{"empty fields that the status lacks", "sync: {status: Synced, revision: NEW, comparedTo: {source: {repoURL: '', path: a, helm: {valuesObject: {a: 1}}}}}", delay.Landed},
	})
}

func TestApplicationWithSeveralSources(t *testing.T) {
	const sources = application + `, spec: {sources: [{chart: cache}, {chart: till, name: app}, {repoURL: "https://example.com/values.git", ref: values}]}`
	const behind, both = "revisions: [5.0.0, 4.0.0, NEW]", "revisions: [5.0.0, 5.0.0, NEW]"
	const syncedBehind, syncedBoth = "sync: {status: Synced, " + behind + "}, ", "sync: {status: Synced, " + both + "}, "
	for _, name := range []string{"till", "app"} {
		checkEvidence(t, sources, delay.Goal{Revision: "5.0.0", Source: name}, []sighting{
			{"only the other chart has the version", syncedBehind + succeeded(behind), delay.Pending},
			{"a failure before the change", syncedBehind + "operationState: {phase: Failed, syncResult: {" + behind + "}}", delay.Pending},
			{"the named chart has it", syncedBoth, delay.Landed},
		})
	}
	for name, want := range map[string]delay.Status{
		"values": delay.Landed, "https://example.com/values": delay.Landed, "cache": delay.Pending, "misspelled": delay.Pending,
	} {
		checkEvidence(t, sources, delay.Goal{Revision: commit, Source: name}, []sighting{{name, syncedBoth, want}})
	}
	checkEvidence(t, sources, delay.Goal{Revision: "5.0.0"}, []sighting{
		{"compared in both, synced in one", "sync: {status: OutOfSync, " + both + "}, " + succeeded(behind), delay.Pending},
		{"both have it", syncedBoth + "history: [{" + behind + "}, {" + both + "}]", delay.Landed},
	})
	checkEvidence(t, sources, delay.Goal{Revision: commit}, []sighting{
		{"another source has moved on since", "sync: {status: OutOfSync, " + both + "}, " + succeeded(behind), delay.Landed},
	})
}

func TestApplicationAsksForTheSourceIfTheGoalMayMeanAnother(t *testing.T) {
	const (
		charts  = "{chart: cache, repoURL: a}, {chart: till, repoURL: b}"
		twoRefs = "{repoURL: 'https://example.com/shop.git', targetRevision: main}, {repoURL: 'https://example.com/Shop/', targetRevision: live, name: till}"
		behind  = "revisions: [5.0.0, 4.0.0]"
		synced  = "sync: {status: Synced, " + behind + "}, "
	)
	version, sha := delay.Goal{Revision: "5.0.0"}, delay.Goal{Revision: commit}
	for _, c := range []struct {
		name, sources, status string
		goal                  delay.Goal
		asks                  bool
	}{
		{"no history", charts, synced, version, true},
		{"the last sync brought one chart to it", charts, synced + "history: [{revisions: [4.9.0, 4.0.0]}, {" + behind + "}]", version, true},
		{"that chart had it before", charts, synced + "history: [{revisions: [5.0.0, 3.0.0]}, {" + behind + "}]", version, true},
		{"a sync that failed", charts, synced + "operationState: {phase: Failed, syncResult: {" + behind + "}}", version, true},
		{"only the history has it", charts, "sync: {status: Unknown}, history: [{" + behind + "}]", version, true},
		{"versions that are not semantic", charts, "sync: {status: Synced, revisions: ['5.0', '4.0']}", delay.Goal{Revision: "5.0"}, true},
		{"a later version counts", charts, synced, delay.Goal{Reached: func(v string) bool { return v >= "4.5.0" }}, true},
		{"no spec", "", synced, version, true},
		{"two branches of one repository", twoRefs, "sync: {status: Synced, revisions: [NEW, OLD]}", sha, true},

		{"both branches have the commit", twoRefs, "sync: {status: Synced, revisions: [NEW, NEW]}", sha, false},
		{"the goal names the branch", twoRefs, "sync: {status: Synced, revisions: [OLD, NEW]}", delay.Goal{Revision: commit, Source: "till"}, false},
		{"the goal names the chart", charts, synced, delay.Goal{Revision: "5.0.0", Source: "cache"}, false},
		{"two repositories", "{repoURL: a}, {repoURL: b}", "sync: {status: Synced, revisions: [NEW, OLD]}", sha, false},
		{"one chart and its values", "{chart: till, repoURL: a}, {repoURL: b, ref: values}", "sync: {status: Synced, revisions: [5.0.0, OLD]}", version, false},
		{"the other chart was removed", "{chart: cache}", "sync: {status: Synced, revisions: [5.0.0]}, history: [{" + behind + "}]", version, false},
		{"a generation", charts, synced, delay.Goal{Generation: 2}, false},
	} {
		got := delay.EvidenceFrom(objectOf(t, application+", spec: {sources: ["+c.sources+"]}", c.status), c.goal)
		want := map[bool]delay.Status{true: delay.Pending, false: delay.Landed}[c.asks]
		if got.Status != want || strings.Contains(got.Message, "set the goal's Source") != c.asks {
			t.Errorf("%s: got %+v, want %s", c.name, got, want)
		}
	}
}

func TestApplicationSourcesThatAskForTheSameVersion(t *testing.T) {
	const history = "history: [{revisions: [5.0.0, 4.0.0]}]"
	checkEvidence(t, application+", spec: {sources: [{chart: a, targetRevision: 5.0.0}, {chart: b, targetRevision: 5.0.0}]}", delay.Goal{Revision: "5.0.0"},
		[]sighting{{"the second does not render", "sync: {status: Unknown}, " + history, delay.Pending}})
	checkEvidence(t, application+", spec: {sources: [{chart: a, targetRevision: 5.0.0}, {ref: values, targetRevision: v5.0.0}]}", delay.Goal{Revision: "5.0.0"},
		[]sighting{{"the second is a Git tag", "sync: {status: Synced, revisions: [5.0.0, NEW]}", delay.Landed}})
}

func TestApplicationWithASourceHydrator(t *testing.T) {
	const settings = "sourceHydrator: {drySource: {repoURL: dry, path: a}, syncSource: {targetBranch: live, path: a}}"
	const synced = "sync: {status: Synced, revision: wet2}, "
	hydrator := func(last, current string) string {
		return "sourceHydrator: {lastSuccessfulOperation: {" + last + "}, currentOperation: {" + current + "}}"
	}
	const old, done = "drySHA: OLD, hydratedSHA: wet2", "drySHA: NEW, hydratedSHA: wet2, " + settings
	hydrated := application + ", spec: {" + settings + "}"
	checkEvidence(t, hydrated, delay.Goal{Revision: commit}, []sighting{
		{"not seen", synced + hydrator(old, "phase: Hydrated, "+old), delay.Pending},
		{"seen, not yet hydrated", synced + "sourceHydrator: {lastComparedDryRevision: NEW, lastSuccessfulOperation: {" + old + "}}", delay.Pending},
		{"hydrating", synced + hydrator(old, "phase: Hydrating"), delay.Pending},
		{"failed", synced + hydrator(old, "phase: Failed, drySHA: NEW"), delay.Failed},
		{"failed the first time", "sourceHydrator: {currentOperation: {phase: Failed, drySHA: NEW}}", delay.Failed},
		{"failed before a commit was known", synced + hydrator(old, "phase: Failed"), delay.Pending},
		{"hydrated, not synced", "sync: {status: Synced, revision: wet1}, " + hydrator(done, "phase: Hydrated"), delay.Pending},
		{"hydrated, and the sync failed", synced + "operationState: {phase: Failed, syncResult: {revision: wet2}}, " + hydrator(done, ""), delay.Failed},
		{"hydrated and synced", synced + hydrator(done, "phase: Hydrated"), delay.Landed},
		{"a later commit failed", synced + hydrator(done, "phase: Failed, drySHA: OLD"), delay.Landed},
		{"hydrated with other settings", synced + hydrator(strings.Replace(done, "path: a", "path: b", 1), ""), delay.Pending},
	})
	checkEvidence(t, hydrated, delay.Goal{Revision: "wet2"}, []sighting{{"the goal is the hydrated commit", synced + hydrator(old, ""), delay.Landed}})
	checkEvidence(t, hydrated, delay.Goal{Generation: 2}, []sighting{
		{"the settings are not yet hydrated", synced + hydrator(strings.Replace(done, "path: a", "path: b", 1), ""), delay.Pending},
		{"their commit is not synced", "sync: {status: Synced, revision: wet1}, " + hydrator(done, ""), delay.Pending},
		{"it is", synced + hydrator(done, ""), delay.Landed},
	})
}
