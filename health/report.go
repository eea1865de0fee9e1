package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/settle/settle/internal/object"
	"github.com/settle/settle/internal/text"
)

// Snapshot is what the caller read.
type Snapshot struct {
	// Objects are typed or unstructured. Pass a list's items, not the list.
	Objects []runtime.Object
	// Related are objects that are not judged, and that a rule may need; see [RelatedTo].
	Related []runtime.Object
	// Metrics holds the values of metric queries, by name. Leave out a query
	// that failed or had no data.
	Metrics map[string]float64
	// Err is the error of a read that failed, and makes the report Unknown.
	// An object that is not found, or a kind that the cluster does not serve,
	// is an answer and no error: leave Err nil and pass no objects.
	Err error
	// Reporting says which custom kinds can report on their health; see [ReportingOf].
	// Without an entry, an object that has reported nothing is Unknown.
	Reporting map[schema.GroupKind]Reporting
	// Now is the only time that rules see.
	Now time.Time
	// ChangedAt, if set, is when the change was made that is being judged. The built-in rules
	// do not blame it for a CronJob's run or a Deployment's deadline from before then.
	ChangedAt time.Time
}

func (s Snapshot) input(obj runtime.Object) Input {
	return Input{Object: obj, Now: s.Now, ChangedAt: s.ChangedAt, Metrics: s.Metrics}
}

// Report is the health of a set of objects. It grows with the set: store its
// Status and Message, which are bounded and do not depend on the objects' order.
type Report struct {
	// Status is the worst status found.
	Status Status `json:"status"`
	// Message names one cause of a status other than Healthy, and counts the rest.
	// It has at most 1,024 bytes.
	Message string `json:"message,omitempty"`
	// Objects has one result for each object that was judged, in input order.
	Objects []ObjectResult `json:"objects,omitempty"`
}

// ObjectResult is the health of one object in a [Report].
type ObjectResult struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Status    Status `json:"status"`
	// Message is the rule's own, up to 32 KiB.
	Message string `json:"message"`
	// Check is the name of the check that gave the result, if one did.
	Check string `json:"check,omitempty"`
}

// Blamed returns the objects that give the report its status, in input order.
// There are none if it is Healthy, or if the cause is no object: a failed read,
// say, or a check that matched nothing.
func (r Report) Blamed() []ObjectResult {
	var blamed []ObjectResult
	for _, o := range r.Objects {
		if o.Status == r.Status && o.Status != Healthy {
			blamed = append(blamed, o)
		}
	}
	return blamed
}

// Evaluate judges every object with one rule, such as a [Registry] or a script.
// A nil rule means the built-in rules. A snapshot with no objects is Missing.
func Evaluate(ctx context.Context, rule Rule, snapshot Snapshot) Report {
	if snapshot.Err != nil {
		return failedRead(snapshot.Err)
	}
	if len(snapshot.Objects) == 0 {
		return Report{Status: Missing, Message: "there are no objects"}
	}
	if rule == nil {
		rule = &Registry{}
	}
	results := make([]ObjectResult, len(snapshot.Objects))
	in := snapshot.input(nil)
	in.Related = append(storageClasses(snapshot.Objects), snapshot.Related...)
	for i, obj := range snapshot.Objects {
		in.Object, in.Reporting = obj, snapshot.Reporting[object.GVK(obj).GroupKind()]
		results[i] = resultFor(obj, run(ctx, rule, in))
	}
	return summarize(results)
}

// Merge joins reports: the worst status, the message of the first report that
// has it, and all the objects in order. Merging none gives Healthy.
func Merge(reports ...Report) Report {
	merged := Report{Status: Healthy}
	for _, r := range reports {
		if r.Status.WorseThan(merged.Status) {
			merged.Status, merged.Message = r.Status.orUnknown(), r.Message
		}
		merged.Objects = append(merged.Objects, r.Objects...)
	}
	return merged
}

func failedRead(err error) Report {
	return Report{Status: Unknown, Message: text.Message(fmt.Sprint("the read failed: ", err))}
}

func resultFor(obj runtime.Object, r Result) ObjectResult {
	gvk, metadata := object.GVK(obj), object.Metadata(obj)
	return ObjectResult{
		Group: gvk.Group, Kind: gvk.Kind,
		Namespace: metadata.Get("namespace").Str(), Name: metadata.Get("name").Str(),
		Status: r.Status, Message: r.Message,
	}
}

// summarize makes a report whose message names one of the worst objects. It picks
// the first in sorted order, so that the order of the snapshot does not matter.
func summarize(results []ObjectResult) Report {
	report := Report{Status: Healthy, Objects: results}
	for _, o := range results {
		if o.Status.WorseThan(report.Status) {
			report.Status = o.Status
		}
	}
	blamed := report.Blamed()
	if len(blamed) == 0 {
		return report
	}
	first := slices.MinFunc(blamed, func(a, b ObjectResult) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Message, b.Message))
	})
	name := first.Name
	if first.Namespace != "" {
		name = first.Namespace + "/" + name
	}
	var rest string
	if len(blamed) > 1 {
		rest = fmt.Sprintf(" (and %d more)", len(blamed)-1)
	}
	cause := explain(first.Kind+" "+name, cmp.Or(first.Message, string(first.Status)))
	report.Message = text.Clip(cause, text.MaxMessage-len(rest)) + rest
	return report
}
