package diff

import (
	"strconv"
	"strings"
)

func escape(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

func unescape(segment string) string {
	return strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~")
}

// pointerProblem returns the cure for a bad path of a policy, and "" for a good one.
func pointerProblem(pointer string) string {
	switch {
	case !strings.HasPrefix(pointer, "/") || strings.HasSuffix(pointer, "/") || strings.Contains(pointer, "//"):
		return `must be a JSON pointer with no empty segment, such as "/spec/replicas"; "/*" is the whole object`
	case strings.Count(pointer, "~") != strings.Count(pointer, "~0")+strings.Count(pointer, "~1"):
		return `must have "0" or "1" after each "~"; write "~0" for "~" and "~1" for "/"`
	case strings.Count(pointer, "*") != strings.Count(pointer+"/", "*/"):
		return `may have "*" only at the end of a segment, as in "/spec/ports/*/nodePort"`
	case strings.Count(pointer, "/") > maxDepth:
		return "must have at most " + strconv.Itoa(maxDepth) + " segments"
	}
	return ""
}

// pattern is a node in a tree that holds all the paths of one rule. Each edge is a
// segment, whole or a prefix, and the rest is what the rule asks for at the path that ends here.
type pattern struct {
	literal, prefixed map[string]*pattern
	effects
	// listRank numbers the policy's Lists from 1, so that the last one for a path wins.
	// It is 0 if no List ends here.
	listRank int
	keys     []string
}

// effects are what patterns say of one path.
type effects struct {
	ignored, exact, quantity, duration bool
	// ignoresBelow is set on the way to an ignored path.
	ignoresBelow bool
	// serverSet says that the server put the live value there, so it is not drift unless
	// another value is desired.
	serverSet bool
}

func (e *effects) add(more effects) {
	e.ignored = e.ignored || more.ignored
	e.exact = e.exact || more.exact
	e.quantity = e.quantity || more.quantity
	e.duration = e.duration || more.duration
	e.ignoresBelow = e.ignoresBelow || more.ignoresBelow
	e.serverSet = e.serverSet || more.serverSet
}

func newPattern() *pattern {
	return &pattern{literal: map[string]*pattern{}, prefixed: map[string]*pattern{}}
}

// insert gives some paths their effects, and returns the node at the end of the last.
func (p *pattern) insert(e effects, pointers ...string) (end *pattern) {
	for _, pointer := range pointers {
		end = p
		for segment := range strings.SplitSeq(pointer[1:], "/") {
			end.ignoresBelow = end.ignoresBelow || e.ignored
			end = end.branch(unescape(segment))
		}
		end.add(e)
	}
	return end
}

func (p *pattern) branch(segment string) *pattern {
	edges := p.literal
	key, wild := strings.CutSuffix(segment, "*")
	if wild {
		edges = p.prefixed
	}
	if edges[key] == nil {
		edges[key] = newPattern()
	}
	return edges[key]
}
