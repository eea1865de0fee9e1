package consistency

import (
	"maps"
	"slices"
	"strconv"
)

// Stats is a copy of a store's counters and versions, for a metrics adapter.
// Counters never go down, not even on [Store.Reset].
type Stats struct {
	// Owners is the number of owner names that have pending writes.
	Owners int
	// Skips counts the checks that were not ready, for any reason.
	Skips int64
	// Rewinds counts the rewinds that were detected.
	Rewinds int64
	// Presumed counts the waits for an unknown outcome that ended without proof.
	Presumed int64
	// Caches lists the registered caches, sorted.
	Caches []CacheStats
}

// CacheStats is the part of [Stats] about one cache.
type CacheStats struct {
	Cache Cache
	// Skips counts the checks that waited for this cache. Export it as
	// stale_sync_skips_total.
	Skips int64
	// Version is the cache's version now, or empty if it has none.
	Version string
}

// Gauge returns the last 15 digits of the version, which a float64 holds
// exactly, or 0 if there is none. Export it as store_resource_version.
func (c CacheStats) Gauge() float64 {
	const digits = 15
	n, _ := strconv.ParseUint(c.Version[max(len(c.Version)-digits, 0):], 10, 64) // An error leaves 0.
	return float64(n)
}

// Stats returns the counters and versions. It changes nothing.
func (s *Store) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := Stats{Owners: len(s.owners), Skips: s.skips, Rewinds: s.rewinds, Presumed: s.presumed}
	for _, reg := range s.sortedCaches() {
		current := parseVersion(reg.source.LastStoreSyncResourceVersion())
		stats.Caches = append(stats.Caches, CacheStats{Cache: reg.cache, Skips: reg.skips, Version: string(current)})
	}
	return stats
}

func (s *Store) sortedCaches() (caches []*registeredCache) {
	for _, res := range s.resources {
		caches = slices.AppendSeq(caches, maps.Values(res.caches))
	}
	slices.SortFunc(caches, compareCaches)
	return caches
}

func compareCaches(a, b *registeredCache) int { return a.cache.compare(b.cache) }
