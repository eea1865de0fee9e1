package diff_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/drift/diff"
)

func TestEditBehindASidecarHasTheLiveIndexInEveryWorkload(t *testing.T) {
	const template = `spec: {template: {spec: {@}}}`
	for _, w := range []struct{ apiVersion, kind, fields, path string }{
		{"v1", "Pod", `spec: {@}`, "/spec"},
		{"v1", "PodTemplate", `template: {spec: {@}}`, "/template/spec"},
		{"v1", "ReplicationController", template, "/spec/template/spec"},
		{"apps/v1", "Deployment", template, "/spec/template/spec"},
		{"apps/v1", "StatefulSet", template, "/spec/template/spec"},
		{"apps/v1", "DaemonSet", template, "/spec/template/spec"},
		{"apps/v1", "ReplicaSet", template, "/spec/template/spec"},
		{"batch/v1", "Job", template, "/spec/template/spec"},
		{"batch/v1", "CronJob", `spec: {jobTemplate: {` + template + `}}`, "/spec/jobTemplate/spec/template/spec"},
	} {
		in := frame("apiVersion: " + w.apiVersion + ", kind: " + w.kind + ", " + w.fields)
		check(t, []vector{{w.kind, in,
			`containers: [{name: web, image: a, resources: {limits: {cpu: 1000m}}, envFrom: [{configMapRef: {name: c}}]}]`,
			`containers: [{name: mesh}, {name: web, image: b, resources: {limits: {cpu: 1}}, envFrom: [{configMapRef: {name: c}}]}]`,
			"replace " + w.path + "/containers/1/image"}})
		if keys, err := diff.ConfigMaps(in.with(`containers: [{envFrom: [{configMapRef: {name: c}}]}]`)); err != nil || len(keys) != 1 {
			t.Errorf("%s refers to %v, %v", w.kind, keys, err)
		}
	}
}

func TestKeyedLists(t *testing.T) {
	check(t, []vector{
		{"reordered and injected", container,
			`env: [{name: A}, {name: B}], volumeMounts: [{mountPath: /a}, {mountPath: /b}]`,
			`env: [{name: X}, {name: B}, {name: A}], volumeMounts: [{mountPath: /b}, {mountPath: /token}, {mountPath: /a}]`, ""},
		{"missing items go at the end", pod, `volumes: [{name: a}, {name: b}, {name: c}]`, `volumes: [{name: b}]`, "add /spec/volumes/-, add /spec/volumes/-"},
		{"appended tolerations", pod, `tolerations: [{key: a, effect: NoSchedule}]`, `tolerations: [{key: not-ready}, {key: a, effect: NoExecute}, {key: a, effect: NoSchedule}]`, ""},
		{"Equal goes without saying", pod, `tolerations: [{key: a, operator: Equal}]`, `tolerations: [{key: a}]`, ""},
		{"an edited toleration", pod, `tolerations: [{key: a, value: x}]`, `tolerations: [{key: b}, {key: a, value: z}]`, "replace /spec/tolerations/1/value"},
		{"others' finalizers", wholeCR, `metadata: {finalizers: [a, b]}`, `metadata: {finalizers: [x, b, a]}`, ""},
		{"a missing finalizer", wholeCR, `metadata: {finalizers: [a]}`, `metadata: {finalizers: [x]}`, "add /metadata/finalizers/-"},
		{"one port, two protocols", service,
			`ports: [{port: 53, name: tcp}, {port: 53, protocol: UDP, name: udp}]`,
			`ports: [{port: 53, protocol: UDP, name: udp}, {port: 53.0, protocol: TCP, name: tcp}]`, ""},
		{"TCP goes without saying", container, `ports: [{containerPort: 80, protocol: TCP}]`, `ports: [{containerPort: 80}]`, ""},
		{"another protocol", container, `ports: [{containerPort: 80}]`, `ports: [{containerPort: 80, protocol: UDP}]`, "add " + web + "/ports/-"},
		{"a repeated key", container,
			`ports: [{containerPort: 80, name: a}, {containerPort: 80, name: b}]`,
			`ports: [{containerPort: 80, name: b, protocol: TCP}, {containerPort: 80, name: a, protocol: TCP}]`, ""},
		{"a repeated key, one missing", pod, `hostAliases: [{ip: a, hostnames: [x]}, {ip: a, hostnames: [z]}]`, `hostAliases: [{ip: a, hostnames: [z]}]`, "add /spec/hostAliases/-"},
		{"items that are not maps", pod, `volumes: [1, null, {}]`, `volumes: [{}, null, 1]`, ""},
	})
}

func TestLastVariableOfANameWins(t *testing.T) {
	const one, two = `{name: A, value: "1"}`, `{name: A, value: "2"}`
	check(t, []vector{
		{"overridden", container, `env: [` + one + `]`, `env: [` + one + `, ` + two + `]`, "replace " + web + "/env/1/value"},
		{"merged by the server", container, `env: [` + one + `, ` + two + `]`, `env: [` + two + `]`, ""},
		{"swapped", container, `env: [` + one + `, ` + two + `]`, `env: [` + two + `, ` + one + `]`, "replace " + web + "/env/0/value, replace " + web + "/env/1/value"},
		{"built on a lost one", container, `env: [` + one + `, {name: A, value: $(A)x}]`, `env: [{name: A, value: $(A)x}]`, "add " + web + "/env/-"},
	})
}

func TestOrderCountsWhereItMatters(t *testing.T) {
	check(t, []vector{
		{"args", container, `args: [a, b]`, `args: [b, a]`, "replace " + web + "/args/0, replace " + web + "/args/1"},
		{"a longer command", container, `command: [a]`, `command: [a, b]`, "replace " + web + "/command"},
		{"an unknown list", widget, `steps: [{name: a}, {name: b}]`, `steps: [{name: b}, {name: a}]`, "replace /spec/steps/0/name, replace /spec/steps/1/name"},
		{"defaults in an ordered list", widget, `steps: [{name: a}]`, `steps: [{name: a, retries: 3}]`, ""},
		{"an injected init container", pod, `initContainers: [{name: a}, {name: b}]`, `initContainers: [{name: x}, {name: a}, {name: z}, {name: b}]`, ""},
		{"swapped init containers", pod, `initContainers: [{name: a}, {name: b}]`, `initContainers: [{name: b}, {name: a}]`, "replace /spec/initContainers"},
		{"where an init container goes", pod, `initContainers: [{name: a}, {name: b}, {name: c}]`, `initContainers: [{name: x}, {name: b}]`, "add /spec/initContainers/-, add /spec/initContainers/1"},
		{"a variable moved before one it uses", container, `env: [{name: A}, {name: B, value: $(A)}]`, `env: [{name: B, value: $(A)}, {name: A}]`, "replace " + web + "/env"},
	})
}

func TestUnorderedListsHoldTheSameItems(t *testing.T) {
	hpa := kind("autoscaling/v2", "HorizontalPodAutoscaler")
	check(t, []vector{
		{"reordered metrics", hpa, `spec: {metrics: [{resource: {name: cpu}}, {resource: {name: memory}}]}`, `spec: {metrics: [{resource: {name: memory}}, {resource: {name: cpu}}]}`, ""},
		{"reordered rules and verbs", role, `rules: [{verbs: [get, list]}, {verbs: [watch]}]`, `rules: [{verbs: [watch]}, {verbs: [list, get]}]`, ""},
		{"a granted verb", role, `rules: [{verbs: [get]}, {verbs: [watch]}]`, `rules: [{verbs: [watch]}, {verbs: [get, delete]}]`, "remove /rules/1/verbs/1"},
		{"an added subject", kind("rbac.authorization.k8s.io/v1", "RoleBinding"), `subjects: [{name: a}]`, `subjects: [{name: b}, {name: a, apiGroup: g}]`, "remove /subjects/0"},
		{"reordered strings", widget, `set: [a, b]`, `set: [b, a]`, ""},
		{"repeats count", widget, `set: [a, a, b]`, `set: [a, b, b]`, "replace /spec/set/2"},
		{"a loose match makes way for a strict one", widget, `set: [{a: 1}, {a: 1, b: 2}]`, `set: [{a: 1, b: 2, c: 3}, {a: 1, c: 3}]`, ""},
		{"a changed keyed tag is one change", widget, `tags: [{key: k, value: 1}]`, `tags: [{key: theirs}, {key: k, value: 2}]`, "replace /spec/tags/1/value"},
	}, diff.Rule{Lists: []diff.List{{Path: "/spec/set"}, {Path: "/spec/tags", Keys: []string{"key"}}}})
}

func TestLongListWithoutKeys(t *testing.T) {
	rule := diff.Rule{Lists: []diff.List{{Path: "/spec"}}}
	items := func(field string, extra any) []any {
		list := make([]any, 1500)
		for i := range list {
			list[i] = map[string]any{field: int64(i), "extra": extra}
		}
		return list
	}
	reversed := items("a", nil)
	slices.Reverse(reversed)
	for _, live := range [][]any{reversed, items("a", "default")} {
		if got := summary(t, diff.Objects{Desired: widgetOf(items("a", nil)), Live: widgetOf(live)}, rule); got != "" {
			t.Errorf("got %.100s", got)
		}
	}
	result, err := differ(t, rule).Compare(diff.Objects{Desired: widgetOf(items("a", nil)), Live: widgetOf(items("b", nil))})
	if err != nil || len(result.Changes) != 1500 {
		t.Errorf("with every item edited, got %d changes, %v", len(result.Changes), err)
	}
}

func TestPairingItemsThatNothingTellsApartIsBounded(t *testing.T) {
	rule := diff.Rule{Lists: []diff.List{{Path: "/spec"}}}
	items := func(order ...any) *unstructured.Unstructured {
		return widgetOf(slices.Repeat([]any{map[string]any{"order": order}}, 1500))
	}
	_, err := differ(t, rule).Compare(diff.Objects{Desired: items(1, 2), Live: items(2, 1)})
	wantError(t, err, `"/spec"`, "declare the list's keys")
}

// policyOf returns a NetworkPolicy of n rules, in which every port and every
// address is in many. With a protocol, it is as the server stores it.
func policyOf(n int, protocol any) (policy *unstructured.Unstructured, rules []any) {
	for i := range n {
		rules = append(rules, map[string]any{
			"ports": []any{map[string]any{"port": int64(8000 + i%50), "protocol": protocol}},
			"to":    []any{map[string]any{"ipBlock": map[string]any{"cidr": "192.0.2." + strconv.Itoa(i/50) + "/32"}}},
		})
	}
	policy = netPolicy.with("")
	policy.Object["spec"] = map[string]any{"egress": rules}
	return policy, rules
}

func TestOneRuleAmongThousandsIsOneChange(t *testing.T) {
	for _, shuffled := range []bool{false, true} {
		for _, at := range []int{0, 2500, 4999} {
			desired, ours := policyOf(5000, nil)
			live, theirs := policyOf(5000, "TCP")
			if shuffled {
				slices.Reverse(ours)
			}
			live.Object["spec"] = map[string]any{"egress": slices.Delete(theirs, at, at+1)}
			if got := summary(t, diff.Objects{Desired: desired, Live: live}); got != "add /spec/egress/-" {
				t.Errorf("without rule %d, got %.100s", at, got)
			}
			if got := summary(t, diff.Objects{Desired: live, Live: desired}); !strings.HasPrefix(got, "remove /spec/egress/") || strings.Contains(got, ",") {
				t.Errorf("with rule %d added, got %.100s", at, got)
			}
		}
	}
}

func TestItemsInOtherFormsArePaired(t *testing.T) {
	check(t, []vector{
		{"quantities, durations and documents", widget,
			`set: [{cpu: 1000m}, {wait: 60s}, {doc: '{"a": 1}'}]`, `set: [{doc: '{"a":1}', x: 1}, {cpu: 1, x: 1}, {wait: 1m0s, x: 1}]`, ""},
		{"a field that is ignored at one index", widget, `set: [{id: a, note: x}, {id: b, note: x}]`, `set: [{id: b, note: z}, {id: a, note: x}]`, ""},
		{"a protocol that goes without saying", netPolicy,
			`egress: [{ports: [{port: 1, protocol: TCP}]}, {ports: [{port: 2}]}]`, `egress: [{ports: [{port: 2, protocol: TCP}]}, {ports: [{port: 1}]}]`, ""},
	}, diff.Rule{
		Lists: []diff.List{{Path: "/spec/set"}}, Ignore: []string{"/spec/set/0/note"},
		Quantities: []string{"/spec/set/*/cpu"}, Durations: []string{"/spec/set/*/wait"},
	})
}

func TestOnlyWhatWeAppliedIsRemoved(t *testing.T) {
	for _, c := range []struct {
		vector
		last string
	}{
		{vector{"a field", widget, `new: 1`, `old: 1, theirs: 1`, "add /spec/new, remove /spec/old"}, `old: 1`},
		{vector{"a field set to null", widget, `old: null`, `old: 2`, "remove /spec/old"}, `old: 1`},
		{vector{"already gone", widget, ``, ``, ""}, `old: 1`},
		{vector{"a map that is all ours", widget, ``, `m: {a: 1}`, "remove /spec/m"}, `m: {a: 1}`},
		{vector{"a map that we share", widget, ``, `m: {a: 1, theirs: 1}`, "remove /spec/m/a"}, `m: {a: 1}`},
		{vector{"our last label", deploy, `metadata: {}`, `metadata: {labels: {a: x, theirs: x}}`, "remove /metadata/labels/a"}, `metadata: {labels: {a: x}}`},
		{vector{"a keyed item", pod, `containers: [{name: a}]`, `containers: [{name: mesh}, {name: b}, {name: a}]`, "remove /spec/containers/1"}, `containers: [{name: a}, {name: b}]`},
		{vector{"our last keyed item", container, ``, `env: [{name: THEIRS}, {name: A}]`, "remove " + web + "/env/1"}, `env: [{name: A}]`},
		{vector{"inside a keyed item", pod, `containers: [{name: a}]`, `containers: [{name: mesh, args: [x]}, {name: a, args: [x]}]`, "remove /spec/containers/1/args"}, `containers: [{name: a, args: [x]}]`},
		{vector{"inside an ordered item", widget, `l: [{a: 1}]`, `l: [{a: 1, b: 1, c: 1}]`, "remove /spec/l/0/b"}, `l: [{a: 1, b: 1}]`},
		{vector{"a probe, with its defaults", container, ``, `livenessProbe: {exec: {command: [x]}, timeoutSeconds: 1}`, "remove " + web + "/livenessProbe"}, `livenessProbe: {exec: {command: [x]}}`},
		{vector{"a limit beside an admitted request", container, ``, `resources: {limits: {cpu: 1}, requests: {cpu: 1}}`, "remove " + web + "/resources/limits/cpu"}, `resources: {limits: {cpu: 1}}`},
		{vector{"an emptied struct", container, ``, `resources: {}`, ""}, `resources: {limits: {cpu: 1}}`},
		{vector{"a zero that the server filled in", service, ``, `clusterIP: 10.0.0.1`, ""}, `clusterIP: ""`},
		{vector{"a field that is now zero", service, `ports: [{port: 80, targetPort: 0}]`, `ports: [{port: 80, targetPort: 81}]`, "remove /spec/ports/0/targetPort"}, `ports: [{port: 80, targetPort: 81}]`},
		{vector{"a finalizer", wholeCR, ``, `metadata: {finalizers: [theirs, a]}`, "remove /metadata/finalizers/1"}, `metadata: {finalizers: [a]}`},
		{vector{"a Secret's key", secret, ``, `data: {k: YQ==, theirs: YQ==}`, "remove /data/k"}, `stringData: {k: a}`},
	} {
		checkThreeWay(t, c.vector, c.last)
	}
}

func TestAnItemThatContainsItselfIsAnError(t *testing.T) {
	loop := map[string]any{}
	loop["a"], loop["b"] = loop, loop
	_, err := differ(t, diff.Rule{Lists: []diff.List{{Path: "/spec"}}}).Compare(diff.Objects{
		Desired: widgetOf([]any{map[string]any{"a": 1}, map[string]any{"a": 2}}), Live: widgetOf([]any{loop}),
	})
	wantError(t, err, "nested more than 1000 deep")
}
