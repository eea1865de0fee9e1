package settletest

import (
	"cmp"
	"net/http"
	"slices"
	"testing/synctest"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// A watch is a stream of changes that a client asked for itself, as client-go's informers do.
type watch struct {
	*apiserver.Stream
	kind    cachedKind
	subject string
}

// Deliver returns once the operator's goroutines have dealt with the change.
func (w *watch) Deliver() {
	w.Stream.Deliver()
	synctest.Wait()
}

// openWatch answers a call to watch.
func (p *process) openWatch(c *call) *http.Response {
	h := p.history
	stream, err := c.site.server.Watch(c.Request)
	if err != nil {
		h.failIfNotModelled(err)
		return c.Respond(nil, err)
	}
	p.watches = append(p.watches, &watch{stream, cachedKind{c.site, c.Key.Kind}, c.subject})
	slices.SortStableFunc(p.watches, func(a, b *watch) int { return cmp.Compare(a.subject, b.subject) })
	return stream.Response()
}
