package adapter

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/settle/settle/delivery"
)

// A shelf is the Secrets that hold one parent's content. Only that parent writes them, so they are
// listed now and then, and remembered. Neither the manager's cache nor its scheme needs to know Secrets.
type shelf struct {
	*Controller
	*stock
	parent client.Object
	// id is the same for a parent that was restored under a new UID.
	id string
}

// stock is what is remembered of a shelf until its parent is deleted.
type stock struct {
	owner    types.UID
	secrets  map[string]*metav1.PartialObjectMetadata
	listedAt time.Time
	// packed has the revisions that have been wanted since this controller started, and are still
	// needed. So the last good one can be stored again if someone deletes it.
	packed map[string]pack
}

// A pack is the content of one revision, compressed, and the hash of its JSON.
type pack struct {
	data   []byte
	digest string
}

func (c *Controller) shelfOf(ctx context.Context, parent client.Object) *shelf {
	key := client.ObjectKeyFromObject(parent)
	known, _ := c.owners.stocks.Load(key)
	s := &shelf{Controller: c, parent: parent, id: shortHash(c.kindOf(parent).String(), parent.GetName())}
	if s.stock, _ = known.(*stock); s.stock == nil || s.owner != parent.GetUID() {
		s.stock = &stock{owner: parent.GetUID(), packed: map[string]pack{}}
		c.owners.stocks.Store(key, s.stock)
		c.expire(ctx, parent)
	}
	return s
}

// list lists the Secrets at each new revision, every few minutes, and if again is set.
func (s *shelf) list(ctx context.Context, wanted string, again bool) error {
	const trusted = 5 * time.Minute
	if !again && s.packed[wanted].data != nil && time.Since(s.listedAt) < trusted {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(secretKind.GroupVersion().WithKind("SecretList"))
	if err := s.caches.mgr.GetAPIReader().List(ctx, list, client.InNamespace(s.parent.GetNamespace()), client.MatchingLabels{labelParent: s.id}); err != nil {
		return fmt.Errorf("list the Secrets that hold the content: %w", err)
	}
	s.secrets, s.listedAt = map[string]*metav1.PartialObjectMetadata{}, time.Now()
	for _, secret := range list.Items {
		s.secrets[secret.Name] = &secret
	}
	return nil
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// doubt makes the next reconcile list the Secrets again, if a write has failed.
func (s *shelf) doubt(err error) error {
	if err != nil {
		s.listedAt = time.Time{}
	}
	return err
}

func (s *shelf) nameOf(revision string) string {
	name := s.parent.GetName()
	return strings.TrimRight(name[:min(len(name), 200)], ".-") + "-" + shortHash(s.id, revision)
}

// refOf returns "" unless all the parts of a revision are there.
func (s *shelf) refOf(revision string) string {
	head := s.secrets[s.nameOf(revision)]
	if head == nil || partsOf(head) == 0 {
		return ""
	}
	for i := range partsOf(head) {
		if s.secrets[partName(head.Name, i)] == nil {
			return ""
		}
	}
	return head.Name + "/" + string(head.UID)
}

// fill remembers the contents that are new, and stores those that are not on the shelf.
func fill[Content any](ctx context.Context, s *shelf, contents map[string]Content) error {
	for revision, content := range contents {
		if s.packed[revision].data != nil {
			continue
		}
		data, digest, err := encode(content)
		if err != nil {
			return err
		}
		s.packed[revision] = pack{compress(data), digest}
	}
	for _, revision := range slices.Sorted(maps.Keys(contents)) {
		if err := s.put(ctx, revision); err != nil {
			return err
		}
	}
	return nil
}

// put compares what an earlier parent of this name has left, since that may be other content.
func (s *shelf) put(ctx context.Context, revision string) error {
	name, ref := s.nameOf(revision), s.refOf(revision)
	if ref != "" && metav1.IsControlledBy(s.secrets[name], s.parent) {
		return nil
	}
	if ref != "" {
		stored, err := s.load(ctx, s.parent.GetNamespace(), ref, revision)
		if bytes.Equal(compress(stored), s.packed[revision].data) || err != nil && !errors.Is(err, errDamaged) {
			return s.doubt(err)
		}
	}
	for _, old := range s.sorted() {
		if old.Annotations[annotationRevision] == revision {
			if err := s.delete(ctx, old); err != nil {
				return err
			}
		}
	}
	parts := slices.Collect(slices.Chunk(s.packed[revision].data, partSize))
	for i, part := range slices.Backward(parts) {
		annotations := map[string]string{annotationRevision: revision}
		if i == 0 {
			annotations[annotationParts], annotations[annotationDigest] = strconv.Itoa(len(parts)), s.packed[revision].digest
		}
		if err := s.create(ctx, partName(name, i), annotations, part); err != nil {
			return fmt.Errorf("store the content of revision %s: %w", revision, s.doubt(err))
		}
	}
	return nil
}

func (s *shelf) create(ctx context.Context, name string, annotations map[string]string, part []byte) error {
	secret := &unstructured.Unstructured{Object: map[string]any{
		"type": contentType, "immutable": true, "data": map[string]any{contentKey: base64.StdEncoding.EncodeToString(part)},
	}}
	secret.SetGroupVersionKind(secretKind)
	secret.SetNamespace(s.parent.GetNamespace())
	secret.SetName(name)
	secret.SetLabels(map[string]string{labelParent: s.id})
	secret.SetAnnotations(annotations)
	if err := s.mark(secret, controllerutil.ContainsFinalizer(s.parent, s.finalizer())); err != nil {
		return err
	}
	if err := s.Client.Create(ctx, secret); err != nil {
		return err
	}
	s.secrets[name] = meta.AsPartialObjectMetadata(secret)
	return nil
}

func (s *shelf) finalizer() string { return delivery.FinalizerOf(s.kindOf(s.parent)) }

// mark makes the parent a Secret's one owner. With held, the Secret outlasts even the deletion of its
// namespace, since the children's delete hooks are in it.
func (s *shelf) mark(secret client.Object, held bool) error {
	if controllerutil.RemoveFinalizer(secret, s.finalizer()); held {
		controllerutil.AddFinalizer(secret, s.finalizer())
	}
	if metav1.IsControlledBy(secret, s.parent) || s.parent.GetDeletionTimestamp() != nil {
		return nil
	}
	secret.SetOwnerReferences(nil)
	// A Secret that blocked a deletion in the foreground would need the right to update the parent's finalizers.
	return controllerutil.SetControllerReference(s.parent, secret, s.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
}

func (s *shelf) sorted() (all []*metav1.PartialObjectMetadata) {
	for _, name := range slices.Sorted(maps.Keys(s.secrets)) {
		all = append(all, s.secrets[name])
	}
	return all
}

// tidy deletes some Secrets, and patches those of the rest whose owner or finalizer is not as it should be.
func (s *shelf) tidy(ctx context.Context, unneeded []*metav1.PartialObjectMetadata, held bool) (first error) {
	for _, secret := range unneeded {
		if err := s.delete(ctx, secret); err != nil && first == nil {
			first = fmt.Errorf("delete the Secret %s, whose content is no longer needed: %w", secret.Name, err)
		}
	}
	for _, secret := range s.sorted() {
		if err := s.remark(ctx, secret, held); err != nil {
			return fmt.Errorf("patch the Secret %s: %w", secret.Name, err)
		}
	}
	return first
}

func (s *shelf) remark(ctx context.Context, secret *metav1.PartialObjectMetadata, held bool) error {
	secret.SetGroupVersionKind(secretKind)
	changed := secret.DeepCopy()
	if err := s.mark(changed, held); err != nil || equality.Semantic.DeepEqual(secret, changed) {
		return err
	}
	err := s.Client.Patch(ctx, changed, client.MergeFromWithOptions(secret, client.MergeFromWithOptimisticLock{}))
	if s.secrets[secret.Name] = changed; apierrors.IsNotFound(err) {
		delete(s.secrets, secret.Name)
		return nil
	}
	return s.doubt(err)
}

func (s *shelf) delete(ctx context.Context, secret *metav1.PartialObjectMetadata) error {
	err := s.remark(ctx, secret, false)
	if err == nil {
		err = s.doubt(client.IgnoreNotFound(s.Client.Delete(ctx, secret, client.Preconditions{UID: &secret.UID})))
	}
	delete(s.secrets, secret.Name)
	return err
}
