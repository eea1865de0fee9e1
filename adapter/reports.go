package adapter

import (
	"sync"
	"time"

	"github.com/settle/settle/health"
)

// reports is the part of a connection's memory of checks that is about one spec of one owner.
type reports struct {
	all *sync.Map
	of  reportKey
}

type reportKey struct {
	controller *Controller
	owner      string
	generation int64
	key        string
}

func (r reports) Load(key string) (health.Report, bool) {
	r.of.key = key
	kept, _ := r.all.Load(r.of)
	report, found := kept.(health.Report)
	return report, found
}

func (r reports) Store(key string, report health.Report) {
	r.of.key = key
	r.all.Store(r.of, report)
	time.AfterFunc(time.Minute, func() { r.all.Delete(r.of) })
}
