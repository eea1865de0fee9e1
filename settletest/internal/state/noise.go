package state

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Baseline is how the runs without faults end. It knows what differs between them, which is noise.
//
// Noise is not simply dropped. A noisy name or path keeps its place, with a star for each word that varies.
// A noisy value must keep its traits: all that was true of it in every one of those runs.
type Baseline struct {
	samples []State
	// names is by kind, and paths by object.
	names, paths map[string]vocabulary
	traits       map[place]sets.Set[string]
	// want is the first sample, with stars.
	want State
}

// A place is one field of the objects that share a name.
type place struct{ object, path string }

func (p place) compare(o place) int {
	return cmp.Or(cmp.Compare(p.object, o.object), cmp.Compare(p.path, o.path))
}

// Learn returns a baseline that also knows one more run. B may be nil.
func (b *Baseline) Learn(sample State) *Baseline {
	next := &Baseline{samples: []State{sample}, traits: map[place]sets.Set[string]{}}
	if b != nil {
		next.samples = append(slices.Clone(b.samples), sample)
	}
	b = next
	b.names = learnVocabularies(b.samples, func(s State, see func(group, text string)) {
		for name := range s {
			see(kindOf(name), name)
		}
	})
	b.paths = learnVocabularies(b.samples, func(s State, see func(group, text string)) {
		for at := range b.starred(s).values() {
			see(at.object, at.path)
		}
	})
	b.want = b.starred(b.samples[0])

	var values []map[place]string
	for _, s := range b.samples {
		values = append(values, b.starred(s).values())
	}
	for _, own := range values[1:] {
		for _, side := range []map[place]string{own, values[0]} {
			for at := range side {
				if own[at] != values[0][at] {
					b.traits[at] = nil
				}
			}
		}
	}
	for at := range b.traits {
		b.traits[at] = b.traitsOf(at, values[0])
		for _, own := range values[1:] {
			b.traits[at] = b.traits[at].Intersection(b.traitsOf(at, own))
		}
	}
	return b
}

// A vocabulary knows some texts, of which each run has a few that the others lack.
type vocabulary struct {
	// stable holds the texts that every run has, and words the words that every run's other texts have.
	stable, words sets.Set[string]
}

var anyWord = regexp.MustCompile(`[\pL\pN]+`)

// learnVocabularies returns one for each group in which every sample has a text that some other lacks.
func learnVocabularies(samples []State, texts func(s State, see func(group, text string))) map[string]vocabulary {
	groups := map[string][]sets.Set[string]{}
	for i, s := range samples {
		texts(s, func(group, text string) {
			for len(groups[group]) < len(samples) {
				groups[group] = append(groups[group], sets.New[string]())
			}
			groups[group][i].Insert(text)
		})
	}
	learned := map[string]vocabulary{}
	for group, seen := range groups {
		stable := common(seen)
		var words []sets.Set[string]
		for _, own := range seen {
			words = append(words, sets.New(anyWord.FindAllString(strings.Join(own.Difference(stable).UnsortedList(), " "), -1)...))
		}
		if shared := common(words); shared.Len() > 0 {
			learned[group] = vocabulary{stable, shared}
		}
	}
	return learned
}

func common(all []sets.Set[string]) sets.Set[string] {
	shared := all[0]
	for _, s := range all[1:] {
		shared = shared.Intersection(s)
	}
	return shared
}

// star puts a star for each word that is chance. The zero vocabulary knows of none.
func (v vocabulary) star(text string) string {
	if v.words == nil || v.stable.Has(text) {
		return text
	}
	return wholeKeys(anyWord.ReplaceAllStringFunc(text, func(word string) string {
		if v.words.Has(word) {
			return word
		}
		return "*"
	}))
}

var starredKey = regexp.MustCompile(`\[[^]]*\*[^]]*\]`)

// wholeKeys makes one star of each key of a list that has any. A part of a random address may equal a stable word.
func wholeKeys(path string) string { return starredKey.ReplaceAllString(path, "[*]") }

// starred returns a copy of s with stars in its noisy names and paths.
func (b *Baseline) starred(s State) State {
	out := State{}
	for name, alike := range s {
		name = b.names[kindOf(name)].star(name)
		for _, f := range alike {
			out[name] = append(out[name], f.rewrite(b.paths[name].star, func(value string) string { return value }))
		}
	}
	return out
}

// values returns what is at each place.
func (s State) values() map[place]string {
	all := map[place][]string{}
	for name, alike := range s {
		for _, f := range alike {
			for path, value := range f {
				all[place{name, path}] = append(all[place{name, path}], value)
			}
		}
	}
	return joined(all)
}

// traitsOf describes the value at a noisy place. Each trait completes the words "it should".
func (b *Baseline) traitsOf(at place, values map[place]string) sets.Set[string] {
	value := values[at]
	words := anyWord.FindAllString(value, -1)
	traits := sets.New(fmt.Sprintf("have as many words as without faults (%d)", len(words)))
	if strings.Trim(value, `"`) != "" {
		traits.Insert("be set")
	}
	for _, word := range words {
		traits.Insert(fmt.Sprintf("have the word %q", word))
	}
	for other := range b.traits {
		// Times and versions are numbers, and are often equal by chance.
		if part := strings.Trim(values[other], `"`); other != at && len(part) >= 8 && strings.Contains(value, part) && strings.ContainsFunc(part, unicode.IsLetter) {
			traits.Insert("hold the value of " + other.path + " in " + other.object)
		}
	}
	return traits
}

// calm returns s without its noise.
func (b *Baseline) calm(s State) State {
	s = b.starred(s)
	for at := range b.traits {
		for _, f := range s[at.object] {
			delete(f, at.path)
		}
	}
	return s
}

// Differences says how a run's end differs from those without faults.
func (b *Baseline) Differences(got State) []Difference {
	found := b.calm(got).Differences(b.calm(b.samples[0]))
	if len(b.traits) == 0 {
		return found
	}
	got = b.starred(got)
	values := got.values()
	for _, at := range slices.SortedFunc(maps.Keys(b.traits), place.compare) {
		if lost := sets.List(b.traits[at].Difference(b.traitsOf(at, values))); len(lost) > 0 && len(got[at.object]) == len(b.want[at.object]) {
			found = append(found, Difference{at.object, at.path, fmt.Sprintf("%s: %s is %s, but should %s", at.object, at.path, show(values[at], longestValue), lost[0])})
		}
	}
	return found
}

// Noise lists what differs by chance, as entries of [Ignored] for values, and as names with stars.
func (b *Baseline) Noise() []string {
	var entries, names []string
	for at := range b.traits {
		entries = append(entries, entryFor(at.object, at.path))
	}
	for at := range b.want.values() {
		if v, noisy := b.paths[at.object]; noisy && !v.stable.Has(at.path) {
			entries = append(entries, entryFor(at.object, at.path))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.want)) {
		if v, noisy := b.names[kindOf(name)]; noisy && !v.stable.Has(name) {
			names = append(names, "the name of "+name)
		}
	}
	return append(fewest(entries), names...)
}
