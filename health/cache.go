package health

import (
	"errors"
	"strings"
	"sync"

	"k8s.io/utils/lru"
)

const (
	defaultCacheSize = 1024
	// bytesPerPlace is how much source takes one place in a cache.
	bytesPerPlace = 4 << 10
)

// Cached returns a compiler that remembers what compile made of each source,
// errors included. Make it once, and call it on every reconcile, from any
// number of goroutines:
//
//	var compileLua = health.Cached(lua.Compile, 0)
//
// It has size places, or 1,024 if size is not positive. A source takes one
// place, and one more for each full 4 KiB of its length. When the places run
// out, the source that has gone unused for longest is forgotten.
func Cached[R Rule](compile func(source string) (R, error), size int) func(source string) (R, error) {
	if compile == nil {
		return func(string) (none R, _ error) { return none, errors.New("health.Cached was given a nil compiler") }
	}
	if size <= 0 {
		size = defaultCacheSize
	}
	var mutex sync.Mutex
	free := size // how many places no entry takes
	entries := lru.NewWithEvictionFunc(0, func(source lru.Key, _ any) { free += places(source.(string)) })
	return func(source string) (R, error) {
		if len(source) > MaxSourceBytes {
			return compile(source) // It will be refused, and is too long to keep.
		}
		mutex.Lock()
		entry, ok := entries.Get(source)
		if !ok {
			own := strings.Clone(source) // A substring would keep all of its document in memory.
			entry = sync.OnceValues(func() (R, error) { return compile(own) })
			free -= places(own)
			for free < 0 && entries.Len() > 0 {
				entries.RemoveOldest()
			}
			entries.Add(own, entry)
		}
		mutex.Unlock()
		// An entry compiles on its first call. That is outside the lock, so a slow compile delays only those who need it.
		return entry.(func() (R, error))()
	}
}

func places(source string) int { return 1 + len(source)/bytesPerPlace }
