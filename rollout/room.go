package rollout

import "slices"

// The state stays under maxStateBytes because all of it but the names of targets
// is bounded, and a name is added only while there is room.
const (
	maxStateBytes = 1 << 20
	// maxGroups groups take less than 104 KiB, without their names.
	maxGroups = 576
	// nameRoom leaves space for those, for the other fields with every byte escaped
	// (104 KiB), and for spareRoom.
	nameRoom = maxStateBytes - 224<<10
	// spareRoom lets a fix start when requeued targets have filled nameRoom.
	spareRoom = 16 << 10
)

// room counts the bytes that names take in the state's JSON.
type room struct{ used, requeued int }

func roomOf(records []record) room {
	var r room
	for i := range records {
		r.add(&records[i], 1)
	}
	return r
}

// add counts a record in, or with a sign of -1 out.
func (r *room) add(record *record, sign int) {
	if record == nil || record.unstored {
		return
	}
	size := sign * sizeOf(record.name, record.uid != "")
	if r.used += size; record.state == requeued {
		r.requeued += size
	}
}

func (r room) full() bool {
	return r.used > nameRoom && (r.used-r.requeued > spareRoom || r.used > nameRoom+spareRoom)
}

// admits makes room for a target to start, if it can. Its old record may be nil.
func (r *room) admits(old *record, t *Target) bool {
	grows := old == nil || old.unstored || old.uid == "" && t.UID != ""
	if grows && r.full() {
		return false
	}
	r.add(old, -1)
	r.used += sizeOf(t.Name, t.UID != "")
	return true
}

// forgetOverflow drops the last requeued targets until they leave spareRoom free,
// since a fix might otherwise never start. Each only loses its place in the queue.
func forgetOverflow(records []record) []record {
	var size int
	return slices.DeleteFunc(records, func(r record) bool {
		if r.state != requeued || r.unstored {
			return false
		}
		size += sizeOf(r.name, r.uid != "")
		return size > nameRoom
	})
}

// sizeOf is at least what a target takes in the JSON of a group.
func sizeOf(name string, hasUID bool) int {
	size := len(name) + len(`"",`)
	if hasUID {
		size += uidHashLength + len(`"",`)
	}
	for _, c := range []byte(name) {
		switch {
		case c >= 0x80:
			size++ // JSON writes some characters of three bytes in six.
		case c < ' ', c == '"', c == '\\', c == '<', c == '>', c == '&':
			size += len(`\u0000`) - 1
		}
	}
	return size
}
