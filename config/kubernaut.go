package config

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/document"
)

// A service is one of the two Kubernaut services that time an assessment. Its
// settings are in the chart's values under its name, at the top level of its own
// config.yaml, or in the ConfigMap that holds that file.
type service struct {
	name string
	// sections are those of its config that we read.
	sections []string
	// owns reports whether a config.yaml has any of the service's settings.
	owns func(config document.Node) bool
	// load reads the service's config. outer is the node that has the key external:
	// the config itself in a config.yaml, and its parent in the chart's values.
	load func(s *Settings, config, outer document.Node) field.ErrorList
}

var (
	orchestrator = service{
		name: "remediationorchestrator", sections: []string{"asyncPropagation", "effectivenessAssessment"},
		owns: func(config document.Node) bool {
			return has(config, "asyncPropagation", "effectivenessAssessment")
		},
		load: (*Settings).loadOrchestrator,
	}
	monitor = service{
		name: "effectivenessmonitor", sections: []string{"assessment"},
		// Other programs have sections named assessment and external, so go by the
		// keys in them.
		owns: func(config document.Node) bool {
			return has(config.Key("assessment"), "validityWindow", "stabilizationWindow") || has(config.Key("external"), "scrapeInterval")
		},
		load: (*Settings).loadMonitor,
	}
)

func (v service) isIn(doc document.Node) bool {
	return doc.Get(v.name).Exists() || v.configIn(doc).Exists()
}

// configIn returns the service's config.yaml if the document is that file or its
// ConfigMap, and otherwise a node that holds nothing.
func (v service) configIn(doc document.Node) document.Node {
	if kindOf(doc) == "ConfigMap" {
		data := doc.Key("data")
		if named := data.Key(v.name + ".yaml"); named.IsScalar() {
			return named.Embedded()
		}
		doc = data.Key("config.yaml").Embedded()
	}
	// A file that leaves every setting at its default still names its service.
	named := doc.Key("controller").Key("leaderElectionId").Text() == v.name+".kubernaut.ai"
	if !doc.Key("kind").Exists() && (named || v.owns(doc)) {
		return doc
	}
	return document.Node{}
}

func (v service) read(s *Settings, doc document.Node) field.ErrorList {
	values := doc.Get(v.name)
	if !values.Exists() {
		config := v.configIn(doc)
		return v.load(s, config, config)
	}
	config := values.Get("config")
	errs := v.load(s, config, values)
	// Helm silently ignores a section that is indented one or two levels too little,
	// so refuse it.
	for _, name := range v.sections {
		for _, section := range []document.Node{values.Key(name), v.configIn(doc).Key(name)} {
			if section.IsMapping() {
				errs = append(errs, field.Forbidden(section.Path, "belongs under "+config.Path.String()))
			}
		}
	}
	return errs
}

func (s *Settings) loadOrchestrator(config, _ document.Node) field.ErrorList {
	p := &s.Assessment
	propagation, windows := config.Get("asyncPropagation"), config.Get("effectivenessAssessment")
	return slices.Concat(
		propagation.Only("gitOpsSyncDelay", "operatorReconcileDelay", "proactiveAlertDelay"),
		decodeKey(propagation.Key("gitOpsSyncDelay"), &p.AsyncPropagation.GitOpsSyncDelay, p),
		decodeKey(propagation.Key("operatorReconcileDelay"), &p.AsyncPropagation.OperatorReconcileDelay, p),
		decodeKey(propagation.Key("proactiveAlertDelay"), &p.ProactiveAlertDelay, p),
		windows.Only("stabilizationWindow"),
		decodeKey(windows.Key("stabilizationWindow"), &p.StabilizationWindow, p))
}

func (s *Settings) loadMonitor(config, outer document.Node) field.ErrorList {
	p := &s.Assessment
	windows := config.Get("assessment")
	// Kubernaut times nothing by the monitor's own stabilizationWindow, nor do we.
	var unused *metav1.Duration
	return slices.Concat(
		windows.Only("validityWindow", "stabilizationWindow", "maxConcurrentReconciles"),
		decodeKey(windows.Key("validityWindow"), &p.ValidityWindow, p),
		decodeKey(windows.Key("stabilizationWindow"), &unused, p),
		decodeKey(outer.Get("external", "scrapeInterval"), &p.PollInterval, p))
}
