// Package selectors matches labels against many label selectors at once, with one
// look-up for each label that any of them names.
package selectors

import (
	"math/bits"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Max is the most selectors in a [List].
const Max = 32

// Set has bit i set if it holds the i'th selector of a [List].
type Set uint32

// Only returns the selector of a set that holds exactly one.
func (s Set) Only() (i int, ok bool) { return bits.TrailingZeros32(uint32(s)), s != 0 && s&(s-1) == 0 }

// List is a list of valid selectors. The zero value is empty.
type List struct {
	all    Set
	length int
	labels []label
}

// label says which selectors reject each value of one label.
type label struct {
	key string
	// named has the values that a selector names, by their last byte.
	named [16][]value
	// other is for a value that no selector names, and missing for no value.
	other, missing Set
}

type value struct {
	text      string
	rejecting Set
}

// listOf returns the list that a value belongs in.
func (l *label) listOf(text string) *[]value {
	if text == "" {
		return &l.named[0]
	}
	return &l.named[text[len(text)-1]%16]
}

// rejecting returns the selectors that reject a value.
func (l *label) rejecting(text string) Set {
	for _, v := range *l.listOf(text) {
		if v.text == text {
			return v.rejecting
		}
	}
	return l.other
}

// Add appends a selector. A nil one matches everything.
func (l *List) Add(selector *metav1.LabelSelector) {
	bit := Set(1) << l.length
	l.all, l.length = l.all|bit, l.length+1
	if selector == nil {
		return
	}
	for key, value := range selector.MatchLabels {
		l.label(key).require(bit, metav1.LabelSelectorOpIn, []string{value})
	}
	for _, x := range selector.MatchExpressions {
		l.label(x.Key).require(bit, x.Operator, x.Values)
	}
}

func (l *List) label(key string) *label {
	i := slices.IndexFunc(l.labels, func(known label) bool { return known.key == key })
	if i < 0 {
		i, l.labels = len(l.labels), append(l.labels, label{key: key})
	}
	return &l.labels[i]
}

func (l *label) require(bit Set, operator metav1.LabelSelectorOperator, values []string) {
	listed := sets.New(values...)
	for text := range listed {
		if list := l.listOf(text); !slices.ContainsFunc(*list, func(v value) bool { return v.text == text }) {
			*list = append(*list, value{text, l.other})
		}
	}
	rejectsUnlisted := operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpDoesNotExist
	for _, list := range l.named {
		for i := range list {
			if listed.Has(list[i].text) != rejectsUnlisted {
				list[i].rejecting |= bit
			}
		}
	}
	if rejectsUnlisted {
		l.other |= bit
	}
	if operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpExists {
		l.missing |= bit
	}
}

// Batch is the most sets of labels that [List.Match] takes at once.
const Batch = 64

// Match returns the selectors that select each set of labels. A large fleet's labels are
// scattered in memory, and a processor waits for several at once only in a loop that does
// nothing else. So all the look-ups of a label come first.
func (l *List) Match(batch []map[string]string) (matches [Batch]Set) {
	for i := range batch {
		matches[i] = l.all
	}
	for i := range l.labels {
		label := &l.labels[i]
		var texts [Batch]string
		var present [Batch]bool
		for j, labels := range batch {
			texts[j], present[j] = labels[label.key]
		}
		for j := range batch {
			if present[j] {
				matches[j] &^= label.rejecting(texts[j])
			} else {
				matches[j] &^= label.missing
			}
		}
	}
	return matches
}
