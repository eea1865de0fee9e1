package document

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/internal/times"
)

// Decode stores the node in target, by the JSON names of its fields. It leaves
// alone whatever the file does not set, writes through the pointers that target
// holds, and refuses unknown keys. The type of the target says what a scalar
// means, not the quotes round it.
func Decode[T any](n Node, target *T) field.ErrorList {
	if n.value == nil || n.err != nil {
		return n.Err()
	}
	var keys mapstructure.Metadata
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: target, TagName: "json", Metadata: &keys, DecodeHook: convert,
		MatchName: func(key, name string) bool { return key == name },
	})
	if err == nil {
		err = decoder.Decode(n.value)
	}
	var at *mapstructure.DecodeError
	var invalid *field.Error
	switch {
	case errors.As(err, &at) && errors.As(err, &invalid):
		invalid.Field = n.pathOf(at.Name()).String()
		return field.ErrorList{invalid}
	case err != nil:
		return field.ErrorList{n.Invalid(err.Error())}
	case len(keys.Unused) > 0:
		return field.ErrorList{n.unknownAmong(slices.Min(keys.Unused), keys.Unset)}
	}
	return nil
}

// pathOf returns the path of a field below n, which mapstructure names as in
// "stages[0].soak".
func (n Node) pathOf(name string) *field.Path {
	switch {
	case name == "":
		return n.Path
	case n.Path != nil && name[0] == '[':
		return field.NewPath(n.Path.String() + name)
	}
	return n.Path.Child(name)
}

// unknownAmong refuses a key, and offers the fields beside it that the file does not set.
func (n Node) unknownAmong(name string, unset []string) *field.Error {
	dot := strings.LastIndex(name, ".") + 1
	var beside []string
	for _, other := range unset {
		if key, ok := strings.CutPrefix(other, name[:dot]); ok && !strings.Contains(key, ".") {
			beside = append(beside, key)
		}
	}
	slices.Sort(beside)
	return n.At(n.pathOf(strings.TrimSuffix(name[:dot], "."))).unknown(name[dot:], beside)
}

// convert returns what a value of the file means to the field that it is for.
func convert(from, to reflect.Value) (any, error) {
	n := Node{value: from.Interface()}
	switch to.Interface().(type) {
	case metav1.Duration:
		return n.duration()
	case intstr.IntOrString:
		return n.intOrString()
	case resource.Quantity:
		return n.quantity()
	case metav1.Time:
		t, err := time.Parse(time.RFC3339, n.Text())
		return metav1.NewTime(t), n.require(err == nil, "must be a time with its offset from UTC, such as 2026-12-20T00:00:00Z")
	case runtime.RawExtension:
		data, err := json.Marshal(n.value)
		return runtime.RawExtension{Raw: data}, err
	}
	switch to.Kind() {
	case reflect.String:
		return n.Text(), n.require(n.IsScalar(), "must be a single value; quote it if it is text")
	case reflect.Bool:
		truth, ok := booleans[strings.ToLower(n.Text())]
		return truth, n.require(ok, "must be true or false")
	case reflect.Int, reflect.Int32, reflect.Int64:
		whole, ok := Whole(n.Text())
		return whole, n.require(ok && !to.OverflowInt(whole), "must be a whole number that fits in "+strconv.Itoa(to.Type().Bits())+" bits")
	case reflect.Struct, reflect.Map:
		return n.value, n.require(n.IsMapping(), `must be a mapping, with lines of the form "key: value"`)
	case reflect.Slice:
		to.SetZero() // A list is replaced whole.
		return n.value, n.require(from.Kind() == reflect.Slice, mustBeList)
	}
	return n.value, nil
}

func (n Node) require(ok bool, cure string) error {
	if ok {
		return nil
	}
	return n.Invalid(cure)
}

// booleans are those of YAML 1.1, which kubectl and Helm read.
var booleans = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

// Whole reads a decimal whole number, also in the form 1e+06 that Helm gives to
// large ones.
func Whole(s string) (int64, bool) {
	if whole, err := strconv.ParseInt(s, 10, 64); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(s, 64)
	exact := err == nil && !strings.ContainsAny(s, "xX") && number > -1<<53 && number < 1<<53
	// 1.000 may be meant as a thousand.
	_, fraction, _ := strings.Cut(s, ".")
	if !exact || float64(int64(number)) != number || fraction == "000" {
		return 0, false
	}
	return int64(number), true
}

func (n Node) duration() (any, error) {
	d, err := time.ParseDuration(n.Text())
	if err != nil {
		return nil, n.Invalid("must be a duration with a unit, such as 30s, 5m or 2h, of at most " + times.FormatDuration(times.MaxDuration))
	}
	return metav1.Duration{Duration: d}, n.require(d >= 0, "must not be negative; use a duration such as 5m, or omit it for the default")
}

var longExponent = regexp.MustCompile(`[eE][-+]?[0-9]{4}`)

func (n Node) quantity() (any, error) {
	// The time to parse a quantity grows with its exponent.
	if longExponent.MatchString(n.Text()) {
		return nil, n.Invalid("must have an exponent of at most three digits")
	}
	q, err := resource.ParseQuantity(strings.TrimSpace(n.Text()))
	return q, n.require(err == nil, "must be a number such as 0.05, or a quantity such as 50m or 2Gi")
}

func (n Node) intOrString() (any, error) {
	if whole, ok := Whole(n.Text()); ok && whole == int64(int32(whole)) {
		return intstr.FromInt32(int32(whole)), nil
	}
	return intstr.FromString(n.Text()), n.require(n.IsScalar(), "must be a count such as 3, or a percentage such as 25%")
}
