package prune

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/text"
)

// approve uses the snapshot's approval if it is for exactly these objects, and
// otherwise asks for one. The entries remember it, so it still covers those that
// are left when only some deletes work.
func (s *step) approve(toDelete []*Entry) bool {
	if !s.useApproval("", toDelete) {
		return false
	}
	for _, entry := range toDelete {
		entry.Approved, entry.New = true, false
	}
	return true
}

// useApproval reports whether the snapshot has the token for a purpose and a set of objects.
func (s *step) useApproval(purpose string, entries []*Entry) bool {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s%q %q %d", purpose, s.snapshot.Key, s.snapshot.Revision, s.State.Approvals)
	for _, entry := range entries {
		id := entry.identity()
		fmt.Fprintf(hash, " %q %q %q %q", id.group, id.kind, id.namespace, id.name)
	}
	// The prefix keeps YAML from reading the token as a number.
	if token := "prune-" + hex.EncodeToString(hash.Sum(nil)[:12]); !Approves(s.snapshot.Approval, token) {
		s.Approval = token
		return false
	}
	s.State.Approvals++
	return true
}

// Approves reports whether what a person has given holds a token. Several are separated by commas.
func Approves(given, token string) bool {
	return slices.ContainsFunc(strings.Split(given, ","), func(one string) bool { return strings.TrimSpace(one) == token })
}

// approveSingle deals with the objects that need an approval of their own, and returns the
// progress that asks for it, if one is lacking. Only its own token lets a container go
// unlisted: whoever approved a large prune expected the listing to be made.
func (s *step) approveSingle(toDelete []*Entry) *settle.Progress {
	if unconfirmed, _ := split(toDelete, s.unconfirmed); len(unconfirmed) > 0 && !s.approve(unconfirmed) {
		message := "an approval is needed to delete " + text.Count(len(unconfirmed), "object") + " with a volume's data or a mark that asks for one"
		return s.askApproval(stuck(ReasonUnconfirmed, message, "an approval"), unconfirmed)
	}
	unlisted, _ := split(toDelete, s.unlisted)
	if len(unlisted) > 0 && !s.useApproval("unlisted", unlisted) {
		message := "cannot list what would be lost with " + text.Count(len(unlisted), "object")
		return s.askApproval(stuck(ReasonUnlisted, message, "the right to list, or an approval"), unlisted)
	}
	for _, entry := range unlisted {
		entry.Unlisted = true
	}
	return nil
}

// unconfirmed reports whether the object needs an approval for its mark or its data, and has none.
func (s *step) unconfirmed(entry *Entry) bool {
	live := s.live[entry.identity()]
	return live.Confirm && live.Presence == Present && !entry.Approved
}

// confirmAncestors makes the owners of an unconfirmed object need the approval too, since
// the garbage collector would not wait for it.
func (s *step) confirmAncestors(toDelete []*Entry) {
	unconfirmed, _ := split(toDelete, s.unconfirmed)
	for _, entry := range unconfirmed {
		for _, ancestor := range s.ancestorsOf(entry.identity()) {
			if live, read := s.live[ancestor]; read {
				live.Confirm = true
				s.live[ancestor] = live
			}
		}
	}
}

// unlisted reports whether a container's listing failed, and nobody has let it go without one.
func (s *step) unlisted(entry *Entry) bool {
	complete, tried := s.listed[entry.identity()]
	return s.mustList(entry.identity()) && tried && !complete && !entry.Unlisted
}

// waived reports whether a container may go with an incomplete listing. One is tried all the
// same, and what it shows still holds the container.
func (s *step) waived(entry *Entry) bool {
	_, tried := s.listed[entry.identity()]
	return tried && entry.Unlisted
}

// approved returns those of the objects that wait for no approval.
func (s *step) approved(toDelete []*Entry) (refs []Ref) {
	for _, entry := range toDelete {
		if !s.unconfirmed(entry) && !s.unlisted(entry) && s.live[entry.identity()].Presence == Present {
			refs = append(refs, entry.Ref)
		}
	}
	return refs
}
