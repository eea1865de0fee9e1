package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/delivery"
	"github.com/settle/settle/drift/prune"
)

// The flaws that only the soak has.
const (
	// crashing makes the Deployment report that it has failed.
	crashing = Regressing + 1 + iota
	// alerting looks healthy, and sets off an alert.
	alerting
)

// cluster is a member with all that can go wrong with it.
type cluster struct {
	*member
	// A cluster that flaps is not ready, and one that is broken says that it has failed.
	flapping, broken, unmonitored bool
	// added has the ConfigMaps to which someone has added a key. As on a real server,
	// an apply leaves it there.
	added map[prune.Ref]bool
	// Its errors are ten times as many from regressesFrom, until regressesUntil if that is set.
	regressesFrom, regressesUntil time.Time
	// writer and serial are those of the child that last sent the workload.
	writer types.UID
	serial int32
}

func (c *cluster) failing() bool { return c.broken || c.member.ready() && c.flaw() == crashing }

func (c *cluster) ready() bool { return c.member.ready() && !c.flapping && !c.failing() }

// edited reports whether a hand edit or an added key is still there.
func (c *cluster) edited() bool {
	obj := c.objects[workload]
	if obj == nil {
		return false
	}
	scale, _, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
	return scale != replicas || slices.Contains(slices.Collect(maps.Values(c.added)), true)
}

// isAheadOf reports whether the workload was written for a later change than a child knows of.
func (c *cluster) isAheadOf(obj *child) bool {
	known := obj.Status.Serial
	if obj.Status.Assessment.Revision == "" {
		known = obj.Spec.Attempt
	}
	return c.objects[workload] != nil && c.writer == obj.UID && c.serial > known &&
		strings.HasPrefix(c.objects[workload].GetAnnotations()["settle/serial"], fmt.Sprint(c.serial, "/"))
}

// withTrouble adds the cluster's troubles to an object, which may be nil.
func (c *cluster) withTrouble(ref prune.Ref, obj *unstructured.Unstructured) *unstructured.Unstructured {
	switch {
	case obj != nil && c.added[ref]:
		obj = obj.DeepCopy()
		_ = unstructured.SetNestedField(obj.Object, "by hand", "data", "extra")
	case obj != nil && ref == workload && !c.ready():
		notReady := status(obj.GetGeneration(), false)
		if c.failing() {
			notReady["conditions"] = []any{map[string]any{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded", "message": crashMessage}}
		}
		obj.Object["status"] = notReady
	}
	return obj
}

const crashMessage = "its pods keep crashing"

var errNoAnswer = errors.New("it does not answer")

// writeNow writes straight to the cluster.
func (c *cluster) writeNow(revision string, w delivery.Write) {
	obj := w.Object
	if w.Verb == delivery.VerbPatch {
		var err error
		if obj, err = patched(c.withTrouble(w.Ref, c.live(w.Ref)), w.Patch.JSON()); err != nil {
			panic(err)
		}
		_, c.added[w.Ref], _ = unstructured.NestedString(obj.Object, "data", "extra")
		unstructured.RemoveNestedField(obj.Object, "data", "extra")
	}
	c.apply(revision, []*unstructured.Unstructured{obj})
}
