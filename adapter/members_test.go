package adapter_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/settle/settle/adapter"
	"github.com/settle/settle/delay/retry"
	"github.com/settle/settle/delivery"
)

// A courier is a real controller with one worker. It delivers 20 ConfigMaps for each Widget, to the member that the Widget names.
type courier struct {
	*stage
	members *adapter.Members
}

func newCourier(t *testing.T) courier {
	t.Parallel()
	c := courier{newStage(), &adapter.Members{}}
	t.Cleanup(c.stop)
	controller := adapter.New(c, c.namespace, adapter.Options{})
	deliver := reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		w := &Widget{}
		if err := controller.Get(ctx, request.NamespacedName, w); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		objects := []runtime.Object{configMapOf(w)}
		for i := range 19 {
			more := configMapOf(w)
			more.Name, objects = fmt.Sprint(w.Name, "-", i), append(objects, more)
		}
		member, _ := c.members.Get(w.Spec.Target)
		return controller.Deliver(ctx, w, adapter.Delivery{
			Cluster: member.Cluster, Objects: objects, State: &w.Status.Delivery, Conditions: &w.Status.Conditions,
			Policy: delivery.Policy{Breaker: retry.BreakerPolicy{FailureThreshold: ptr.To[int32](1), Backoff: retry.Backoff{Initial: &metav1.Duration{Duration: time.Hour}, Max: &metav1.Duration{Duration: time.Hour}}}},
		})
	})
	must(ctrl.NewControllerManagedBy(c).For(&Widget{}).WatchesRawSource(c.members).Complete(controller.Guard(deliver)))
	return c
}

func (c courier) send(name, member string) *Widget {
	w := &Widget{ObjectMeta: c.meta(name)}
	w.Spec.Target, w.Spec.Color = member, "red"
	must(live.Create(c.ctx, w))
	return w
}

func (c courier) paint(w *Widget, color string) {
	must(live.Patch(c.ctx, w, mergePatch("spec: {color: "+color+"}")))
}

func (c courier) awaitColor(w *Widget, color string) {
	eventually(func() error { return expect(c.color(w.Name) == color, "%s is not %s", w.Name, color) })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// through returns a config whose requests go through a function.
func through(f func(*http.Request, http.RoundTripper) (*http.Response, error)) *rest.Config {
	own := rest.CopyConfig(config)
	own.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) { return f(r, next) })
	})
	return own
}

func TestNoWorkerWaitsForAMemberThatHangs(t *testing.T) {
	isWrite := func(r *http.Request) bool { return r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun") }
	for name, hangs := range map[string]func(r *http.Request, writes int32) bool{
		"from the start":     func(*http.Request, int32) bool { return true },
		"within a batch":     func(_ *http.Request, writes int32) bool { return writes > 5 },
		"only in its writes": func(r *http.Request, _ int32) bool { return isWrite(r) },
	} {
		t.Run(name, func(t *testing.T) {
			c, released := newCourier(t), make(chan struct{})
			var writes, hanging atomic.Int32
			// These requests outlast their deadlines, so a worker that waited for one would never return.
			must(c.members.Set("far", nil, through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if isWrite(r) {
					writes.Add(1)
				}
				if hangs(r, writes.Load()) {
					hanging.Add(1)
					<-released
				}
				return next.RoundTrip(r)
			})))
			must(c.members.Set("near", nil, config))
			var far []*Widget
			for i := range 10 {
				far = append(far, c.send(fmt.Sprint("far", i), "far"))
			}
			c.start()
			eventually(func() error { return expect(hanging.Load() > 1, "nothing hangs") })
			near := c.send("near", "near")
			c.await(near, "Effective")
			c.paint(near, "blue")
			c.awaitColor(near, "blue")

			close(released)
			for _, w := range far {
				c.await(w, "Effective")
			}
		})
	}
}

func TestASilentMemberIsReportedAndAllItsOwnersReturnWithIt(t *testing.T) {
	c := newCourier(t)
	var silent, meddles atomic.Bool
	must(c.members.Set("far", nil, through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		for silent.Load() && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		// The first reconcile of a after the return then meets a conflict.
		if !silent.Load() && writesTo("a-1")(r) && meddles.Swap(false) {
			must(live.Patch(c.ctx, &Widget{ObjectMeta: c.meta("a")}, mergePatch("metadata: {labels: {edited: meanwhile}}")))
		}
		return next.RoundTrip(r)
	})))
	c.start()
	a, b := c.send("a", "far"), c.send("b", "far")
	c.await(a, "Effective")
	c.await(b, "Effective")
	silent.Store(true)
	for _, w := range []*Widget{a, b} {
		if ready := c.await(w, "Unreachable"); !strings.Contains(ready.Message, "has not answered in 10s") {
			t.Errorf("got %s", ready.Message)
		}
		c.paint(w, "blue")
	}
	meddles.Store(true)
	silent.Store(false) // Their own breakers would wait for an hour.
	c.awaitColor(a, "blue")
	c.awaitColor(b, "blue")
}

func TestTheAnswerToASlowWriteIsNotLost(t *testing.T) {
	c := newCourier(t)
	must(c.members.Set("slow", nil, through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !writesTo("a-3")(r) || r.URL.Query().Has("dryRun") {
			return next.RoundTrip(r)
		}
		time.Sleep(1500 * time.Millisecond)
		return failure(http.StatusForbidden, "the webhook took its time"), nil
	})))
	c.start()
	if ready := c.await(c.send("a", "slow"), "Refused"); !strings.Contains(ready.Message, "/a-3: the webhook took its time") {
		t.Errorf("got %s", ready.Message)
	}
}

// watched returns a config, and the number of its watches that are open.
func watched() (*rest.Config, *atomic.Int32) {
	var open atomic.Int32
	return through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.URL.Query().Has("watch") {
			open.Add(1)
			context.AfterFunc(r.Context(), func() { open.Add(-1) })
		}
		return next.RoundTrip(r)
	}), &open
}

func TestAMemberThatJoinsChangesOrLeavesWakesItsOwnersAndEndsItsWatches(t *testing.T) {
	c := newCourier(t)
	c.start()
	w := c.send("a", "east")
	awaitWatches := func(open *atomic.Int32, want int32) {
		eventually(func() error { return expect(open.Load() == want, "%d watches are open, want %d", open.Load(), want) })
	}
	if ready := c.await(w, "Unreachable"); !strings.Contains(ready.Message, "east cannot be used: it is not a member") {
		t.Errorf("got %s", ready.Message)
	}
	first, firstWatches := watched()
	must(c.members.Set("east", nil, first))
	c.await(w, "Effective")
	awaitWatches(firstWatches, 1)

	second, secondWatches := watched()
	must(c.members.Set("east", nil, second))
	awaitWatches(firstWatches, 0)
	awaitWatches(secondWatches, 1)

	c.members.Remove("east")
	awaitWatches(secondWatches, 0)
	c.await(w, "Unreachable")
}

func TestAMemberOfAnotherShardIsLeftAloneUntilItMovesHere(t *testing.T) {
	c := newCourier(t)
	c.members.Shard = labels.SelectorFromSet(labels.Set{"shard": "blue"})
	must(c.members.Set("east", labels.Set{"shard": "green"}, config))
	must(c.members.Set("west", labels.Set{"shard": "blue"}, config))
	c.start()
	east := c.send("east", "east")
	c.await(c.send("west", "west"), "Effective")
	if must(live.Get(c.ctx, client.ObjectKeyFromObject(east), east)); len(east.Status.Conditions) > 0 {
		t.Errorf("it was reconciled: %v", east.Status.Conditions)
	}
	must(c.members.Set("east", labels.Set{"shard": "blue"}, config))
	c.await(east, "Effective")
}

// kubeconfig leads to the real server, after a change.
func kubeconfig(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) []byte {
	cluster := &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	user := &clientcmdapi.AuthInfo{ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}
	change(cluster, user)
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": user},
		Contexts: map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
	})
	must(err)
	return data
}

func TestKubeconfigSecretsBecomeMembers(t *testing.T) {
	type cluster = clientcmdapi.Cluster
	type user = clientcmdapi.AuthInfo
	c, other, good := newCourier(t), newStage(), kubeconfig(func(*cluster, *user) {})
	add := func(s *stage, name, label, value, key string, data []byte) *corev1.Secret {
		secret := &corev1.Secret{ObjectMeta: s.meta(name), Data: map[string][]byte{key: data}}
		secret.Labels = map[string]string{label: value, "ring": "prod"}
		must(live.Create(c.ctx, secret))
		return secret
	}
	const multicluster, clusterAPI = "sigs.k8s.io/multicluster-runtime-kubeconfig", "cluster.x-k8s.io/cluster-name"
	east := add(c.stage, "east", multicluster, "true", "kubeconfig", good)
	add(c.stage, "windows", multicluster, "true", "kubeconfig", []byte("\ufeff"+strings.ReplaceAll(string(good), "\n", "\r\n")))
	add(c.stage, "west-kubeconfig", clusterAPI, "west", "value", good)
	add(c.stage, "west-ca", clusterAPI, "west", "value", good)
	add(c.stage, "off", multicluster, "false", "kubeconfig", good)
	add(other, "elsewhere", multicluster, "true", "kubeconfig", good)
	refused := map[string]struct {
		data []byte
		says string
	}{
		"exec":     {kubeconfig(func(_ *cluster, u *user) { u.Exec = &clientcmdapi.ExecConfig{Command: "true"} }), "runs a program"},
		"provider": {kubeconfig(func(_ *cluster, u *user) { u.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc"} }), "runs a program"},
		"token":    {kubeconfig(func(_ *cluster, u *user) { u.TokenFile = "token" }), "names a local file"},
		"key":      {kubeconfig(func(_ *cluster, u *user) { u.ClientKey = "key" }), "names a local file"},
		"cert":     {kubeconfig(func(_ *cluster, u *user) { u.ClientCertificate = "cert" }), "names a local file"},
		"ca":       {kubeconfig(func(c *cluster, _ *user) { c.CertificateAuthority = "ca" }), "names a local file"},
		"junk":     {[]byte("hunter2"), "is not a kubeconfig"},
		"viewed":   {[]byte("clusters: [{name: c, cluster: {certificate-authority-data: DATA+OMITTED}}]"), "--raw"},
		"empty":    {nil, "is missing or empty"},
	}
	for name, r := range refused {
		add(c.stage, name, multicluster, "true", "kubeconfig", r.data)
	}
	must(c.members.WatchSecrets(c, c.namespace))
	c.start()
	must(c.members.WaitForSync(c.ctx))
	names := func() (names []string) {
		for _, member := range c.members.Select(labels.SelectorFromSet(labels.Set{"ring": "prod"})) {
			names = append(names, member.Name)
		}
		return names
	}
	if got := fmt.Sprint(names()); got != "[ca cert east empty exec junk key provider token viewed west windows]" {
		t.Errorf("the members are %s", got)
	}
	for _, name := range []string{"east", "west", "windows"} {
		c.await(c.send(name, name), "Effective")
	}
	awaitEvent := func(secret, says string) {
		eventually(func() error {
			var list eventsv1.EventList
			must(live.List(c.ctx, &list, client.InNamespace(c.namespace)))
			return expect(slices.ContainsFunc(list.Items, func(e eventsv1.Event) bool {
				return e.Regarding.Name == secret && strings.Contains(e.Note, says)
			}), "no Event on %s says %q", secret, says)
		})
	}
	for name, r := range refused {
		if message := c.await(c.send(name, name), "Unreachable").Message; !strings.Contains(message, r.says) || strings.Contains(message, "hunter2") {
			t.Errorf("%s: got %s", name, message)
		}
		awaitEvent(name, r.says)
	}

	add(c.stage, "nobody", multicluster, "true", "kubeconfig", kubeconfig(func(_ *cluster, u *user) { *u = user{} }))
	awaitEvent("nobody", "system:anonymous")

	add(c.stage, "east-kubeconfig", clusterAPI, "east", "value", nil)
	awaitEvent("east-kubeconfig", "already gives the member east")
	must(live.Delete(c.ctx, east))
	c.await(&Widget{ObjectMeta: c.meta("east")}, "Unreachable")
	must(live.Delete(c.ctx, &corev1.Secret{ObjectMeta: c.meta("east-kubeconfig")}))
	eventually(func() error { return expect(!slices.Contains(names(), "east"), "east has not left") })
}

func TestNoWorkerWaitsForAMembersPrometheusThatHangs(t *testing.T) {
	t.Parallel()
	c, released := courier{newStage(), &adapter.Members{}}, make(chan struct{})
	t.Cleanup(c.stop)
	defer close(released)
	var hanging atomic.Int32
	// These requests outlast their deadlines, so a worker that waited for one would never return.
	hung := served(func(http.ResponseWriter, *http.Request) { hanging.Add(1); <-released }).prometheus()
	controller := adapter.New(c, c.namespace, adapter.Options{})
	deliver := reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		w := &Widget{}
		if err := controller.Get(ctx, request.NamespacedName, w); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		member, _ := c.members.Get(w.Spec.Target)
		job := adapter.Delivery{Cluster: member.Cluster, Objects: []runtime.Object{configMapOf(w)}, State: &w.Status.Delivery, Conditions: &w.Status.Conditions}
		if job.Policy.Assessment.StabilizationWindow = (&metav1.Duration{}); member.Name == "far" {
			job.Prometheus, job.Match = hung, east
		}
		return controller.Deliver(ctx, w, job)
	})
	must(ctrl.NewControllerManagedBy(c).For(&Widget{}).WatchesRawSource(c.members).Complete(controller.Guard(deliver)))
	must(c.members.Set("far", nil, config))
	must(c.members.Set("near", nil, config))
	c.start()
	c.send("far", "far")
	eventually(func() error { return expect(hanging.Load() > 0, "nothing hangs") })
	c.await(c.send("near", "near"), "Effective")
}
