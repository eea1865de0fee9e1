package adapter_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/settle/settle"
	"github.com/settle/settle/delivery"
	"github.com/settle/settle/rollout"
)

// Widget is the resource of every test and example, as a parent, a child or alone.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Color      string              `json:"color,omitempty"`
		Target     string              `json:"target,omitempty"`
		Assignment delivery.Assignment `json:"assignment,omitzero"`
		Policy     delivery.Policy     `json:"policy,omitzero"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
		Delivery   delivery.State     `json:"delivery,omitzero"`
		Rollout    rollout.State      `json:"rollout,omitzero"`
		Colors     map[string]string  `json:"colors,omitempty"`
		// Novelty is not in the CRD.
		Novelty string `json:"novelty,omitempty"`
	} `json:"status,omitzero"`
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (w *Widget) DeepCopyObject() runtime.Object     { return copyOf(w) }
func (l *WidgetList) DeepCopyObject() runtime.Object { return copyOf(l) }

func copyOf[T any](value *T) *T {
	data, err := json.Marshal(value)
	must(err)
	copied := new(T)
	must(json.Unmarshal(data, copied))
	return copied
}

func widgetCRD() *apiextensionsv1.CustomResourceDefinition {
	type props = map[string]apiextensionsv1.JSONSchemaProps
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	status := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: props{
		"conditions": {Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &open}}, "delivery": open, "rollout": open, "colors": open,
	}}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type: "object", Properties: props{"spec": open, "status": status},
				}},
			}},
		},
	}
}

// config and live lead to a real API server on 127.0.0.1.
var (
	config *rest.Config
	live   client.Client
)

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetLogger(logr.Discard())
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		fmt.Println("KUBEBUILDER_ASSETS is not set, so only the Prometheus client is tested; run make test-adapter")
		must(flag.Set("test.run", "^(Test|Fuzz)Prometheus"))
		m.Run()
		return
	}
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.Scheme.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme.Scheme, version)

	env := &envtest.Environment{
		UseExistingCluster: ptr.To(false), ControlPlaneStartTimeout: 2 * time.Minute,
		CRDs: []*apiextensionsv1.CustomResourceDefinition{widgetCRD()}, CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: patience},
	}
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	var err error
	config, err = env.Start()
	defer func() { _ = env.Stop() }()
	must(err)
	live, err = client.New(config, client.Options{})
	must(err)
	m.Run()
}

// A stage is a namespace with a manager of its own, whose watches can be held back.
type stage struct {
	manager.Manager
	ctx       context.Context
	stop      func()
	namespace string
	// watches is locked to hold back their events.
	watches sync.RWMutex
	// writes counts the manager's, but for Events.
	writes atomic.Int32
}

func newStage(changes ...func(*manager.Options)) *stage {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "stage-"}}
	must(live.Create(context.Background(), namespace))
	s := &stage{namespace: namespace.Name}
	s.ctx, s.stop = context.WithCancel(context.Background())

	options := manager.Options{Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}}}
	options.Metrics.BindAddress, options.Controller.SkipNameValidation = "0", ptr.To(true)
	for _, change := range changes {
		change(&options)
	}
	own := rest.CopyConfig(config)
	own.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{next, s} })
	var err error
	s.Manager, err = manager.New(own, options)
	must(err)
	return s
}

type transport struct {
	next  http.RoundTripper
	stage *stage
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !strings.Contains(request.URL.Path, "/events") {
		t.stage.writes.Add(1)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = heldBody{response.Body, &t.stage.watches}
	}
	return response, err
}

type heldBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}

func (s *stage) start() {
	go func() { _ = s.Start(s.ctx) }()
	s.GetCache().WaitForCacheSync(s.ctx)
}

func (s *stage) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// create makes a Widget.
func (s *stage) create(name, color string) *Widget {
	widget := &Widget{ObjectMeta: s.meta(name)}
	widget.Spec.Color = color
	must(live.Create(s.ctx, widget))
	return widget
}

// await reads a Widget until its Ready condition has a reason, and returns that condition.
func (s *stage) await(widget *Widget, reason string) (ready *metav1.Condition) {
	eventually(func() error {
		must(live.Get(s.ctx, client.ObjectKeyFromObject(widget), widget))
		if ready = meta.FindStatusCondition(widget.Status.Conditions, settle.ConditionReady); ready == nil || ready.Reason != reason {
			return fmt.Errorf("want the reason %s in %+v", reason, ready)
		}
		return nil
	})
	return ready
}

// color waits until a ConfigMap exists, and returns the color in it.
func (s *stage) color(name string) string {
	var got corev1.ConfigMap
	eventually(func() error { return live.Get(s.ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &got) })
	return got.Data["color"]
}

func configMapOf(widget *Widget) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}, Data: map[string]string{"color": widget.Spec.Color}}
}

// patience is how long a test waits for what should happen, on a machine that may be very busy.
const patience = 2 * time.Minute

func eventually(check func() error) {
	var last error
	_ = wait.PollUntilContextTimeout(context.Background(), 20*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		began := time.Now()
		if last = check(); last != nil {
			time.Sleep(time.Since(began)) // A check that is slow must not take all of the machine.
		}
		return last == nil, nil
	})
	must(last)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
