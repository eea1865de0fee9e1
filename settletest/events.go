package settletest

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/settle/settle/settletest/internal/apiserver"
)

// recording adds to a connection the one method whose result, R, differs between versions of controller-runtime.
type recording[R any] struct{ *connection }

// withRecorder takes R from the method of the interface.
func withRecorder[R any](c *connection, _ func(cluster.Cluster, string) R) recording[R] {
	return recording[R]{c}
}

func (c recording[R]) GetEventRecorder(name string) R {
	return any(eventRecorder{c.connection, name}).(R)
}

func (c *connection) GetEventRecorderFor(name string) record.EventRecorder {
	return coreRecorder{eventRecorder{c, name}}
}

// An eventRecorder stores each Event at once, as a core v1 Event. It meets no faults.
type eventRecorder struct {
	*connection
	name string
}

func (r eventRecorder) Eventf(regarding, related runtime.Object, kind, reason, action, note string, args ...any) {
	r.AnnotatedEventf(regarding, related, nil, kind, reason, action, note, args...)
}

func (r eventRecorder) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, kind, reason, action, note string, args ...any) {
	// Like a real recorder, it drops an Event that cannot be stored.
	about, err := reference.GetReference(r.GetScheme(), regarding)
	if err != nil || r.process.ctx.Err() != nil {
		return
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   cmp.Or(about.Namespace, metav1.NamespaceDefault),
			Name:        fmt.Sprintf("%s.%08d", about.Name, r.site.events.Add(1)),
			Annotations: annotations,
		},
		InvolvedObject: *about, Type: kind, Reason: reason, Action: action, Message: fmt.Sprintf(note, args...),
		ReportingController: r.name, EventTime: metav1.NowMicro(),
	}
	event.Related, _ = reference.GetReference(r.GetScheme(), related)
	h := r.process.history
	key := apiserver.Key{Kind: h.catalog.Kind(corev1.SchemeGroupVersion.WithKind("Event")), Namespace: event.Namespace, Name: event.Name}
	_, _ = h.ask(r.site, apiserver.NewRequest(apiserver.Create, key, "", event))
}

// A coreRecorder has the methods of client-go's older recorder.
type coreRecorder struct{ events eventRecorder }

func (r coreRecorder) Event(object runtime.Object, kind, reason, message string) {
	r.Eventf(object, kind, reason, "%s", message)
}

func (r coreRecorder) Eventf(object runtime.Object, kind, reason, format string, args ...any) {
	r.AnnotatedEventf(object, nil, kind, reason, format, args...)
}

func (r coreRecorder) AnnotatedEventf(object runtime.Object, annotations map[string]string, kind, reason, format string, args ...any) {
	r.events.AnnotatedEventf(object, nil, annotations, kind, reason, "", format, args...)
}
