package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/settle/settle/config"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/times"
	"github.com/settle/settle/rollout"
)

func sveltos(kind, spec string) string {
	return "apiVersion: config.projectsveltos.io/v1beta1\nkind: " + kind + "\nmetadata: {namespace: north}\nspec: {" + spec + "}"
}

func TestAProfileSelectsAsSveltosDoes(t *testing.T) {
	edge := map[string]string{"tier": "edge"}
	targets := []rollout.Target{{Name: "oslo", Labels: edge}, {Name: "lima"}, {Name: "north/kobe"}, {Name: "south/kobe", Labels: edge}}
	for _, c := range []struct{ kind, spec, want string }{
		{"ClusterProfile", "maxUpdate: 1", ""},
		{"ClusterProfile", "clusterSelector: {}", ""},
		{"ClusterProfile", "clusterSelector: ''", ""},
		{"ClusterProfile", "clusterSelector: {matchLabels: {}, matchExpressions: []}", ""},
		{"ClusterProfile", "clusterSelector: tier=edge", "oslo south/kobe"},
		{"ClusterProfile", "clusterRefs: [{kind: Cluster, namespace: south, name: lima}, {name: gone}]", "lima"},
		{"ClusterProfile", "clusterRefs: [{namespace: north, name: kobe}], clusterSelector: {}", "north/kobe"},
		{"ClusterProfile", "clusterRefs: [{name: lima}, {name: oslo}], clusterSelector: tier=edge, setRefs: []", "oslo lima south/kobe"},
		{"Profile", "clusterSelector: tier=edge", "oslo"},
		{"Profile", "clusterRefs: [{namespace: south, name: kobe}]", "north/kobe"},
	} {
		selected, err := load(t, sveltos(c.kind, c.spec)).Profile.Select(targets)
		var names []string
		for _, target := range selected {
			names = append(names, target.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != c.want {
			t.Errorf("%s with %s: got %q and error %v, want %q", c.kind, c.spec, got, err, c.want)
		}
	}
}

func TestSetRefsAreRefusedOnlyWhenSelecting(t *testing.T) {
	_, err := load(t, sveltos("ClusterProfile", "clusterSelector: a=b, setRefs: [active]")).Profile.Select(nil)
	if err == nil || !strings.Contains(err.Error(), `spec.setRefs: Invalid value: "active"`) {
		t.Errorf("got %v", err)
	}
}

func TestAJobCheckIsRefusedOnlyWhenCompiled(t *testing.T) {
	checks := load(t, sveltos("Profile", `validateHealths: [{name: smoke, jobCheck: {jobRef: {name: "7", optional: true, tier: 7}}}]`)).Profile.Checks
	if got, want := string(checks[0].JobCheck.Raw), `{"jobRef":{"name":"7","optional":true,"tier":7}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, errs := (health.Compilers{}).Compile(checks, nil); len(errs) != 1 || errs[0].Field != "[0].jobCheck" {
		t.Errorf("compiling gave %v", errs)
	}
}

const promotion = `apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterPromotion
metadata: {name: mesh}
spec:
  profileSpec:
    maxUpdate: 25%
    validateHealths: [{name: pods, kind: Pod}]
  stages:
  - name: qa
    clusterSelector: {matchLabels: {env: qa}}
    trigger:
      auto:
        delay: 3h
        preHealthCheckDeployment: [{kind: ConfigMap, name: probe, optional: true}]
        postDelayHealthChecks: [{name: probe, group: batch, kind: Job}]
  - name: staging
    clusterSelector: {matchLabels: {env: staging}}
    trigger:
      manual: {delay: 10m, approved: true, automaticReset: true}
  - name: live
    clusterSelector: {matchLabels: {env: live}}
    trigger:
      auto: {delay: 9h}
`

func TestAPromotionsTriggerHoldsBackTheNextStage(t *testing.T) {
	quarter := ptr.To(intstr.FromString("25%"))
	env := func(name string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"env": name}}
	}
	want := config.Settings{
		Rollout: rollout.Policy{MaxUpdate: quarter, OnUnmatched: rollout.UnmatchedSkip, Stages: []rollout.Stage{
			{Name: "qa", Selector: env("qa"), MaxUpdate: quarter},
			{Name: "staging", Selector: env("staging"), MaxUpdate: quarter, Wait: times.Duration(3 * time.Hour)},
			{Name: "live", Selector: env("live"), MaxUpdate: quarter, Wait: times.Duration(10 * time.Minute), RequireApproval: true},
		}},
		Profile: config.Profile{Name: "mesh", Checks: []health.Check{{Name: "pods", Kind: "Pod"}}, Stages: []config.PromotionStage{
			{
				Name:                     "qa",
				PreHealthCheckDeployment: []runtime.RawExtension{{Raw: []byte(`{"kind":"ConfigMap","name":"probe","optional":true}`)}},
				PostDelayHealthChecks:    []health.Check{{Name: "probe", Group: "batch", Kind: "Job"}},
			},
			{Name: "staging", Approved: true},
			{Name: "live"},
		}},
	}
	for _, files := range [][]string{{promotion}, {profile, promotion}, {promotion, promotion}} {
		if diff := cmp.Diff(want, load(t, files...), selectorsAsText); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	if diff := cmp.Diff(load(t, profile), load(t, promotion, profile), selectorsAsText); diff != "" {
		t.Errorf("a later profile kept a part of the promotion:\n%s", diff)
	}
}

func TestAStageWithAnEmptySelectorHasNoTargets(t *testing.T) {
	for _, stage := range load(t, sveltos("ClusterPromotion", "stages: [{name: a}, {name: b, clusterSelector: {}}]")).Rollout.Stages {
		selector, err := metav1.LabelSelectorAsSelector(stage.Selector)
		if err != nil || selector.Matches(labels.Set{}) || selector.Matches(labels.Set{"none": ""}) {
			t.Errorf("stage %s has the selector %v, error %v", stage.Name, selector, err)
		}
	}
}

func TestAPromotionWindowHoldsTheNextStage(t *testing.T) {
	withWindow := func(window string) string {
		return strings.Replace(promotion, "delay: 3h", "promotionWindow: "+window, 1)
	}
	nights := withWindow(`{from: "0 22 * * *", to: "0 6 * * *"}`)
	want := []rollout.Window{{Name: "staging", Kind: rollout.WindowAllow, Schedule: "0 22 * * *", End: "0 6 * * *", Stages: []string{"staging"}}}
	for _, files := range [][]string{{nights}, {nights, nights}} {
		if diff := cmp.Diff(want, load(t, files...).Rollout.Windows); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	if got := load(t, nights, profile).Rollout.Windows; len(got) > 0 {
		t.Errorf("a later profile kept %v", got)
	}
	for window, want := range map[string]string{
		`{from: "0 22 * * *"}`:                  "promotionWindow.to: Required",
		`{from: "0 22 * * *", to: "0 6 * *"}`:   `promotionWindow.to: Invalid value: "0 6 * *"`,
		`{from: "0 0 30 2 *", to: "0 6 * * *"}`: `promotionWindow.from: Invalid value: "0 0 30 2 *"`,
		`{form: "0 22 * * *"}`:                  "promotionWindow.form",
	} {
		var s config.Settings
		if _, err := s.Load([]byte(withWindow(window))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", window, err, want)
		}
	}
}
