package redact

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/text"
)

func secretOf(password string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"kind": "Secret", "metadata": map[string]any{"name": "login"},
		"data": map[string]any{"name": base64.StdEncoding.EncodeToString([]byte(password))},
	}}
}

func invalid(errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "login", errs)
}

func TestPathsAndReasonsStayAndValuesGo(t *testing.T) {
	path := field.NewPath("spec", "url")
	for want, err := range map[string]error{
		"spec.url: Invalid value: must be a URL":                         invalid(field.Invalid(path, `a "quoted: text", and more`, "must be a URL")),
		"spec.url: Invalid value: field is immutable":                    invalid(field.Invalid(path, map[string][]string{"a": {"b: c"}}, "field is immutable")),
		`spec.url: Unsupported value: supported values: "a"`:             invalid(field.NotSupported(path, "other", []string{"a"})),
		"spec.url: Forbidden: may not change":                            invalid(field.Forbidden(path, "may not change\n@@ -1 +1 @@\n-old\n+new")),
		"spec.url: Required value; spec.url: Duplicate value":            invalid(field.Required(path, ""), field.Duplicate(path, 8080)),
		".spec.port: expected string":                                    errors.New(".spec.port: expected string, got &value.valueUnstructured{Value:5432}"),
		`webhook "w" denied the request: *** is too weak for login`:      errors.New(`webhook "w" denied the request: swordfish-77 is too weak for login`),
		`webhook "w" denied the request: it holds "***", and ***. Sorry`: errors.New(`webhook "w" denied the request: it holds "sword", and fish-77. Sorry`),
		`webhook "w" denied the request: data is map[name:***], not set`: errors.New(`webhook "w" denied the request: data is map[name:c3dvcmRmaXNoLTc3], not set`),
	} {
		if got := Error(err, secretOf("swordfish-77"), nil); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func FuzzAPasswordIsNeverQuoted(f *testing.F) {
	f.Add("swordfish-77", "denied: ", " is weak")
	f.Add(`a"b:c,1]`, `Invalid value: "`, "\n+ x")
	f.Fuzz(func(t *testing.T, password, before, after string) {
		// A word alone could be a word of the reason, and white space is tidied.
		if len(password) < 8 || !utf8.ValidString(password) || !strings.ContainsFunc(password, unicode.IsDigit) ||
			strings.ContainsFunc(password, func(r rune) bool { return unicode.IsSpace(r) || r == '*' || r == '…' }) {
			t.Skip()
		}
		for _, err := range []error{
			errors.New(before + password + after), errors.New(before + strconv.Quote(password) + after),
			invalid(field.Invalid(field.NewPath("data"), password, after)),
		} {
			if got := Error(err, secretOf(password)); strings.Contains(got, password) || len(got) > text.MaxMessage {
				t.Errorf("%q became %q", err, got)
			}
		}
	})
}

func TestAValueOfSeveralLinesIsNeverQuoted(t *testing.T) {
	const value = "user: admin\npassword: swordfish"
	if got := Error(errors.New(`webhook "w" denied the request: cannot parse `+value), secretOf(value)); strings.Contains(got, "swordfish") {
		t.Error(got)
	}
}

func TestALackOfRightsIsQuotedWhole(t *testing.T) {
	const denial = `secrets "login" is forbidden: User "shop" cannot get resource "secrets" in API group "" in the namespace "shop"`
	if got, want := Error(errors.New(denial+": namespace"), secretOf("namespace"), secretOf("login-to-shop")), denial+": ***"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
