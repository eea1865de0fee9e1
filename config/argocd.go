package config

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/document"
)

// customizations is both a key of argocd-cm, which holds a block of YAML, and
// the start of the keys that each hold one setting.
const customizations = "resource.customizations"

// customizationTypes are all that Argo CD takes after "resource.customizations.".
var customizationTypes = []string{"health", "useOpenLibs", "actions", "ignoreDifferences", "ignoreResourceUpdates", "knownTypeFields"}

func isArgoCD(doc document.Node) bool {
	return kindOf(doc) == "ConfigMap" && (nameOf(doc) == "argocd-cm" ||
		slices.ContainsFunc(doc.Key("data").Keys(), func(key string) bool { return strings.HasPrefix(key, customizations) }))
}

// loadArgoCD reads the block resource.customizations first. A key such as
// resource.customizations.health.Service then replaces the block's entry.
func (s *Settings) loadArgoCD(doc document.Node) field.ErrorList {
	scripts := HealthScripts{}
	maps.Copy(scripts, s.HealthScripts)
	data := doc.Get("data")
	errs := scripts.loadBlock(data.Get(customizations).Embedded())
	for _, key := range data.Keys() {
		if rest, ok := strings.CutPrefix(key, customizations+"."); ok {
			errs = append(errs, scripts.loadKey(data.Key(key), rest)...)
		}
	}
	if s.HealthScripts = nil; len(scripts) > 0 {
		s.HealthScripts = scripts
	}
	return errs
}

func (h HealthScripts) loadBlock(block document.Node) field.ErrorList {
	if block.Exists() && !block.IsMapping() {
		return block.Only("group/Kind")
	}
	var errs field.ErrorList
	for _, pattern := range block.Keys() {
		errs = append(errs, h.set(pattern, block.Key(pattern).At(block.Path.Key(pattern)).Get("health.lua"))...)
	}
	return errs
}

// loadKey reads a key whose name ends in rest, such as "health.example.com_Widget".
func (h HealthScripts) loadKey(n document.Node, rest string) field.ErrorList {
	setting, groupKind, _ := strings.Cut(rest, ".")
	switch {
	case groupKind != "" && !slices.Contains(customizationTypes, setting):
		return field.ErrorList{field.Forbidden(n.Path, "unknown key; after "+customizations+" comes one of "+strings.Join(customizationTypes, ", "))}
	case setting != "health":
		return nil
	case groupKind == "" || strings.Count(groupKind, "_") > 1:
		return field.ErrorList{field.Forbidden(n.Path, "must end in group_Kind, such as example.com_Widget, or in a kind of the core group")}
	case groupKind == "all":
		return h.set("*/*", n)
	}
	return h.set(strings.Replace(groupKind, "_", "/", 1), n)
}

// set stores the node's script, if it has one. As in Argo CD, empty text takes
// away the script that the pattern had.
func (h HealthScripts) set(pattern string, n document.Node) field.ErrorList {
	var source string
	if errs := document.Decode(n, &source); len(errs) > 0 || !n.Exists() {
		return errs
	}
	if _, err := compileGlob(pattern); err != nil {
		return field.ErrorList{field.Forbidden(n.Path, err.Error())}
	}
	if h[pattern] = source; source == "" {
		delete(h, pattern)
	}
	return nil
}
