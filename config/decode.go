package config

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/document"
)

// parse returns at least one document, or an error.
func parse(data []byte) ([]document.Node, error) {
	documents, err := document.Parse(data)
	if len(documents) == 0 {
		return nil, cmp.Or(err, errEmpty)
	}
	return documents, nil
}

func kindOf(doc document.Node) string { return doc.Key("kind").Text() }

func nameOf(doc document.Node) string { return doc.Key("metadata").Key("name").Text() }

// isKind reports whether the document is an object of one of the kinds. Samples
// are often trimmed, so it may lack an apiVersion.
func isKind(doc document.Node, group string, kinds ...string) bool {
	apiVersion := doc.Key("apiVersion").Text()
	return slices.Contains(kinds, kindOf(doc)) && (apiVersion == "" || strings.HasPrefix(apiVersion, group+"/"))
}

// has reports whether n is a mapping with one of the keys, or a misspelling of one.
func has(n document.Node, keys ...string) bool {
	return n.IsMapping() && slices.ContainsFunc(keys, func(key string) bool { return n.Get(key).Exists() })
}

type validator interface {
	Validate(path *field.Path) field.ErrorList
}

// decodeValid decodes a section whose keys are those of our own type, so that
// the type's errors name the keys of the file.
func decodeValid[T validator](n document.Node, target *T) field.ErrorList {
	if errs := document.Decode(n, target); len(errs) > 0 {
		return errs
	}
	return (*target).Validate(n.Path)
}

// decodeKey decodes one value into target, which is a field of policy, and then
// validates the policy. That was valid before, so any error is about this value,
// and is reported under the file's own key. The field is then left as it was.
func decodeKey[T any, P validator](n document.Node, target *T, policy *P) field.ErrorList {
	var trial T
	if errs := document.Decode(n, &trial); len(errs) > 0 || !n.Exists() {
		return errs
	}
	before := *target
	*target = trial
	var errs field.ErrorList
	for _, err := range (*policy).Validate(nil) {
		errs = append(errs, n.Invalid(err.Detail))
		*target = before
	}
	return errs
}

const maxErrors = 20

// aggregate makes one error of the first few.
func aggregate(errs field.ErrorList) error {
	return errs[:min(len(errs), maxErrors)].ToAggregate()
}
