//go:build e2e && unix

package testbed

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestClusters(t *testing.T) {
	t.Parallel()
	clusters := Start(t, Options{Name: "hub", CRDs: []string{"testdata/crd"}}, Options{Name: "member", Workloads: true})
	hub, member := clusters[0], clusters[1]

	t.Run("CRDs go only where they were asked for", func(t *testing.T) {
		kubectl(t, hub.Admin, "get", "widgets")
		if out, err := member.Admin.Kubectl(t, "get", "widgets"); err == nil || !strings.Contains(out, "resource type") {
			t.Errorf("widgets on the member: %q, %v; want an unknown resource type", out, err)
		}
	})

	t.Run("an identity has its role and no more", func(t *testing.T) {
		hub.Apply(t, "testdata/rbac.yaml")
		user := hub.User(t, "reader", "configmap-lister")
		for name, access := range map[string]Access{
			"user":            user,
			"service account": hub.User(t, "system:serviceaccount:default:lister"),
			"proxied user":    hub.Proxy(t, user).Access,
		} {
			kubectl(t, access, "get", "configmaps")
			if _, err := configMaps(access, "default").Create(t.Context(), named("denied"), metav1.CreateOptions{}); !apierrors.IsForbidden(err) {
				t.Errorf("create as the %s: %v, want Forbidden", name, err)
			}
		}
	})

	t.Run("the proxy records writes and not reads", func(t *testing.T) {
		proxy := hub.Proxy(t, hub.Admin)
		client := configMaps(proxy.Access, "default")
		create(t, client, "twice")
		_, _ = client.Create(t.Context(), named("twice"), metav1.CreateOptions{})
		kubectl(t, proxy.Access, "get", "configmap", "twice")
		kubectl(t, proxy.Access, "patch", "configmap", "twice", "--patch={}", "--dry-run=server")
		must(t, "delete", client.Delete(t.Context(), "twice", metav1.DeleteOptions{}))
		kubectl(t, proxy.Access, "patch", "namespace", "default", "--subresource=status", "--patch={}")
		want := "[POST configmaps default/: 201 POST configmaps default/: 409 PATCH configmaps (dry run) default/twice: 200 " +
			"DELETE configmaps default/twice: 200 PATCH namespaces/status /default: 200]"
		if got := fmt.Sprint(proxy.Writes()); got != want {
			t.Errorf("writes:\n got %s\nwant %s", got, want)
		}
		if got := proxy.Writes("namespaces"); len(got) != 1 {
			t.Errorf("writes to namespaces: %v, want one", got)
		}
		proxy.ResetWrites()
		if got := proxy.Writes(); len(got) != 0 {
			t.Errorf("writes after a reset: %v", got)
		}
	})

	t.Run("a hold delays only the watches that it names", func(t *testing.T) {
		proxy := hub.Proxy(t, hub.Admin)
		open := func(namespace string) <-chan watch.Event {
			w, err := configMaps(proxy.Access, namespace).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=watched", ResourceVersion: "0"})
			must(t, "watch", err)
			t.Cleanup(w.Stop)
			return w.ResultChan()
		}
		held, everywhere, other := open("default"), open(""), open("kube-public")
		release := proxy.HoldWatches("configmaps", "default")
		create(t, configMaps(proxy.Access, "default"), "watched")
		create(t, configMaps(proxy.Access, "kube-public"), "watched")
		awaitAdded(t, other)
		select {
		case e := <-held:
			t.Fatalf("the held watch got %v", e)
		case e := <-everywhere:
			t.Fatalf("the watch over all namespaces got %v", e)
		case <-time.After(time.Second):
		}
		release()
		awaitAdded(t, held)
		awaitAdded(t, everywhere)
		proxy.HoldWatches("secrets", "default")
		awaitAdded(t, open("default"))
	})

	t.Run("an outage refuses connections and loses nothing", func(t *testing.T) {
		ways := []Access{member.Admin, member.Proxy(t, member.Admin).Access}
		create(t, configMaps(member.Admin, "default"), "survivor")
		member.StopAPIServer(t)
		for _, access := range ways {
			if _, err := configMaps(access, "default").Get(t.Context(), "survivor", metav1.GetOptions{}); !errors.Is(err, syscall.ECONNREFUSED) {
				t.Errorf("get during the outage: %v, want a refused connection", err)
			}
		}
		member.StartAPIServer(t)
		for _, access := range ways {
			kubectl(t, access, "get", "configmap", "survivor")
		}
	})

	t.Run("a restore rewinds objects and versions", func(t *testing.T) {
		client := configMaps(member.Admin, "default")
		create(t, client, "kept")
		snapshot := member.Snapshot(t)
		var before int
		for i := range 100 {
			before = create(t, client, fmt.Sprintf("lost-%d", i))
		}
		member.Restore(t, snapshot)
		kubectl(t, member.Admin, "get", "configmap", "kept")
		// The name is free again only if the restore lost the object.
		if after := create(t, client, "lost-0"); after >= before {
			t.Errorf("version %d after the restore, want less than %d", after, before)
		}
	})

	t.Run("pods turn ready unless their image is bad", func(t *testing.T) {
		kubectl(t, member.Admin, "create", "deployment", "app", "--image=app:1", "--replicas=2")
		kubectl(t, member.Admin, "rollout", "status", "deployment/app")
		kubectl(t, member.Admin, "set", "image", "deployment/app", "app=app"+BadTag)
		Eventually(t, patience, func() error {
			pods, err := member.Clientset.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
			if err == nil && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
				return len(pod.Status.ContainerStatuses) == 1 && pod.Status.ContainerStatuses[0].State.Waiting != nil
			}) {
				return errors.New("no pod is crashing")
			}
			return err
		})
		Consistently(t, time.Second, func() error {
			d, err := member.Clientset.AppsV1().Deployments("default").Get(t.Context(), "app", metav1.GetOptions{})
			if err == nil && (d.Status.UpdatedReplicas > 1 && d.Status.ObservedGeneration == d.Generation || d.Status.ReadyReplicas != 2) {
				return fmt.Errorf("the bad image rolled on: %+v", d.Status)
			}
			return err
		})
	})
}

func kubectl(t *testing.T, access Access, args ...string) {
	t.Helper()
	if _, err := access.Kubectl(t, args...); err != nil {
		t.Fatal(err)
	}
}

func configMaps(access Access, namespace string) typedcorev1.ConfigMapInterface {
	return kubernetes.NewForConfigOrDie(access.Config).CoreV1().ConfigMaps(namespace)
}

func named(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// create returns the resource version of the new object.
func create(t *testing.T, client typedcorev1.ConfigMapInterface, name string) int {
	t.Helper()
	created, err := client.Create(t.Context(), named(name), metav1.CreateOptions{})
	must(t, "create "+name, err)
	version, err := strconv.Atoi(created.ResourceVersion)
	must(t, "parse a resource version", err)
	return version
}

func awaitAdded(t *testing.T, events <-chan watch.Event) {
	t.Helper()
	select {
	case e := <-events:
		if e.Type != watch.Added {
			t.Fatalf("got %v, want an addition", e)
		}
	case <-time.After(patience):
		t.Fatal("no event arrived")
	}
}
