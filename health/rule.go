package health

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/internal/text"
)

// Rule judges one object. Implementations are safe for concurrent use, and
// neither change nor keep their input.
type Rule interface {
	// Evaluate never fails: a rule that cannot answer gives Unknown, with the
	// cause as its message.
	Evaluate(ctx context.Context, in Input) Result
}

// RuleFunc makes a function a [Rule].
type RuleFunc func(ctx context.Context, in Input) Result

// Evaluate calls f. A nil function gives Unknown.
func (f RuleFunc) Evaluate(ctx context.Context, in Input) Result {
	if f == nil {
		return result(Unknown, "the rule is a nil function")
	}
	return f(ctx, in)
}

// Input is what a [Rule] may look at.
type Input struct {
	// Object is typed or unstructured. It is nil for a check of metrics alone.
	Object runtime.Object
	// Now is the only time that a rule sees.
	Now time.Time
	// ChangedAt is [Snapshot.ChangedAt].
	ChangedAt time.Time
	// Metrics holds the values of a check's metric queries, by name.
	Metrics map[string]float64
	// Related holds objects on which the health of Object may depend. The
	// built-in rules look here for a claim's StorageClass, and [Evaluate] fills
	// it with the Related of its snapshot, and the StorageClasses among its objects.
	Related []runtime.Object
	// Reporting says whether the kind of Object can report, if that is known.
	Reporting Reporting
}

// Result is a status and the reason for it.
type Result struct {
	Status Status `json:"status"`
	// Message says what is awaited or what went wrong.
	// +optional
	Message string `json:"message,omitempty"`
}

// maxRuleMessage is the most bytes in a rule's own message, which is also the
// most that an API server takes in a condition.
const maxRuleMessage = 32 << 10

// run evaluates a rule that a user may have written, and makes sure that the result
// has a valid status and a message of bounded length.
func run(ctx context.Context, rule Rule, in Input) Result {
	if ctx == nil {
		ctx = context.Background()
	}
	if err := ctx.Err(); err != nil {
		return result(Unknown, "not evaluated: "+err.Error())
	}
	r := rule.Evaluate(ctx, in)
	if !r.Status.Valid() {
		return result(Unknown, explain(fmt.Sprintf("the rule gave %q, which is no status", text.Clip(string(r.Status), 64)), r.Message))
	}
	// A short message may be part of a huge string, which it would keep in memory.
	return Result{Status: r.Status, Message: strings.Clone(text.Clip(r.Message, maxRuleMessage))}
}

func result(status Status, message string) Result {
	return Result{Status: status, Message: text.Message(message)}
}

// explain appends a detail, if there is one.
func explain(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}
