package adapter

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/internal/text"
)

// The labels of Secrets that hold a member's kubeconfig.
const (
	labelMulticluster = "sigs.k8s.io/multicluster-runtime-kubeconfig"
	labelClusterAPI   = "cluster.x-k8s.io/cluster-name"
)

// ReasonBadKubeconfig is that of the Event on a Secret whose kubeconfig is not used.
const ReasonBadKubeconfig = "BadKubeconfig"

// WatchSecrets keeps a member for each kubeconfig Secret in some namespaces of the manager's cluster,
// with the Secret's labels. Take the namespaces from whoever runs the operator. Call it once for each manager.
//
//	The Secret's label                                Its name         The key     The member
//	sigs.k8s.io/multicluster-runtime-kubeconfig=true  NAME             kubeconfig  NAME
//	cluster.x-k8s.io/cluster-name=NAME                NAME-kubeconfig  value       NAME
//
// A kubeconfig that runs a program or names a local file is refused, as is one that is not valid. The
// Secret gets an Event, and its member is unreachable, so a mistake in it removes no target.
func (m *Members) WatchSecrets(mgr manager.Manager, namespaces ...string) error {
	if len(namespaces) == 0 || slices.Contains(namespaces, "") {
		return errors.New("name each namespace that holds kubeconfig Secrets")
	}
	secrets, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	p := &provider{members: m, events: mgr.GetEventRecorder("settle-members"), loaded: make(chan struct{}), news: make(chan struct{}, 1), told: map[string]bool{}}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		for _, selector := range []string{labelMulticluster + "=true", labelClusterAPI + "," + labelMulticluster + "!=true"} {
			p.watch(secrets.Secrets(namespace), selector)
		}
	}
	m.mu.Lock()
	m.loaded = p.loaded
	m.mu.Unlock()
	return mgr.Add(background(p.run))
}

// A provider turns Secrets into members. Its informers are its own, so that the manager's cache need hold no Secret.
type provider struct {
	members      *Members
	events       events.EventRecorder
	stores       []toolscache.Store
	informers    []toolscache.Controller
	loaded, news chan struct{}
	// told has the refusals that have had their Event.
	told map[string]bool
}

func (p *provider) watch(secrets corev1client.SecretInterface, selector string) {
	changed := func(any) {
		select {
		case p.news <- struct{}{}:
		default:
		}
	}
	store, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: &toolscache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				// A stale list could lack a member, which would look as if it had left.
				options.LabelSelector, options.ResourceVersion = selector, ""
				return secrets.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector = selector
				return secrets.Watch(ctx, options)
			},
		},
		ObjectType: &corev1.Secret{},
		Handler:    toolscache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, obj any) { changed(obj) }},
		// Cluster API gives its label to a cluster's private keys too, and those are not kept.
		Transform: func(obj any) (any, error) {
			if secret, ok := obj.(*corev1.Secret); ok {
				if name, _ := memberIn(secret); name == "" {
					secret.Data, secret.Annotations = nil, nil
				}
			}
			return obj, nil
		},
	})
	p.stores, p.informers = append(p.stores, store), append(p.informers, informer)
}

func (p *provider) run(ctx context.Context) error {
	var synced []toolscache.InformerSynced
	for _, informer := range p.informers {
		go informer.RunWithContext(ctx)
		synced = append(synced, informer.HasSynced)
	}
	if !toolscache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil
	}
	p.sync()
	close(p.loaded)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.news:
			p.sync()
		}
	}
}

// memberIn returns the name of the member that a Secret stands for, or "", and the key of its kubeconfig.
func memberIn(secret *corev1.Secret) (name, key string) {
	switch cluster := secret.Labels[labelClusterAPI]; {
	case secret.Labels[labelMulticluster] == "true":
		return secret.Name, "kubeconfig"
	case secret.Name == cluster+"-kubeconfig":
		return cluster, "value"
	}
	return "", ""
}

// sync makes the members match the Secrets. Of two that give one name the older counts, so that a new Secret cannot take a member over.
func (p *provider) sync() {
	var secrets []*corev1.Secret
	for _, store := range p.stores {
		for _, obj := range store.List() {
			secrets = append(secrets, obj.(*corev1.Secret))
		}
	}
	slices.SortFunc(secrets, func(a, b *corev1.Secret) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	m, given, told := p.members, map[string]*corev1.Secret{}, map[string]bool{}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range secrets {
		var err error
		switch name, key := memberIn(secret); {
		case name == "":
		case given[name] != nil:
			err = fmt.Errorf("the Secret %s already gives the member %s; rename or delete one of them", client.ObjectKeyFromObject(given[name]), name)
		case m.all[name] != nil && m.all[name].present && m.all[name].origin == "":
			err = fmt.Errorf("the operator was started with a member %s; rename or delete this Secret", name)
		default:
			given[name], err = secret, p.seat(name, secret, key)
		}
		if err == nil {
			continue
		}
		refusal := string(secret.UID) + err.Error()
		if told[refusal] = true; !p.told[refusal] {
			p.warn(secret, ReasonBadKubeconfig, err)
			log.Log.Error(err, "A kubeconfig is not used", "secret", client.ObjectKeyFromObject(secret))
		}
	}
	p.told = told
	for name, s := range m.all {
		if s.origin != "" && given[name] == nil {
			m.remove(name)
		}
	}
}

func (p *provider) warn(secret *corev1.Secret, reason string, err error) {
	about := &corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion}
	p.events.Eventf(about, nil, corev1.EventTypeWarning, reason, "Join", "%s", text.Message(err.Error()))
}

// seat keeps a member's connection for as long as its kubeconfig is the same.
func (p *provider) seat(name string, secret *corev1.Secret, key string) error {
	next := seat{Member: Member{Name: name, Labels: secret.Labels}, present: true, origin: fmt.Sprintf("%x", sha256.Sum256(secret.Data[key]))}
	next.complain = func(err error) { p.warn(secret, delivery.ReasonUnreachable, err) }
	if old := p.members.all[name]; old != nil && old.origin == next.origin {
		next.config, next.err = old.config, old.err
	} else if next.config, next.err = configOf(secret.Data[key]); next.err != nil {
		next.err = fmt.Errorf("the Secret %s has the keys %v, and %s %w", client.ObjectKeyFromObject(secret), slices.Sorted(maps.Keys(secret.Data)), key, next.err)
	}
	return cmp.Or(p.members.put(next), next.err)
}

// configOf reads a kubeconfig that someone else may have written. Its errors quote none of its values.
func configOf(data []byte) (*rest.Config, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("is missing or empty")
	}
	if bytes.Contains(data, []byte("DATA+OMITTED")) || bytes.Contains(data, []byte(": REDACTED")) {
		return nil, errors.New("has had its credentials left out; save it with kubectl config view --raw")
	}
	file, err := clientcmd.Load(data)
	if err != nil || len(file.Clusters) == 0 {
		return nil, errors.New("is not a kubeconfig; check that it is YAML with a list of clusters, and was encoded in base64 only once")
	}
	for _, name := range slices.Sorted(maps.Keys(file.AuthInfos)) {
		switch user := file.AuthInfos[name]; {
		case user.Exec != nil || user.AuthProvider != nil:
			return nil, fmt.Errorf("runs a program: the user %q has exec or auth-provider; give it a token, or client-certificate-data", name)
		case user.ClientCertificate != "" || user.ClientKey != "" || user.TokenFile != "":
			return nil, fmt.Errorf("names a local file: the user %q has client-certificate, client-key or tokenFile; embed them, as kubectl config view --flatten does", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Clusters)) {
		if file.Clusters[name].CertificateAuthority != "" {
			return nil, fmt.Errorf("names a local file: the cluster %q has certificate-authority; embed it, as kubectl config view --flatten does", name)
		}
	}
	if file.CurrentContext == "" && len(file.Contexts) == 1 {
		file.CurrentContext = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	if file.Contexts[file.CurrentContext] == nil {
		return nil, errors.New("has no context to use; set current-context to one of its contexts")
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, errors.New("is not complete; check it with kubectl --kubeconfig")
	}
	return config, nil
}
