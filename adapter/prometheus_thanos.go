package adapter

import (
	"cmp"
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

// sourceMemory is how long a ruler or a sidecar is missed. One that stays away for longer has been retired.
const sourceMemory = 24 * time.Hour

// ruleSources has a seenSource for each sourceKey. It is not part of a Prometheus, which a caller may make anew in each reconcile.
var ruleSources sync.Map

// A source of rules is known by its labels, since its address changes with its pod. Its replicas count as one.
type sourceKey struct{ url, kind, labels string }

type seenSource struct {
	labels map[string]string
	at     time.Time
}

// thanosStore is an entry of /api/v1/stores.
type thanosStore struct {
	Name, LastError string
	LabelSets       []map[string]string
}

// checkSources returns an error if Thanos lacks a source of the target's rules. It warns of one that
// is down only until its next health check. Then it just leaves those rules out, and after five minutes
// it forgets the source too, so we remember it. Other servers have no such endpoint, so no answer is no error.
func (p *Prometheus) checkSources(ctx context.Context, match map[string]string) (hasSources bool, missing error) {
	var answer struct {
		Data struct{ Rule, Sidecar []thanosStore }
	}
	body, _, unlisted := p.get(ctx, "stores", nil)
	_ = json.Unmarshal(body, &answer)
	now, mayMatch := time.Now(), func(labels map[string]string) bool { return !contradicts(labels, match) }
	listed := map[sourceKey]bool{}
	for kind, stores := range map[string][]thanosStore{"ruler": answer.Data.Rule, "sidecar": answer.Data.Sidecar} {
		for _, store := range stores {
			for _, set := range store.LabelSets {
				maps.DeleteFunc(set, func(name, _ string) bool { return replicaLabel.MatchString(name) })
				key := sourceKey{p.URL, kind, labels.Set(set).String()}
				listed[key] = true
				ruleSources.Store(key, seenSource{set, now})
			}
		}
	}
	all := slices.Concat(answer.Data.Rule, answer.Data.Sidecar)
	for _, store := range all {
		if store.LastError != "" && (len(store.LabelSets) == 0 || slices.ContainsFunc(store.LabelSets, mayMatch)) {
			return true, fmt.Errorf("the alerts of %s are missing, since Thanos cannot reach it: %s", store.Name, store.LastError)
		}
	}
	for key, value := range ruleSources.Range {
		key, seen := key.(sourceKey), value.(seenSource)
		// Sidecars go with their clusters, and one that was retired must not hold up all the others.
		concerns := key.kind == "ruler" || slices.ContainsFunc(slices.Collect(maps.Keys(match)), labels.Set(seen.labels).Has)
		switch hasSources = hasSources || key.url == p.URL; {
		case now.Sub(seen.at) > sourceMemory:
			ruleSources.Delete(key)
		case key.url == p.URL && !listed[key] && concerns && mayMatch(seen.labels):
			missing = cmp.Or(unlisted, fmt.Errorf("the alerts of the %s {%s} are missing, since Thanos no longer lists it; if it was retired, restart the controller", key.kind, key.labels))
		}
	}
	return hasSources || len(all) > 0, missing
}

// replicaLabel matches the usual names, such as replica, rule_replica and thanos_ruler_replica.
var replicaLabel = regexp.MustCompile(`(^|_)replica$`)
