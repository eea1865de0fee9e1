package config

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/document"
)

const (
	kratixInterval      = "reconciliationInterval"
	kratixStoreInterval = "stateStoreReconciliationInterval"
)

// isKratix reports whether the document is Kratix's ConfigMap, or only the text of
// its config key.
func isKratix(doc document.Node) bool {
	if kindOf(doc) != "ConfigMap" {
		return hasKratixKeys(doc)
	}
	return nameOf(doc) == "kratix" || hasKratixKeys(doc.Key("data").Key("config").Embedded())
}

func hasKratixKeys(config document.Node) bool {
	return config.IsMapping() && (config.Key(kratixInterval).Exists() || config.Key(kratixStoreInterval).Exists())
}

func (s *Settings) loadKratix(config document.Node) field.ErrorList {
	if kindOf(config) == "ConfigMap" {
		key := config.Get("data", "config")
		if !key.Exists() {
			return field.ErrorList{field.Required(key.Path, `Kratix's settings go under this key, after "config: |"`)}
		}
		config = key.Embedded()
	}
	return append(
		decodePeriod(config.Get(kratixInterval), zeroIsRefused, &s.Drift.DefaultPeriod),
		decodePeriod(config.Get(kratixStoreInterval), zeroIsOff, &s.StateStore.DefaultPeriod)...)
}
