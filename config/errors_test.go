package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBadSettingsNameTheKeyTheValueAndTheCure(t *testing.T) {
	for _, c := range []struct {
		file, old, new string
		want           []string
	}{
		{kubernaut, "4m", "-4m", []string{"config.asyncPropagation.gitOpsSyncDelay", `"-4m"`, "not be negative"}},
		{kubernaut, "4m", "4", []string{"gitOpsSyncDelay", `"4"`, "with a unit"}},
		{kubernaut, "4m", "9999999999h", []string{"gitOpsSyncDelay", "9999999999h", "at most"}},
		{kubernaut, "4m", "100000h", []string{"gitOpsSyncDelay", "100000h", "at most"}},
		{kubernaut, "4m", "[4m]", []string{"gitOpsSyncDelay", "must be a duration"}},
		{kubernaut, "20m", "0s", []string{"assessment.validityWindow", `"0s"`, "at least 1s"}},
		{kubernaut, "gitOpsSyncDelay", "gitopsSyncDealy", []string{"gitopsSyncDealy", "did you mean gitOpsSyncDelay"}},
		{kubernaut, "validityWindow", "ttl", []string{"assessment.ttl", "one of validityWindow"}},
		{kubernaut, "asyncPropagation", "asyncPropogation", []string{"asyncPropogation", "did you mean asyncPropagation"}},
		{kubernaut, "remediationorchestrator", "remediationOrchestrator", []string{"did you mean remediationorchestrator"}},
		{kubernaut, "  replicas: 1", "  asyncPropagation: {}", []string{"belongs under remediationorchestrator.config"}},
		{kubernaut, "stabilizationWindow: 7m", "7m", []string{"effectivenessAssessment", "must be a mapping"}},
		{kubernaut, "proactiveAlertDelay", "gitOpsSyncDelay", []string{"line 10", "gitOpsSyncDelay", "twice"}},
		{ack, "900", "0", []string{"resourceResyncPeriods.Table", `"0"`, `"off"`}},
		{ack, "900", "-900", []string{"Table", "-900", "positive"}},
		{ack, "900", "1.800", []string{"Table", "1.800", "thousands"}},
		{ack, "900", "1.000", []string{"Table", "1.000", "thousands"}},
		{ack, "900", "9223372037", []string{"Table", "9223372037", "ten years"}},
		{ack, "5400", "soon", []string{"reconcile.defaultResyncPeriod", "soon"}},
		{ack, "Backup", "table", []string{"table", "same kind as Table"}},
		{ack, "defaultResyncPeriod", "defaultResyncPeriods", []string{"did you mean defaultResyncPeriod?"}},
		{kratix, "2h", "0s", []string{"data.config.reconciliationInterval", "0s", `"off"`}},
		{kratix, "2h", "[2h", []string{"data.config", "not valid YAML"}},
		{kratix, " reconciliationInterval", " reconcilationInterval", []string{"did you mean reconciliationInterval"}},
		{kratix, "config: |", "config:", []string{"data.config", "text"}},
		{profile, "maxUpdate: 4", "maxUpdate: 0%", []string{"spec.maxUpdate", "0%", "omit", "pause"}},
		{profile, "maxUpdate: 4", "maxUpdate: 12.5%", []string{"spec.maxUpdate", "12.5%"}},
		{profile, "maxUpdate: 4", "maxUpdate: 99999999999", []string{"spec.maxUpdate", "99999999999"}},
		{profile, "maxUpdate", "maxUpdates", []string{"did you mean maxUpdate?"}},
		{profile, "tier=edge", "tier=!", []string{"spec.clusterSelector", "tier=!"}},
		{profile, "tier=edge", "{tier: edge}", []string{"clusterSelector.tier", "matchLabels"}},
		{profile, "script:", "scripts:", []string{"validateHealths[0].scripts", "did you mean script"}},
		{profile, "maxUpdate: 4", "clusterRefs: [{namespace: a}]", []string{"spec.clusterRefs[0].name", "Required"}},
		{profile, "maxUpdate: 4", "clusterRefs: [{name: a, namspace: b}]", []string{"did you mean namespace"}},
		{profile, "maxUpdate: 4", "clusterRefs: [a]", []string{"spec.clusterRefs[0]", "must be a mapping"}},
		{profile, "maxUpdate: 4", "clusterRef: []", []string{"did you mean clusterRefs"}},
		{profile, "maxUpdate: 4", "setRefs: a", []string{"spec.setRefs", "must be a list"}},
		{promotion, "name: live", "name: qa", []string{"spec.stages[2].name", "qa"}},
		{promotion, "name: live", "name: ''", []string{"spec.stages[2].name"}},
		{promotion, "  stages:", "  stages: []\n  other:", []string{"spec.stages", "at least one"}},
		{promotion, "delay: 3h", "delay: 3", []string{"spec.stages[0].trigger.auto.delay", "with a unit"}},
		{promotion, "delay: 3h", "delay: 100000h", []string{"spec.stages[0].trigger.auto.delay", "at most"}},
		{promotion, "delay: 3h", "approved: true", []string{"trigger.auto.approved", "unknown key"}},
		{promotion, "      auto:", "      manual: {}\n      auto:", []string{"spec.stages[0].trigger", "either auto or manual"}},
		{promotion, "trigger:", "triger:", []string{"did you mean trigger"}},
		{promotion, "{env: qa}", "{env: a b}", []string{"spec.stages[0].clusterSelector", "a b"}},
		{promotion, "kind: Job", "kind: a/b", []string{"trigger.auto.postDelayHealthChecks[0].kind"}},
		{promotion, "25%", "0%", []string{"spec.profileSpec.maxUpdate", "0%"}},
		{orchestratorConfig, "gitOpsSyncDelay", "gitOpsDelay", []string{"asyncPropagation.gitOpsDelay", "unknown key"}},
		{orchestratorConfig, "asyncPropagation", "asyncPropogation", []string{"did you mean asyncPropagation"}},
		{"assessment: {validityWindw: 1m}", "", "", []string{"did you mean validityWindow"}},
		{"assessment: {owner: me}\nexternal: true", "", "", []string{"no settings found"}},
		{inConfigMap("effectivenessmonitor.yaml", monitorConfig), "20m", "20", []string{"data.effectivenessmonitor.yaml.assessment.validityWindow"}},
		{inConfigMap("effectivenessmonitor.yaml", monitorConfig), "20m", "[", []string{"data.effectivenessmonitor.yaml", "not valid YAML"}},
		{kubernaut + "asyncPropagation: {}", "", "", []string{"belongs under remediationorchestrator.config"}},
		{kubernaut + "---\n" + monitorConfig, "", "", []string{"several documents", "effectivenessmonitor"}},
		{promise("Queue", "null", "30s"), "", "", []string{"spec.workflows.config.reconciliationInterval", "30s", "at least 1m"}},
		{promise("Queue", "soon", "1h"), "", "", []string{"kratix.io/reconciliation-interval", "soon"}},
		{promise("Queue", "null", "1h"), "reconciliationInterval", "reconcilationInterval", []string{"did you mean reconciliationInterval"}},
		{promise("null", "null", "1h"), "", "", []string{"spec.api.spec.names.kind", "such as Redis"}},
		{promise("Queue", "null", "1h") + promise("queue", "null", "2h"), "", "", []string{"several documents", "queue"}},
		{argoCD, "health.Service", "helth.Service", []string{"data.resource.customizations.helth.Service", "one of health"}},
		{argoCD, "health.Service", "health.a_b_C", []string{"health.a_b_C", "group_Kind"}},
		{argoCD, "health.Service", "health", []string{"customizations.health", "group_Kind"}},
		{argoCD, "{health.lua: group}", "{health_lua: group}", []string{"[shop.example/*].health_lua", "did you mean health.lua"}},
		{argoCD, "shop.example/*", "shop.example/[a", []string{"shop.example/[a", "not well formed"}},
		{argoCD, "customizations: |", "customizations:", []string{"data.resource.customizations", "must be text"}},
		{profile, "Equal", "Equals", []string{"labelFilters[0].operation", "Equals"}},
		{profile + "---\n" + profile, "", "", []string{"several documents", "Sveltos"}},
		{fleet, "lima", "oslo", []string{"targets[1].name", "oslo", "duplicate"}},
		{fleet, "name: lima", "name: ''", []string{"targets[1].name"}},
		{fleet, "paused: true", "paused: maybe", []string{"targets[1].paused", "maybe", "true or false"}},
		{fleet, "priority: 2", "priority: 3000000000", []string{"targets[1].priority", "32 bits"}},
		{fleet, "soak", "Soak", []string{"rollout.stages[0].Soak", "did you mean soak"}},
		{fleet, "name: lima", "name: lima\n  zone:", []string{"targets[1].zone", "unknown key", "labels, unreachable"}},
		{fleet, "labels: {ring: 0}\n- ", "labels: {ring: [0]}\n- ", []string{"targets[0].labels[ring]", "single value"}},
		{fleet, "10m", "10", []string{"rollout.stages[0].soak", "with a unit"}},
		{fleet, "  stages:", "  approvals: [{stage: prod, revision: a}]\n  stages:", []string{"rollout.approvals[0].stage", "prod"}},
		{"# only this\n", "", "", []string{"empty"}},
		{profile, "kind: Profile", "kind: profile", []string{`no settings found in kind "profile"`}},
		{ack, "reconcile:", "reconcil:", []string{"no settings found under aws, reconcil"}},
		{"- a list\n", "", "", []string{"no settings found"}},
	} {
		s := load(t, ack, kubernaut, fleet)
		_, err := s.Load([]byte(strings.Replace(c.file, c.old, c.new, 1)))
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q in place of %q: got %v, want %q", c.new, c.old, err, want)
			}
		}
		if diff := cmp.Diff(load(t, ack, kubernaut, fleet), s); diff != "" {
			t.Errorf("%q in place of %q changed the settings:\n%s", c.new, c.old, diff)
		}
	}
}
