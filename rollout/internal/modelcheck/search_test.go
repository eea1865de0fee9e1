package modelcheck

import (
	"fmt"
	"slices"
	"strings"
)

// node is a world with the move that first led to it.
type node struct {
	world
	parent int32
	// move is the move's place among those that the parent allows.
	move uint32
}

// visited holds, for each world without its bound and each number of actions left,
// one more than the most faults that were left on a visit.
type visited map[world][3]uint8

// add reports whether a world is new. One that was seen with as many faults and
// actions still to come is not: all its futures are futures of that one.
func (v visited) add(w world) bool {
	left := w.bound
	w.bound = bound{}
	most := v[w]
	if most[left.actions] > left.faults {
		return false
	}
	for actions := range left.actions + 1 {
		most[actions] = max(most[actions], left.faults+1)
	}
	v[w] = most
	return true
}

// result is what a search found.
type result struct {
	worlds, moves, states int
	// stories has a shortest story for each promise that was broken.
	stories map[string]string
}

// search visits every world that a scenario can reach. It does not go on from a
// world that breaks a promise.
func search(s *scenario) result {
	c := newController(s)
	first := world{wishes: wishes{wanted: 2}, content: revisions(0).with(1), good: 1, bound: s.bound}
	for i := range s.names {
		first.targets[i] = target{object: initial, passed: true}
	}
	if s.joiner {
		first.targets[len(s.names)-1] = target{isNew: true}
	}
	nodes, seen := []node{{world: first}}, visited{}
	found := result{stories: map[string]string{}}
	for at := 0; at < len(nodes); at++ {
		var place uint32
		c.moves(nodes[at].world, func(_ move, next world, broken string) {
			found.moves++
			n := node{world: next, parent: int32(at), move: place}
			place++
			if broken == "" {
				broken = c.checkWorld(&next)
			}
			if broken != "" {
				if found.stories[broken] == "" {
					found.stories[broken] = c.story(nodes, n)
				}
			} else if seen.add(next) {
				nodes = append(nodes, n)
			}
		})
	}
	found.worlds, found.states = len(nodes), len(c.states)
	return found
}

// story tells how the search came to a node.
func (c *controller) story(nodes []node, last node) string {
	var lines []string
	for n := last; ; n = nodes[n.parent] {
		lines = append(lines, c.tell(nodes[n.parent].world, n.move))
		if n.parent == 0 {
			break
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func (c *controller) tell(from world, place uint32) string {
	var moves []move
	c.moves(from, func(m move, _ world, _ string) { moves = append(moves, m) })
	m := moves[place]
	line := strings.ReplaceAll(m.what, "%s", c.names[m.target])
	if m.unseen {
		line += ", just after the cache stops following it"
	}
	if !strings.HasPrefix(m.what, steps) {
		return line
	}
	line += "\n    it is shown"
	for i, name := range c.names {
		shown := m.asked.shown[i]
		if m.asked.reading[i] != hidden {
			line += fmt.Sprintf(" %s (%v %s%s)", name, shown.has, []string{"without a verdict", "healthy", "Degraded"}[shown.verdict],
				map[trouble]string{paused: ", paused", unreachable: ", unreachable"}[m.asked.reading[i]])
		}
	}
	d, err := c.step(m.asked)
	line += fmt.Sprintf(", fresh: %t\n    it decides %v %s: %s", m.fresh, d.Apply, d.Progress.Reason, d.Progress.Message)
	if err != nil {
		line += err.Error()
	}
	if m.minutePasses {
		line += "\na minute passes"
	}
	return line
}
