// Package input checks what every engine is given: a policy and a clock when it
// is made, and a stored state when it is stepped.
package input

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle"
	"github.com/settle/settle/internal/object"
)

type policy interface {
	Validate(*field.Path) field.ErrorList
}

// Check returns all that is wrong with the policy, under a path that may be nil, or
// else what is wrong with the clock.
func Check[Policy policy](path *field.Path, policy Policy, clock settle.Clock) error {
	if err := policy.Validate(path).ToAggregate(); err != nil {
		return err
	}
	if object.IsNil(clock) {
		return field.Required(field.NewPath("clock"), "pass one, such as settle.ClockFunc(time.Now)")
	}
	return nil
}

// NotMade is the error of an engine that is nil or zero, as when the error of its
// constructor was ignored.
func NotMade(constructor string) error {
	return field.Required(field.NewPath("engine"), "make it with "+constructor)
}

// Claim returns the header that a state has once owner has stepped it in the
// given format. It refuses a newer format and another owner's state.
func Claim(h settle.Header, owner types.UID, version int32) (settle.Header, error) {
	switch {
	case owner == "":
		return h, field.Required(field.NewPath("snapshot", "owner"), "give the UID of the object that stores the state")
	case h.Version < 0:
		return h, field.Invalid(field.NewPath("state", "version"), h.Version, "must not be negative; restore the state, or clear it to start afresh")
	case h.Version > version:
		return h, fmt.Errorf("state.version: %w: it has format %d and this release reads up to %d; upgrade settle", settle.ErrNewerState, h.Version, version)
	case h.Owner != "" && h.Owner != owner:
		return h, fmt.Errorf("state.owner: %w: UID %q, not %q; call Adopt to keep it, or clear it to start afresh", settle.ErrOtherOwner, h.Owner, owner)
	}
	return settle.Header{Version: version, Owner: owner}, nil
}
