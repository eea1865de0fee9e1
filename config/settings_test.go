package config_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/assessment"
	"github.com/settle/settle/config"
	"github.com/settle/settle/delay"
	"github.com/settle/settle/drift"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

const (
	kubernaut = `gateway:
  replicas: 2
remediationorchestrator:
  replicas: 1
  config:
    timeouts: {global: 1h}
    asyncPropagation:
      gitOpsSyncDelay: 4m
      operatorReconcileDelay: 0
      proactiveAlertDelay: 90s
    effectivenessAssessment:
      stabilizationWindow: 7m
effectivenessmonitor:
  config:
    assessment:
      stabilizationWindow: 30s
      validityWindow: 20m
      maxConcurrentReconciles: 5
  external:
    prometheusEnabled: true
    scrapeInterval: 15s
`
	ack = `aws:
  region: eu-west-1
reconcile:
  defaultMaxConcurrentSyncs: 1
  defaultResyncPeriod: 5400
  resourceResyncPeriods:
    Table: 900
    Backup: "off"
`
	kratix = `kind: ConfigMap
apiVersion: v1
metadata:
  name: kratix
data:
  config: |
    workflows: {reconcileAfterFailure: true}
    reconciliationInterval: 2h
    stateStoreReconciliationInterval: 0
`
	profile = `apiVersion: config.projectsveltos.io/v1beta1
kind: Profile
metadata:
  name: ingress
spec:
  clusterSelector: tier=edge
  maxUpdate: 4
  policyRefs: [{kind: ConfigMap, name: ingress}]
  validateHealths:
  - name: pods
    featureID: Resources
    version: v1
    kind: Pod
    labelFilters:
    - {key: shard, operation: Equal, value: 12}
    script: return {}
`
	fleet = `rollout:
  maxUpdate: 50%
  stages:
  - name: canary
    selector: {matchLabels: {ring: 0}}
    soak: 10m
    requireApproval: true
targets:
- name: oslo
  labels: {ring: 0}
- name: lima
  priority: 2
  paused: true
`
)

func period(kind string, d time.Duration) drift.KindPeriod {
	return drift.KindPeriod{Kind: kind, Period: metav1.Duration{Duration: d}}
}

var samples = map[config.Format]struct {
	file string
	want config.Settings
}{
	config.Kubernaut: {kubernaut, config.Settings{Assessment: assessment.Policy{
		AsyncPropagation:    delay.Policy{GitOpsSyncDelay: times.Duration(4 * time.Minute), OperatorReconcileDelay: times.Duration(0)},
		ProactiveAlertDelay: times.Duration(90 * time.Second), StabilizationWindow: times.Duration(7 * time.Minute),
		ValidityWindow: times.Duration(20 * time.Minute), PollInterval: times.Duration(15 * time.Second),
	}}},
	config.ACK: {ack, config.Settings{Drift: drift.Policy{
		DefaultPeriod: times.Duration(90 * time.Minute),
		KindPeriods:   []drift.KindPeriod{period("Backup", drift.Off), period("Table", 15*time.Minute)},
	}}},
	config.Kratix: {kratix, config.Settings{
		Drift: drift.Policy{DefaultPeriod: times.Duration(2 * time.Hour)}, StateStore: drift.Policy{DefaultPeriod: times.Duration(drift.Off)},
	}},
	config.Sveltos: {profile, config.Settings{
		Rollout: rollout.Policy{MaxUpdate: ptr.To(intstr.FromInt32(4))},
		Profile: config.Profile{Name: "ingress", Selector: labels.SelectorFromSet(labels.Set{"tier": "edge"}), Checks: []health.Check{{
			Name: "pods", FeatureID: health.FeatureResources, Version: "v1", Kind: "Pod", Script: "return {}",
			LabelFilters: []health.LabelFilter{{Key: "shard", Operation: health.LabelEqual, Value: "12"}},
		}}},
	}},
	config.ArgoCD: {"kind: ConfigMap\ndata:\n  resource.customizations.health.shop.example_Cart: return {}\n", config.Settings{
		HealthScripts: config.HealthScripts{"shop.example/Cart": "return {}"},
	}},
	config.Fleet: {fleet, config.Settings{
		Rollout: rollout.Policy{MaxUpdate: ptr.To(intstr.FromString("50%")), Stages: []rollout.Stage{{
			Name: "canary", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"ring": "0"}},
			Soak: times.Duration(10 * time.Minute), RequireApproval: true,
		}}},
		Targets: []rollout.Target{{Name: "oslo", Labels: map[string]string{"ring": "0"}}, {Name: "lima", Priority: 2, Paused: true}},
	}},
}

var selectorsAsText = cmp.Transformer("String", func(s labels.Selector) string {
	if s == nil {
		return "none"
	}
	return s.String()
})

func load(t *testing.T, files ...string) config.Settings {
	t.Helper()
	var s config.Settings
	for _, file := range files {
		if _, err := s.Load([]byte(file)); err != nil {
			t.Fatalf("%v, in\n%s", err, file)
		}
	}
	return s
}

func TestEachFormatLoadsHoweverItWasSaved(t *testing.T) {
	for format, sample := range samples {
		asJSON, err := yaml.YAMLToJSON([]byte(sample.file))
		if err != nil {
			t.Fatal(err)
		}
		for variant, file := range map[string]string{
			"clean":        sample.file,
			"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample.file, "\n", "\r\n"),
			"comments":     "# mine\n" + strings.ReplaceAll(sample.file, "\n", "  # why\n"),
			"JSON":         string(asJSON),
			"quoted":       strings.NewReplacer(": 0\n", `: "0"`+"\n", ": 4\n", ": '4'\n", ": 900", `: "900"`, ": true\n", `: "true"`+"\n").Replace(sample.file),
			"among others": "---\n---\nkind: Namespace\n---\n" + sample.file + "---\n",
			"in a list":    `{"kind": "List", "items": [` + string(asJSON) + `]}`,
		} {
			var got config.Settings
			formats, err := got.Load([]byte(file))
			if diff := cmp.Diff(sample.want, got, selectorsAsText); err != nil || diff != "" || !slices.Equal(formats, []config.Format{format}) {
				t.Errorf("%s, %s: formats %v, error %v (-want +got):\n%s", format, variant, formats, err, diff)
			}
		}
	}
}

func TestAnchorsAreFollowed(t *testing.T) {
	s := load(t, "shared: &shared {Table: &short 60}\nreconcile:\n  defaultResyncPeriod: *short\n  resourceResyncPeriods: {<<: *shared}\n")
	if got := s.Drift.Resyncs([]string{"Table", "Other"}); got[0].Period != time.Minute || got[1].Source != drift.SourceKind {
		t.Errorf("got %v", got)
	}
}

func TestAnAbsentOrNullKeyKeepsItsDefault(t *testing.T) {
	s := load(t,
		"remediationorchestrator: {config: {asyncPropagation: {gitOpsSyncDelay: null}}}",
		"reconcile: {defaultResyncPeriod: 0, resourceResyncPeriods: {Table: null}}",
		"kind: ConfigMap\nmetadata: {name: kratix}\ndata: {config: '# nothing'}")
	if diff := cmp.Diff(config.Settings{}, s); diff != "" {
		t.Error(diff)
	}
}

func TestALaterFileWinsKeyByKey(t *testing.T) {
	first := load(t, ack)
	second := first
	if _, err := second.Load([]byte("reconcile: {resourceResyncPeriods: {table: 1e+06}}\n---\n" + kratix)); err != nil {
		t.Fatal(err)
	}
	want := drift.Policy{DefaultPeriod: times.Duration(2 * time.Hour), KindPeriods: []drift.KindPeriod{period("Backup", 0), period("table", 1e6*time.Second)}}
	if diff := cmp.Diff(want, second.Drift); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(samples[config.ACK].want, first); diff != "" {
		t.Errorf("a copy of the settings changed:\n%s", diff)
	}
}

func TestALaterFleetReplacesListsWholeAndKeepsTheRest(t *testing.T) {
	first := load(t, fleet)
	second := first
	if _, err := second.Load([]byte("rollout: {maxUpdate: null, stages: [{name: all}]}")); err != nil {
		t.Fatal(err)
	}
	want := rollout.Policy{MaxUpdate: ptr.To(intstr.FromString("50%")), Stages: []rollout.Stage{{Name: "all"}}}
	if diff := cmp.Diff(want, second.Rollout); diff != "" {
		t.Error(diff)
	}
	third := first
	if _, err := third.Load([]byte("rollout: {maxUpdate: 1}")); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(samples[config.Fleet].want, first); diff != "" {
		t.Errorf("a copy of the settings changed:\n%s", diff)
	}
}

func TestBothFormsOfClusterSelectorAgree(t *testing.T) {
	for selector, want := range map[string]string{
		"tier=edge,zone notin (a)": "tier=edge,zone notin (a)",
		"{matchLabels: {tier: edge}, matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}": "tier=edge,zone notin (a)",
		"{matchLabels: {version: 1.10}}": "version=1.10",
	} {
		if got := load(t, strings.Replace(profile, "tier=edge", selector, 1)).Profile.Selector.String(); got != want {
			t.Errorf("%s gave %s", selector, got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.file))
	}
	for _, file := range []string{promotion, orchestratorConfig, inConfigMap("config.yaml", monitorConfig), promise("Queue", "5m", "1h")} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var s config.Settings
		if _, err := s.Load(data); err != nil {
			return
		}
		errs := slices.Concat(s.Assessment.Validate(nil), s.Drift.Validate(nil), s.StateStore.Validate(nil), s.Rollout.Validate(nil))
		if len(errs) > 0 {
			t.Fatalf("loaded invalid policies: %v", errs)
		}
	})
}
