package recovery

import (
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// The defaults of a [Policy]. See also [DefaultChecks].
const (
	DefaultHold         = time.Minute
	defaultPollInterval = 15 * time.Second
)

// The names of the default checks. You run them, and report each as a [Result].
const (
	// CheckAPIWritable passes when the API server accepts a write.
	CheckAPIWritable = "APIWritable"
	// CheckEtcdHealthy passes when etcd has a quorum and no alarm.
	CheckEtcdHealthy = "EtcdHealthy"
	// CheckCRDsRestored passes when the expected CRDs are established.
	CheckCRDsRestored = "CRDsRestored"
	// CheckNamespacesRestored passes when the expected namespaces exist.
	CheckNamespacesRestored = "NamespacesRestored"
	// CheckSecretsRestored passes when the expected Secrets exist.
	CheckSecretsRestored = "SecretsRestored"
	// CheckConfigMapsRestored passes when the expected ConfigMaps exist.
	CheckConfigMapsRestored = "ConfigMapsRestored"
	// CheckRBACRestored passes when the controllers have their permissions.
	CheckRBACRestored = "RBACRestored"
	// CheckLeaderElected passes when one replica holds the lease.
	CheckLeaderElected = "LeaderElected"
	// CheckControllersProgressing passes when reconciles are finishing.
	CheckControllersProgressing = "ControllersProgressing"
	// CheckPlacementsPresent passes when all work has its recorded destination.
	CheckPlacementsPresent = "PlacementsPresent"
	// CheckDryRunClean passes when a dry run shows no error and no surprise.
	CheckDryRunClean = "DryRunClean"
	// CheckStateStoreRewritten passes when the desired state has been written
	// out again since the restore.
	CheckStateStoreRewritten = "StateStoreRewritten"
	// CheckGitOpsSourcePopulated passes when the GitOps source holds all that
	// should exist.
	CheckGitOpsSourcePopulated = "GitOpsSourcePopulated"
	// CheckGitOpsToolHealthy passes when the GitOps tool is running and can
	// read its source.
	CheckGitOpsToolHealthy = "GitOpsToolHealthy"
)

// DefaultChecks returns the checks of a policy that lists none, in a new slice.
// Each belongs to the first stage that would do harm without it. The stage before
// that permits enough for a controller to make it pass.
func DefaultChecks() []Check {
	return []Check{
		{Name: CheckAPIWritable, Stage: ObserveOnly},
		{Name: CheckEtcdHealthy, Stage: ObserveOnly},
		{Name: CheckCRDsRestored, Stage: ObserveOnly},
		{Name: CheckNamespacesRestored, Stage: ObserveOnly},
		{Name: CheckSecretsRestored, Stage: ObserveOnly},
		{Name: CheckConfigMapsRestored, Stage: ObserveOnly},
		{Name: CheckRBACRestored, Stage: ObserveOnly},
		{Name: CheckLeaderElected, Stage: ObserveOnly},
		{Name: CheckControllersProgressing, Stage: ApplyWithoutPrune},
		{Name: CheckPlacementsPresent, Stage: ApplyWithoutPrune},
		{Name: CheckDryRunClean, Stage: ApplyWithoutPrune},
		{Name: CheckStateStoreRewritten, Stage: Normal},
		{Name: CheckGitOpsSourcePopulated, Stage: Normal},
		{Name: CheckGitOpsToolHealthy, Stage: Normal},
	}
}

// Policy says what must hold before each stage of a recovery, and for how long.
//
// +kubebuilder:object:generate=true
type Policy struct {
	// Checks gate the stages. A list replaces the default one, which covers
	// the API server, etcd, restored objects, the controllers and GitOps.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Checks []Check `json:"checks,omitempty"`

	// Hold is how long a stage's checks must have passed, without a failure,
	// before the stage is entered. It is waited anew for each stage. The
	// default is 1m, and 0 moves on as soon as the checks pass.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	Hold *metav1.Duration `json:"hold,omitempty"`

	// PollInterval is how often the checks are run during a recovery. The
	// default is 15s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$`
	PollInterval *metav1.Duration `json:"pollInterval,omitempty"`
}

// Check is a named condition that gates a stage.
//
// +kubebuilder:object:generate=true
type Check struct {
	// Name is what the controller reports the result under.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._/-]*$`
	Name string `json:"name"`

	// Stage is the first stage that needs the check; later stages need it too.
	// It cannot be Paused. The default is ObserveOnly.
	// +optional
	Stage Stage `json:"stage,omitempty"`
}

const maxChecks, maxCheckName = 64, 63

var checkName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// Validate returns all that is wrong with the policy. The path may be nil.
func (p Policy) Validate(path *field.Path) field.ErrorList {
	errs := times.ValidateDuration(path.Child("hold"), p.Hold, 0)
	errs = append(errs, times.ValidateDuration(path.Child("pollInterval"), p.PollInterval, time.Nanosecond)...)
	if len(p.Checks) > maxChecks {
		return append(errs, field.TooMany(path.Child("checks"), len(p.Checks), maxChecks))
	}
	named := make(map[string]bool, len(p.Checks))
	for i, check := range p.Checks {
		path := path.Child("checks").Index(i)
		switch {
		case len(check.Name) > maxCheckName || !checkName.MatchString(check.Name):
			errs = append(errs, field.Invalid(path.Child("name"), text.Clip(check.Name, 2*maxCheckName),
				"must be 1 to 63 letters, digits or any of . _ / - and start with a letter or digit, such as DatabaseRestored"))
		case named[check.Name]:
			errs = append(errs, field.Invalid(path.Child("name"), check.Name, "is listed twice; keep the entry with the earlier stage, as later stages need the check too"))
		}
		named[check.Name] = true
		if check.Stage != "" && check.Stage.rank() <= Paused.rank() {
			errs = append(errs, field.NotSupported(path.Child("stage"), check.Stage, stages()[1:]))
		}
	}
	return errs
}
