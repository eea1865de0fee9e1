package delay

import (
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/times"
)

// The delays of a stage that neither a field nor a preset sets.
const (
	DefaultGitOpsSyncDelay        = 3 * time.Minute
	DefaultOperatorReconcileDelay = time.Minute
)

const maxGroups = 256

// Policy sets how long each stage of propagation is expected to take.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// GitOpsSyncDelay is the wait for a target that a GitOps tool manages.
	// It overrides a preset, and 0 turns the stage off. The default is 3m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	GitOpsSyncDelay *metav1.Duration `json:"gitOpsSyncDelay,omitempty"`

	// OperatorReconcileDelay is the wait for a target whose API group is not
	// built in. It overrides a preset, and 0 turns the stage off. The default is 1m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	OperatorReconcileDelay *metav1.Duration `json:"operatorReconcileDelay,omitempty"`

	// Presets name typical delays, at most one for each stage.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=2
	Presets []Preset `json:"presets,omitempty"`

	// BuiltInGroups are API groups that need no operator delay, besides those
	// of Kubernetes itself. Names match exactly.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	BuiltInGroups []string `json:"builtInGroups,omitempty"`
}

// Preset names the typical delay of one stage, or of both.
//
// +kubebuilder:validation:Enum=ArgoCDPolling;ArgoCDWebhook;Flux;ComplexOperator;SimpleReload;LocalCluster
type Preset string

const (
	// PresetArgoCDPolling is a sync delay of 5m, for an Argo CD that polls Git.
	PresetArgoCDPolling Preset = "ArgoCDPolling"
	// PresetArgoCDWebhook is a sync delay of 30s, for an Argo CD that Git notifies.
	PresetArgoCDWebhook Preset = "ArgoCDWebhook"
	// PresetFlux is a sync delay of 2m.
	PresetFlux Preset = "Flux"
	// PresetComplexOperator is an operator delay of 3m, for work in several steps.
	PresetComplexOperator Preset = "ComplexOperator"
	// PresetSimpleReload is an operator delay of 30s, for a reload of configuration.
	PresetSimpleReload Preset = "SimpleReload"
	// PresetLocalCluster turns both stages off.
	PresetLocalCluster Preset = "LocalCluster"
)

// presetDelays has the stages that each preset sets.
var presetDelays = map[Preset]map[StageName]time.Duration{
	PresetArgoCDPolling:   {GitOpsSync: 5 * time.Minute},
	PresetArgoCDWebhook:   {GitOpsSync: 30 * time.Second},
	PresetFlux:            {GitOpsSync: 2 * time.Minute},
	PresetComplexOperator: {OperatorReconcile: 3 * time.Minute},
	PresetSimpleReload:    {OperatorReconcile: 30 * time.Second},
	PresetLocalCluster:    {GitOpsSync: 0, OperatorReconcile: 0},
}

// Validate returns what is wrong with the policy, under path, which may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("gitOpsSyncDelay"), p.GitOpsSyncDelay, 0)
	errs = append(errs, times.ValidateDuration(path.Child("operatorReconcileDelay"), p.OperatorReconcileDelay, 0)...)
	errs = append(errs, validatePresets(path.Child("presets"), p.Presets)...)
	if len(p.BuiltInGroups) > maxGroups {
		return append(errs, field.TooMany(path.Child("builtInGroups"), len(p.BuiltInGroups), maxGroups))
	}
	for i, group := range p.BuiltInGroups {
		if len(validation.IsDNS1123Subdomain(group)) > 0 {
			errs = append(errs, field.Invalid(path.Child("builtInGroups").Index(i), group,
				"must be an API group such as apps.openshift.io, with no version and no wildcard"))
		}
	}
	return errs
}

func validatePresets(path *field.Path, presets []Preset) field.ErrorList {
	setBy := map[StageName]Preset{}
	for i, preset := range presets {
		if presetDelays[preset] == nil {
			return field.ErrorList{field.NotSupported(path.Index(i), preset, slices.Sorted(maps.Keys(presetDelays)))}
		}
		for _, stage := range slices.Sorted(maps.Keys(presetDelays[preset])) {
			if other, taken := setBy[stage]; taken {
				return field.ErrorList{field.Invalid(path.Index(i), preset,
					"sets the same stage as "+strconv.Quote(string(other))+"; keep one of them")}
			}
			setBy[stage] = preset
		}
	}
	return nil
}
