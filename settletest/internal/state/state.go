package state

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A State is what some clusters hold. Objects that were named from one prefix share an entry.
type State map[string][]fields

var (
	uid  = regexp.MustCompile(apiserver.UIDPrefix + `\d{12}`)
	word = regexp.MustCompile(`[a-z0-9]+`)
)

// Of takes the state of some servers. Their keys are the words that follow an object's name, such as " in east".
func (ig Ignored) Of(servers map[string]*apiserver.Server) State {
	star := generatedNames(servers)
	names := map[*apiserver.Object]string{}
	owners := map[string]string{}
	for where, server := range servers {
		for _, o := range server.Objects() {
			names[o] = star(o.Key.String()) + where
			owners[string(o.GetUID())] = names[o]
		}
	}
	mask := func(text string) string {
		return uid.ReplaceAllStringFunc(star(text), func(id string) string { return "<the UID of " + cmp.Or(owners[id], "a deleted object") + ">" })
	}
	s := State{}
	for o, name := range names {
		if !ig.hasKind(o.Key.Kind) {
			s[name] = append(s[name], ig.content(o).rewrite(mask, mask))
		}
	}
	return s
}

// rewrite returns f with other paths and values. Paths that become the same share an entry.
func (f fields) rewrite(path, value func(string) string) fields {
	all := map[string][]string{}
	for p, v := range f {
		p = path(p)
		all[p] = append(all[p], value(v))
	}
	return joined(all)
}

// joined makes one text of each list of values, whatever their order.
func joined[K comparable](all map[K][]string) map[K]string {
	texts := make(map[K]string, len(all))
	for key, values := range all {
		slices.Sort(values)
		texts[key] = strings.Join(values, " and ")
	}
	return texts
}

// generatedNames returns a function that puts a star for the random end of every
// generated name in a text. Other names and values may be built from such a name.
func generatedNames(servers map[string]*apiserver.Server) func(string) string {
	starred := map[string]string{}
	for _, server := range servers {
		for _, name := range server.GeneratedNames() {
			last := name[strings.LastIndexAny(name, "-.:")+1:]
			starred[last] = last[:len(last)-apiserver.SuffixLength] + "*"
		}
	}
	return func(text string) string {
		if len(starred) == 0 {
			return text
		}
		return word.ReplaceAllStringFunc(text, func(w string) string { return cmp.Or(starred[w], w) })
	}
}

// A Difference is one way in which two states differ. Path is empty if an object is missing or extra.
type Difference struct{ Object, Path, sentence string }

func (d Difference) String() string { return d.sentence }

// longestValue is how much of a value a Difference shows.
const longestValue = 80

// Differences says how s differs from want, noise included.
func (s State) Differences(want State) []Difference {
	both := maps.Clone(s)
	maps.Copy(both, want)
	var found []Difference
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch got, want := inOrder(s[name]), inOrder(want[name]); {
		case len(got) == 0:
			found = append(found, Difference{name, "", name + " is missing"})
		case len(want) == 0:
			found = append(found, Difference{name, "", name + " is extra"})
		case len(got) != len(want):
			found = append(found, Difference{name, "", fmt.Sprintf("there are %d of %s, not %d", len(got), name, len(want))})
		default:
			for i := range got {
				for _, path := range got[i].differing(want[i]) {
					is, not := contrast(got[i][path], want[i][path])
					found = append(found, Difference{name, path, fmt.Sprintf("%s: %s is %s, not %s", name, path, is, not)})
				}
			}
		}
	}
	return found
}

// contrast shortens two values to the part where they begin to differ.
func contrast(got, want string) (string, string) {
	a, b, same := []rune(got), []rune(want), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if from := same - longestValue/2; from > 0 && max(len(a), len(b)) > longestValue {
		got, want = "…"+string(a[from:]), "…"+string(b[from:])
	}
	return show(got, longestValue), show(want, longestValue)
}

// inOrder lines up objects that share a name, by their content.
func inOrder(alike []fields) []fields {
	return slices.SortedFunc(slices.Values(alike), func(a, b fields) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}
