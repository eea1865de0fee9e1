package fleet

import (
	"maps"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle/consistency"
	"github.com/settle/settle/rollout"
)

// A restoreKind is how a hub comes back, and so which sign of it the children get.
type restoreKind string

const (
	// ofEtcd rewinds the hub. A running controller notices, and one that starts later is given a token.
	ofEtcd restoreKind = "restore of etcd"
	// withNoSign rewinds the hub and not its versions, so only the delivered objects show it.
	withNoSign restoreKind = "restore of etcd with no sign"
	// These two create the objects again, as Velero does.
	withNewUIDs   restoreKind = "restore with new UIDs"
	withoutStatus restoreKind = "restore with new UIDs and no status"
)

// backup is the hub's objects, with the checker's books as they were.
type backup struct {
	parent   *parent
	children map[string]*child
	versions map[types.UID][]*child
	books    books
}

// restoreLater takes a backup now, and restores it a while later.
func (t *trial) restoreLater(kind restoreKind) {
	b := backup{t.parent(), maps.Clone(t.hub.children.objects), maps.Clone(t.versions), t.checker.clone()}
	restores := t.restores
	t.after(t.between(time.Minute, 30*time.Minute), func() {
		if !t.calm && !t.restoring && restores == t.restores {
			t.restore(kind, b)
		}
	})
}

func (t *trial) restore(kind restoreKind, b backup) {
	t.struck(string(kind), "")
	t.restores++
	t.versions, t.rewind = b.versions, consistency.Rewind{}
	if kind == ofEtcd {
		t.lastRestore = "restore-" + strconv.Itoa(t.restores)
		t.rewind = consistency.Rewind{At: t.Now(), Token: "rewind-" + strconv.Itoa(t.restores)}
	} else if kind != withNoSign {
		b.parent = recreated(b.parent, kind, t.restores)
		for name, obj := range b.children {
			obj = recreated(obj, kind, t.restores)
			// The adapter says so of a child that its parent did not make.
			obj.Spec.Orphaned = obj.Spec.Revision != ""
			b.children[name] = obj
		}
	}
	t.hub.parents.objects[parentName], t.hub.children.objects = b.parent, b.children
	t.checker.restored(b.books, kind == withoutStatus)
	for name, obj := range b.children {
		// If the clock has gone back to before a child's last recovery, that passes for this one.
		// Then, too, only objects that are newer than the state show the restore.
		began := obj.Status.Recovery.StartedAt
		if kind == withNoSign || kind == ofEtcd && began != nil && began.After(t.Now().Add(-4*time.Second)) {
			r := t.checker.record(name)
			r.held, r.heldByObjects = t.clusters[name].isAheadOf(obj), true
		}
		// A failure under an old UID counts again only as a regression.
		if spec := b.parent.Spec; kind != ofEtcd && kind != withNoSign && spec.Rollout.OnRegression == rollout.RegressionIgnore {
			t.checker.excused[try{name, obj.Spec.Attempt}] = true
		}
	}

	t.restoring = true
	t.after(t.between(5*time.Minute, 15*time.Minute), func() {
		t.restoring = false
		t.checker.confirmed()
		t.pokeAll()
	})
	if t.controller != nil {
		t.restart()
	}
}

func recreated[Spec, Status any](old *resource[Spec, Status], kind restoreKind, restore int) *resource[Spec, Status] {
	obj := *old
	obj.UID += types.UID("-" + strconv.Itoa(restore))
	if kind == withoutStatus {
		obj.Status = *new(Status)
	}
	return &obj
}
