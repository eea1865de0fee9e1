package rollout

import (
	"fmt"
	"strings"
	"testing"
)

func TestLabelsCountForEveryTargetOfALongFleet(t *testing.T) {
	w := newWorld(t, `onUnmatched: Reject, topology: {key: zone, maxPerDomain: 1},
		stages: [{name: a, selector: {matchLabels: {ring: "0"}}}, {name: b, selector: {matchLabels: {ring: "1"}}}],
		windows: [{name: freeze, kind: Deny, from: "2000-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z", selector: {matchLabels: {region: "0"}}}]`,
		numbered("c%d", 200)...)
	var want []string
	started := map[int]bool{}
	for i := range w.snapshot.Targets {
		target, ring, region, zone := &w.snapshot.Targets[i], min(i%3, 1), i%5, i/7
		target.Labels = map[string]string{"ring": fmt.Sprint(ring), "region": fmt.Sprint(region), "zone": fmt.Sprint(zone)}
		if ring == 0 && region != 0 && !started[zone] {
			want, started[zone] = append(want, target.Name), true
		}
	}
	same(t, strings.Join(want, " "), w.step())

	delete(w.snapshot.Targets[150].Labels, "ring")
	if _, err := w.engine().Step(w.state, w.snapshot); err == nil || !strings.Contains(err.Error(), `targets[150]: Invalid value: "c151": is in no stage`) {
		t.Errorf("got %v", err)
	}
}
