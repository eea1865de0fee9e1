package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// decimal is a number that neither int64 nor float64 holds, as its significant
// digits and an exponent.
type decimal string

// plain returns v as nil, a string, bool, int64, float64, decimal,
// map[string]any or []any, without looking inside the last two. Each number has
// one plain form, so == compares scalars. Errors never quote a value.
func plain(v any) (any, error) {
	switch x := v.(type) {
	case nil, string, bool, int64, decimal:
		return v, nil
	case map[string]any:
		if x == nil {
			return nil, nil
		}
		return v, nil
	case []any:
		if x == nil {
			return nil, nil
		}
		return v, nil
	case int:
		return int64(x), nil
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, errors.New("holds a number that is not finite; use one that JSON can hold")
		}
		if x == math.Trunc(x) && x >= -(1<<63) && x < 1<<63 {
			return int64(x), nil
		}
		return v, nil
	case json.Number:
		return number(string(x))
	case map[string]string:
		// JSON would make all bytes that are not UTF-8 alike, as in a Secret's stringData.
		if x != nil {
			m := make(map[string]any, len(x))
			for key, value := range x {
				m[key] = value
			}
			return m, nil
		}
	}
	// Objects built by hand hold other Go types too, such as a []string.
	if data, err := json.Marshal(v); err == nil {
		if decoded, ok := decodeJSON(string(data)); ok {
			return plain(decoded)
		}
	}
	return nil, fmt.Errorf("holds a %T that has no JSON form; use maps, lists, strings, numbers and booleans", v)
}

func decodeJSON(s string) (v any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil {
		return nil, false
	}
	_, err := decoder.Token()
	return v, errors.Is(err, io.EOF)
}

// number returns the plain form of a JSON number, losing no digit.
func number(s string) (any, error) {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, nil
	}
	digits, exponent, ok := significand(s)
	if !ok {
		return nil, errors.New("holds a malformed number; write it as JSON does")
	}
	if exponent >= 0 && exponent < 19 {
		if n, err := strconv.ParseInt(digits+strings.Repeat("0", int(exponent)), 10, 64); err == nil {
			return n, nil
		}
	}
	if f, err := strconv.ParseFloat(s, 64); err == nil {
		if d, e, _ := significand(strconv.FormatFloat(f, 'e', -1, 64)); d == digits && e == exponent {
			return f, nil
		}
	}
	return decimal(digits + "e" + strconv.FormatInt(exponent, 10)), nil
}

// significand splits a number into signed digits, with no zero at either end,
// and a power of ten.
func significand(s string) (digits string, exponent int64, ok bool) {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(s), "e")
	if hasPower {
		var err error
		if exponent, err = strconv.ParseInt(power, 10, 32); err != nil {
			return "", 0, false
		}
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := whole + fraction
	if whole == "" || strings.Trim(all, "0123456789") != "" {
		return "", 0, false
	}
	digits = strings.TrimRight(all, "0")
	exponent += int64(len(all) - len(digits) - len(fraction))
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0", 0, true
	}
	if negative {
		digits = "-" + digits
	}
	return digits, exponent, true
}

// quantityValue returns the plain number that a quantity stands for, rounded up to
// thousandths if milli is set. Any other value comes back as it is.
func quantityValue(v any, milli bool) any {
	var s string
	switch x := v.(type) {
	case string:
		s = strings.TrimSpace(x)
	case float64:
		s = strconv.FormatFloat(x, 'g', -1, 64)
	default:
		return v
	}
	// Parsing takes time in proportion to the exponent, so long ones stay text.
	const longest, longestExponent = 64, len("e-99")
	if e := strings.IndexAny(s, "eE"); len(s) > longest || e >= 0 && len(s)-e > longestExponent {
		return v
	}
	q, err := resource.ParseQuantity(s)
	if err != nil {
		return v
	}
	if milli {
		q.RoundUp(resource.Milli)
	}
	if n, err := number(q.AsDec().String()); err == nil {
		return n
	}
	return v
}

// canonicalDocument encodes a string that holds a JSON object or array.
func canonicalDocument(s string) (string, bool) {
	if start := strings.TrimLeft(s, " \t\r\n"); start == "" || start[0] != '{' && start[0] != '[' {
		return "", false
	}
	v, ok := decodeJSON(s)
	e := encoder{keepNulls: true}
	e.value(v, place{effects: effects{exact: true}})
	// Decoding turns every broken character into U+FFFD, which would make
	// different documents equal.
	canonical := string(e.buf)
	return canonical, ok && e.err == nil && !strings.Contains(canonical, "\uFFFD")
}

// identical is a quick test of equality. It may say no to equal values that
// are not plain.
func identical(a, b any, depth int) bool {
	within := func(a, b any) bool { return identical(a, b, depth+1) }
	switch x := a.(type) {
	case nil, string, int64, bool:
		return a == b
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && depth < maxDepth && maps.EqualFunc(x, y, within)
	case []any:
		y, ok := b.([]any)
		return ok && depth < maxDepth && slices.EqualFunc(x, y, within)
	}
	return false
}

// isContainer reports whether a plain value is a map or a list.
func isContainer(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func isZero(v any) bool { return v == "" || v == false || v == int64(0) }

// asMap returns v if it is a map of any Go type, else nil.
func asMap(v any) map[string]any {
	v, _ = plain(v)
	m, _ := v.(map[string]any)
	return m
}

// asList returns v if it is a list of any Go type, else nil.
func asList(v any) []any {
	v, _ = plain(v)
	list, _ := v.([]any)
	return list
}

// asString returns v if it is a string of any Go type, else "".
func asString(v any) string {
	v, _ = plain(v)
	s, _ := v.(string)
	return s
}

// dig follows keys through maps.
func dig(v any, keys ...string) any {
	for _, key := range keys {
		v = asMap(v)[key]
	}
	return v
}

// without returns a shallow copy of m that lacks some keys.
func without[V any](m map[string]V, keys ...string) map[string]V {
	m = maps.Clone(m)
	for _, key := range keys {
		delete(m, key)
	}
	return m
}
