//go:build unix

package testbed

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Write is a request to change something, whether or not it did.
type Write struct {
	// Method is POST, PUT, PATCH (server-side apply too) or DELETE.
	Method string
	Path
	// DryRun is false for a DELETE, which has its options in its body.
	DryRun bool
	// Code is the HTTP status of the answer, or 0 if there has been none.
	Code int
}

// String describes the write in one line.
func (w Write) String() string {
	what := strings.TrimSuffix(w.Resource+"/"+w.Subresource, "/")
	if w.DryRun {
		what += " (dry run)"
	}
	return fmt.Sprintf("%s %s %s/%s: %d", w.Method, what, w.Namespace, w.Name, w.Code)
}

// Writes returns the writes to the given resources, or to all if none is given,
// in the order they arrived. Leader election writes to "leases" all the time.
func (p *Proxy) Writes(resources ...string) []Write {
	p.mu.Lock()
	defer p.mu.Unlock()
	var writes []Write
	for _, w := range p.writes {
		if len(resources) == 0 || slices.Contains(resources, w.Resource) {
			writes = append(writes, *w)
		}
	}
	return writes
}

// ResetWrites forgets the writes so far.
func (p *Proxy) ResetWrites() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = nil
}

// record adds a write, and returns the function that notes its answer.
func (p *Proxy) record(r *http.Request) func(*http.Response) error {
	write := &Write{Method: r.Method, Path: parsePath(r.URL.Path), DryRun: r.URL.Query().Has("dryRun")}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = append(p.writes, write)
	return func(response *http.Response) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		write.Code = response.StatusCode
		return nil
	}
}

// Path is what the URL of a request names. Resource is a plural, such as
// "deployments". A request to create has no Name.
type Path struct{ Namespace, Resource, Name, Subresource string }

// parsePath splits /api/VERSION/REST and /apis/GROUP/VERSION/REST, where REST is
// [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parsePath(path string) Path {
	// The padding makes absent parts read as empty.
	parts := append(strings.Split(path, "/"), make([]string, 8)...)[3:]
	if strings.HasPrefix(path, "/apis/") {
		parts = parts[1:]
	}
	var namespace string
	// A namespace's own subresources look like resources inside it.
	if parts[0] == "namespaces" && !slices.Contains([]string{"", "status", "finalize"}, parts[2]) {
		namespace, parts = parts[1], parts[2:]
	}
	return Path{Namespace: namespace, Resource: parts[0], Name: parts[1], Subresource: parts[2]}
}
