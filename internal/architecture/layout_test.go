package architecture

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layout lists each public package with the others that it may import, besides
// the root and internal ones.
var layout = map[string][]string{
	".":                    nil,
	"delay":                nil,
	"delay/retry":          nil,
	"health":               nil,
	"health/lua":           {"health"},
	"health/cel":           {"health"},
	"assessment":           {"delay", "health"},
	"rollout":              {"health"},
	"rollout/placement":    nil,
	"drift":                {"delay/retry"},
	"drift/diff":           nil,
	"drift/prune":          nil,
	"consistency":          {"delay/retry"},
	"consistency/recovery": nil,
	"delivery": {
		"delay", "delay/retry", "health", "assessment", "rollout",
		"drift", "drift/diff", "drift/prune", "consistency", "consistency/recovery",
	},
	"delivery/loop": {
		"delay", "delay/retry", "health", "assessment", "rollout",
		"drift", "drift/diff", "drift/prune", "consistency", "consistency/recovery", "delivery",
	},
	"config": {
		"delay", "delay/retry", "health", "assessment", "rollout", "rollout/placement",
		"drift", "drift/diff", "drift/prune", "consistency", "consistency/recovery",
	},
}

// confined lists the modules that only some packages may link.
var confined = map[string][]string{
	"github.com/yuin/gopher-lua":       {"health/lua"},
	"github.com/google/cel-go":         {"health/cel"},
	"go.yaml.in/yaml/v3":               {"config", "health/lua"},
	"github.com/go-viper/mapstructure": {"config"},
	"k8s.io/api":                       nil,
	"k8s.io/client-go":                 nil,
	"github.com/prometheus":            nil,
	"github.com/benbjohnson/clock":     nil,
	"pgregory.net/rapid":               nil,
}

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

func TestEveryPublicPackageIsInTheLayout(t *testing.T) {
	for _, f := range library(t) {
		if _, known := layout[f.pkg]; !known && !isInternal(f.pkg) {
			t.Errorf("%s: add its package to the layout, here and in docs/architecture.md", f.name)
		}
	}
}

func TestPackagesLinkOnlyWhatTheLayoutAllows(t *testing.T) {
	for pkg, allowed := range layout {
		out, err := exec.Command("go", "list", "-deps", strings.TrimSuffix(module+"/"+pkg, "/.")).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", pkg, err)
		}
		for _, linked := range strings.Fields(string(out)) {
			own, isOwn := strings.CutPrefix(linked, module+"/")
			if isOwn && own != pkg && (under(own, tooling...) || (!isInternal(own) && !slices.Contains(allowed, own))) {
				t.Errorf("%s links %s", pkg, own)
			}
			for outside, users := range confined {
				if under(linked, outside) && !slices.Contains(users, pkg) {
					t.Errorf("%s links %s", pkg, linked)
				}
			}
		}
	}
}
