package rollout

import (
	"fmt"
	"math/bits"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/settle/settle/internal/testing/transcript"
)

var (
	stateNames = map[targetState]string{
		waiting: "waiting", finished: "finished", unconfirmed: "unconfirmed", gone: "gone",
		starting: "starting", unapplied: "unapplied", held: "held", updating: "updating", soaking: "soaking", relapsed: "relapsed", absent: "absent",
		degraded: "degraded", timedOut: "timedOut", regressed: "regressed", wavering: "wavering", requeued: "requeued",
	}
	targetEventNames = map[targetEvent]string{
		started: "started", applyShown: "applyShown", applyMissing: "applyMissing", applyHeld: "applyHeld",
		healthy: "healthy", unhealthy: "unhealthy", blip: "blip", noVerdict: "noVerdict", timeUp: "timeUp", unseen: "unseen",
		overtaken: "overtaken", replaced: "replaced", missing: "missing", left: "left",
	}
	runEventNames = map[runEvent]string{
		newRevision: "newRevision", retried: "retried", outdated: "outdated", stopped: "stopped", turnedBack: "turnedBack", settled: "settled", unsettled: "unsettled",
	}
)

func namesOf(set targetState) (names []string) {
	for ; set != 0; set &= set - 1 {
		names = append(names, stateNames[1<<bits.TrailingZeros16(uint16(set))])
	}
	return names
}

// diagram joins the events that lead from one state to another into one arrow.
type diagram struct {
	arrows []string
	events map[string][]string
}

func (d *diagram) add(from, to, event string) {
	arrow := from + " --> " + to
	if d.events[arrow] == nil {
		d.arrows = append(d.arrows, arrow)
	}
	d.events[arrow] = append(d.events[arrow], event)
}

func (d *diagram) draw(head ...string) string {
	lines := slices.Concat([]string{"stateDiagram-v2"}, head)
	for _, arrow := range d.arrows {
		lines = append(lines, arrow+": "+strings.Join(d.events[arrow], ", "))
	}
	return strings.Join(lines, "\n    ")
}

func drawTarget() string {
	d := diagram{events: map[string][]string{}}
	for _, row := range targetMachine {
		from := namesOf(row.from)
		if (row.from|row.to)&inFlight == inFlight {
			from = append(namesOf(row.from&^inFlight), "inFlight")
		}
		for _, state := range from {
			d.add(state, stateNames[row.to], targetEventNames[row.on])
		}
	}
	return d.draw("[*] --> waiting", "state inFlight {\n        "+strings.Join(namesOf(inFlight), "\n        ")+"\n    }")
}

func drawRun() string {
	d := diagram{events: map[string][]string{}}
	for _, row := range runMachine {
		for _, phase := range row.from {
			d.add(string(phase), string(row.to), runEventNames[row.on])
		}
	}
	return d.draw("[*] --> Progressing")
}

// Run go test -update to draw them again.
func TestTheManualDrawsBothMachines(t *testing.T) {
	const path = "../docs/rollout-model.md"
	data, err := os.ReadFile(path)
	same(t, nil, err)
	page := string(data)
	for name, drawing := range map[string]string{"target": drawTarget(), "run": drawRun()} {
		opening := fmt.Sprintf("<!-- diagram: %s -->\n```mermaid\n", name)
		block := regexp.MustCompile("(?s)" + opening + ".*?```")
		same(t, true, block.MatchString(page))
		page = block.ReplaceAllLiteralString(page, opening+drawing+"\n```")
	}
	transcript.Golden(t, path, page)
}

func TestNoStateHasTwoRowsForOneEvent(t *testing.T) {
	covered, reached := map[targetEvent]targetState{}, targetState(0)
	for _, row := range targetMachine {
		if twice := covered[row.on] & row.from; twice != 0 {
			t.Errorf("%v have two rows for %s", namesOf(twice), targetEventNames[row.on])
		}
		covered[row.on], reached = covered[row.on]|row.from, reached|row.to
	}
	same(t, len(targetEventNames), len(covered))
	same(t, len(stateNames), len(namesOf(reached)))
}
