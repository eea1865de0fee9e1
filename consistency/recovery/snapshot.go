package recovery

import (
	"slices"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
)

// Snapshot is what the caller observed.
type Snapshot struct {
	// Owner is the UID of the object that stores the state.
	Owner types.UID
	// Key is that object's namespace/name. It spreads the polls of many objects.
	Key string
	// Tokens are the triggers that you have now, one from each source: a flag,
	// an annotation, consistency.Store.Token. One that the state has not seen
	// starts a recovery afresh. An empty or missing one means "nothing new".
	// There may be 8, of 256 bytes each, in any order.
	Tokens []string
	// Results are those of checks run just now, in any order. A check with no
	// result is unknown. A result for a check that the policy lacks is ignored.
	Results []Result
}

// Result is what one check found.
type Result struct {
	// Name is that of the [Check].
	Name string
	// Status is True if the check passed and False if it failed. It is Unknown,
	// or empty, if the check could not be run.
	Status metav1.ConditionStatus
	// Message says why it did not pass. It reaches the progress message, so keep
	// times and other changing details out of it.
	Message string
}

const maxTokens, maxTokenBytes = 8, 256

func (s Snapshot) validate(path *field.Path) field.ErrorList {
	errs := validateTokens(path.Child("tokens"), s.Tokens, maxTokens)
	statuses := []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown}
	named := make(map[string]bool, len(s.Results))
	for i, result := range s.Results {
		if named[result.Name] {
			errs = append(errs, field.Invalid(path.Child("results").Index(i).Child("name"), text.Clip(result.Name, 2*maxCheckName), "is reported twice; give one result for each check"))
		}
		named[result.Name] = true
		if result.Status != "" && !slices.Contains(statuses, result.Status) {
			errs = append(errs, field.NotSupported(path.Child("results").Index(i).Child("status"), result.Status, statuses))
		}
		if len(errs) > maxChecks {
			break
		}
	}
	return errs
}

func validateTokens(path *field.Path, tokens []string, most int) field.ErrorList {
	if len(tokens) > most {
		return field.ErrorList{field.TooMany(path, len(tokens), most)}
	}
	var errs field.ErrorList
	for i, token := range tokens {
		// JSON would change invalid UTF-8, and the token would look new for ever.
		if len(token) > maxTokenBytes || !utf8.ValidString(token) {
			errs = append(errs, field.Invalid(path.Index(i), text.Clip(token, maxTokenBytes), "must be valid UTF-8 of at most 256 bytes, such as the date of the restore"))
		}
	}
	return errs
}
