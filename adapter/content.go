package adapter

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/delivery/loop"
)

// The content of a revision is JSON, compressed with gzip and cut into parts. Each part is an immutable
// Secret. The first is the head: it says how many there are, and is made last. The others add -1, -2 and so
// on to its name. A child names the head as NAME/UID, so that a head that is made again has another ref.
const (
	contentType        = "settle/content"
	contentKey         = "content"
	labelParent        = "settle/content-of"
	annotationRevision = "settle/revision"
	annotationParts    = "settle/parts"
	// annotationDigest is a hash of the JSON. Guesses can be tested against it, so it is nowhere but on the head.
	annotationDigest = "settle/content-digest"

	// partSize leaves room under the 1 MiB of a Secret, and under etcd's 1.5 MiB.
	partSize = 768 << 10
	// largestContent bounds the JSON of one revision.
	largestContent = 32 << 20
	// contentMemory is how long what was read of the Secrets is kept after its last use.
	contentMemory = 15 * time.Minute
)

// ReasonContentMissing is Stuck: the Secrets that hold a child's content are gone.
const ReasonContentMissing = "ContentMissing"

var (
	secretKind = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}
	errDamaged = errors.New("it does not hold the content of this revision")
)

// ContentOf returns the content that a child was given by a [Rollout] with InSecrets. All the children
// of a revision share one read. If the content is gone, it says so in conditions, which must point
// into the child's status. Return its error from the reconcile.
//
// A child that is being deleted then gets the zero value, so that its teardown goes on without hooks.
func ContentOf[Content any](ctx context.Context, c *Controller, child client.Object, given delivery.Assignment, conditions *[]metav1.Condition) (content Content, err error) {
	if given.ContentRef == "" {
		return content, errors.New("the assignment names no content; set InSecrets in the parent's Rollout")
	}
	data, err := c.load(ctx, child.GetNamespace(), given.ContentRef, given.Revision)
	if err == nil {
		err = json.Unmarshal(data, &content)
		return content, err
	}
	switch lost := apierrors.IsNotFound(err) || errors.Is(err, errDamaged); {
	case lost && child.GetDeletionTimestamp() != nil:
		return content, nil
	case lost:
		// The error does not wrap the NotFound, since many callers ignore those.
		return content, c.report(ctx, child, conditions, ReasonContentMissing, errors.New(err.Error()))
	case apierrors.IsForbidden(err):
		return content, c.report(ctx, child, conditions, delivery.ReasonRefused, err)
	}
	return content, err
}

// load returns the JSON that a ref names.
func (c *Controller) load(ctx context.Context, namespace, ref, revision string) ([]byte, error) {
	key := [3]string{namespace, ref, revision}
	known, _ := c.contents.Get(key)
	data, isKnown := known.([]byte)
	if !isKnown {
		name, _, _ := strings.Cut(ref, "/")
		var err error
		if data, err = c.readParts(ctx, client.ObjectKey{Namespace: namespace, Name: name}, revision); err != nil {
			return nil, fmt.Errorf("read the content of revision %s from the Secret %s: %w", revision, name, err)
		}
	}
	c.contents.Set(key, data, contentMemory)
	return data, nil
}

func (c *Controller) readParts(ctx context.Context, head client.ObjectKey, revision string) ([]byte, error) {
	var packed []byte
	for i, parts := 0, 1; i < parts; i++ {
		secret := &unstructured.Unstructured{}
		secret.SetGroupVersionKind(secretKind)
		if err := c.caches.mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: head.Namespace, Name: partName(head.Name, i)}, secret); err != nil {
			return nil, err
		}
		// Whoever writes a child must not have any other Secret read.
		encoded, _, _ := unstructured.NestedString(secret.Object, "data", contentKey)
		part, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || secret.Object["type"] != contentType || secret.GetAnnotations()[annotationRevision] != revision {
			return nil, errDamaged
		}
		if packed = append(packed, part...); i == 0 {
			parts = min(partsOf(secret), largestContent/partSize+1)
		}
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errDamaged
	}
	data, err := io.ReadAll(io.LimitReader(reader, largestContent+1))
	if err != nil || len(data) > largestContent {
		return nil, errDamaged
	}
	return data, nil
}

// partsOf is 0 for a Secret that is no head.
func partsOf(secret metav1.Object) int {
	parts, _ := strconv.Atoi(secret.GetAnnotations()[annotationParts])
	return parts
}

func partName(head string, i int) string {
	if i == 0 {
		return head
	}
	return head + "-" + strconv.Itoa(i)
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data) // A buffer never fails.
	_ = writer.Close()
	return packed.Bytes()
}

// encode returns the JSON of content, and the hash of that.
func encode[Content any](content Content) (data []byte, digest string, err error) {
	if data, err = json.Marshal(content); err == nil && len(data) > largestContent {
		err = fmt.Errorf("it has %d MiB, and the limit is %d MiB", len(data)>>20, largestContent>>20)
	}
	if err != nil {
		return nil, "", loop.InvalidError{Err: fmt.Errorf("the content cannot be stored: %w", err)}
	}
	return data, fmt.Sprintf("%x", sha256.Sum256(data)), nil
}
