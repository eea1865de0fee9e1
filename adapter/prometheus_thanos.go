package adapter

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// rulerMemory is how long a ruler is missed. One that stays away for longer has been retired.
const rulerMemory = 24 * time.Hour

// rulers has a seenRuler for each rulerKey. It is not part of a Prometheus, which a caller may make anew in each reconcile.
var rulers sync.Map

// A ruler is known by its labels, since its address changes with its pod. Its replicas count as one.
type rulerKey struct{ url, labels string }

type seenRuler struct {
	labels map[string]string
	at     time.Time
}

// checkRulers returns an error if Thanos lacks a source of the target's rules. It warns of one that
// is down only until its next health check. Then it just leaves those rules out, and after five minutes
// it forgets the source too, so we remember the rulers. Other servers have no such endpoint, so no answer is no error.
func (p *Prometheus) checkRulers(ctx context.Context, match map[string]string) (missing error) {
	var answer struct {
		Data struct {
			Rule, Sidecar []struct {
				Name, LastError string
				LabelSets       []map[string]string
			}
		}
	}
	body, _, _ := p.get(ctx, "stores", nil)
	_ = json.Unmarshal(body, &answer)
	now, mayMatch := time.Now(), func(labels map[string]string) bool { return !contradicts(labels, match) }
	listed := map[rulerKey]bool{}
	for _, ruler := range answer.Data.Rule {
		for _, set := range ruler.LabelSets {
			maps.DeleteFunc(set, func(name, _ string) bool { return replicaLabel.MatchString(name) })
			key := rulerKey{p.URL, labels.Set(set).String()}
			listed[key] = true
			rulers.Store(key, seenRuler{set, now})
		}
	}
	for _, source := range slices.Concat(answer.Data.Rule, answer.Data.Sidecar) {
		if source.LastError != "" && (len(source.LabelSets) == 0 || slices.ContainsFunc(source.LabelSets, mayMatch)) {
			return fmt.Errorf("the alerts of %s are missing, since Thanos cannot reach it: %s", source.Name, source.LastError)
		}
	}
	for key, value := range rulers.Range {
		switch key, seen := key.(rulerKey), value.(seenRuler); {
		case now.Sub(seen.at) > rulerMemory:
			rulers.Delete(key)
		case key.url == p.URL && !listed[key] && mayMatch(seen.labels):
			missing = fmt.Errorf("the alerts of the ruler {%s} are missing, since Thanos no longer lists it; if it was retired, restart the controller", key.labels)
		}
	}
	return missing
}

// replicaLabel matches the usual names, such as replica, rule_replica and thanos_ruler_replica.
var replicaLabel = regexp.MustCompile(`(^|_)replica$`)
