// Package state compares objects, leaving out what differs by chance between two runs.
package state

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// fields maps the path of each value in an object to that value, as text.
type fields map[string]string

// bookkeeping names the metadata that says nothing about what an object holds.
var bookkeeping = []string{"name", "namespace", "generateName", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionGracePeriodSeconds", "managedFields"}

// fieldsOf returns an object's fields, without those at or below some paths.
func fieldsOf(o *apiserver.Object, ignored []string) fields {
	f, shape := fields{}, o.Key.Kind.Shape()
	for name, value := range o.Object {
		switch {
		case name == "apiVersion" || name == "kind":
		case name == "metadata":
			for name, value := range value.(map[string]any) {
				if !slices.Contains(bookkeeping, name) {
					f.add("metadata."+name, value, shape.Field("metadata").Field(name), ignored)
				}
			}
		case name == "data" && o.Key.Kind.Kind == "Secret" && o.Key.Kind.Group == "":
			for name, value := range value.(map[string]any) {
				f.add("data."+name, plainText(value), apiserver.Shape{}, ignored)
			}
		default:
			f.add(name, value, shape.Field(name), ignored)
		}
	}
	return f
}

// plainText decodes a value of a Secret, if it is text.
func plainText(value any) any {
	encoded, _ := value.(string)
	if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && utf8.Valid(data) {
		return string(data)
	}
	return value
}

func (f fields) add(path string, value any, shape apiserver.Shape, ignored []string) {
	if covers(ignored, path) {
		return
	}
	switch value := value.(type) {
	case nil:
	case string:
		f[path] = strconv.Quote(value)
	case map[string]any:
		for name, child := range value {
			f.add(path+"."+name, child, shape.Field(name), ignored)
		}
	case []any:
		f.addList(path, value, shape, ignored)
	default:
		f[path] = fmt.Sprint(value)
	}
}

// addList names each item by its key if it has one, as in "ports[80,TCP]", and otherwise by its position.
func (f fields) addList(path string, items []any, shape apiserver.Shape, ignored []string) {
	itemShape, unordered, keys := shape.Items()
	switch {
	case strings.HasSuffix(path, ".conditions"): // They are in the order in which they were first set, whatever their schema.
		keys = []string{"type"}
	case strings.HasSuffix(path, ".initContainers"): // They have keys, but run in order.
		keys = nil
	case unordered && len(keys) == 0 && len(items) > 0:
		texts := make([]string, len(items))
		for i, item := range items {
			text, _ := json.Marshal(item) // It came from JSON.
			texts[i] = string(text)
		}
		slices.Sort(texts)
		f[path] = "[" + strings.Join(texts, ",") + "]"
		return
	}
	names := namesOf(items, keys)
	for i, item := range items {
		own, below := path+"["+strconv.Itoa(i)+"]", ignored
		if names != nil {
			// An ignored path may name the item either way.
			byPosition := own
			own = path + "[" + names[i] + "]"
			for _, entry := range ignored {
				if rest, ok := strings.CutPrefix(entry, byPosition); ok {
					below = append(slices.Clip(below), own+rest)
				}
			}
		}
		f.add(own, item, itemShape, below)
	}
}

// namesOf returns the values of each item's keys, or nil if those do not tell the items apart.
func namesOf(items []any, keys []string) []string {
	var names []string
	for _, item := range items {
		entry, _ := item.(map[string]any)
		var values []string
		for _, key := range keys {
			if entry[key] != nil {
				values = append(values, fmt.Sprint(entry[key]))
			}
		}
		if values == nil {
			return nil
		}
		names = append(names, strings.Join(values, ","))
	}
	if sets.New(names...).Len() < len(names) {
		return nil
	}
	return names
}

// differing returns the paths at which f and other differ, in order.
func (f fields) differing(other fields) []string {
	both := maps.Clone(f)
	maps.Copy(both, other)
	maps.DeleteFunc(both, func(path, _ string) bool { return f[path] == other[path] })
	return slices.Sorted(maps.Keys(both))
}

// Shorten cuts a text that has more than some characters.
func Shorten(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

func show(value string, longest int) string { return Shorten(cmp.Or(value, "unset"), longest) }

var conditionDetail = regexp.MustCompile(`\.conditions\[[^]]*\]\.(type|last\w+Time|observedGeneration)$`)

// Changed returns the paths of the fields that an update changed.
func Changed(before, after *apiserver.Object) []string {
	return fieldsOf(after, nil).differing(fieldsOf(before, nil))
}

// Edits says what an update changed, such as `spec.size = 3`, in a few words. It begins with any of the paths in first.
func Edits(before, after *apiserver.Object, first ...string) string {
	const most, shown, longestText = 3, 50, 80
	f := fieldsOf(after, nil)
	all := f.differing(fieldsOf(before, nil))
	// A condition's type is in its path, the time of its change is in the story, and its reason is shorter than its message.
	paths := slices.DeleteFunc(slices.Clone(all), func(path string) bool {
		parent, isMessage := strings.CutSuffix(path, ".message")
		return slices.Contains(first, path) || conditionDetail.MatchString(path) || isMessage && slices.Contains(all, parent+".reason")
	})
	paths = append(slices.DeleteFunc(all, func(path string) bool { return !slices.Contains(first, path) }), paths...)
	var text string
	for i, path := range paths {
		switch edit := path + " = " + show(f[path], shown); {
		case i == 0:
			text = edit
		case i == most || len(text)+len(edit) > longestText:
			return fmt.Sprintf("%s, and %d more", text, len(paths)-i)
		default:
			text += ", " + edit
		}
	}
	return text
}
