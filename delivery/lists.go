package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/health"
)

// List asks for objects that are not ours, such as the pods of a Deployment.
type List struct {
	// Kind may lack its version, and may be in any letter case.
	Kind schema.GroupVersionKind
	// Namespace is empty for all. Labels and Fields are selectors.
	Namespace, Labels, Fields string
	// Since, if set, lets you answer with what you listed for a List with the same Since. That
	// bounds the rate of these requests, however often the owner is reconciled.
	Since time.Time
}

// Listed is the answer to a [List]. A kind that the cluster does not serve has no objects.
type Listed struct {
	Objects []runtime.Object
	Err     error
}

// ListOf returns the list that a query of package health asks for.
func ListOf(query health.Query) List {
	return List{Kind: query.GroupVersionKind, Namespace: query.Namespace, Labels: query.Selector.String(), Fields: query.Fields}
}

// lister answers queries from the reads, and notes those that it cannot answer yet.
type lister struct {
	*inputs
	needs Needs
	// saw says that a list has been answered without an error.
	saw bool
}

// fresh accepts no answer from before this reconcile. The first of a reconcile serves all its steps.
func (l *lister) fresh(list List) Listed { return l.since(list, time.Time{}) }

// list accepts an answer that is up to maxAge old.
func (l *lister) list(query health.Query, maxAge time.Duration) []runtime.Object {
	return l.since(ListOf(query), l.slotAfterNow(maxAge).Add(-maxAge)).Objects
}

func (l *lister) since(list List, since time.Time) Listed {
	listed, answered := l.Reads.Lists[list]
	if list.Since = since; !answered && l.HasLists {
		l.needs.Lists = append(l.needs.Lists, list)
	}
	l.saw = l.saw || answered && listed.Err == nil
	return listed
}
