package cel

import (
	"errors"
	"regexp"

	"github.com/google/cel-go/interpreter"

	"github.com/settle/settle/health/internal/secret"
)

// fixedStart matches the words with which cel-go's errors start, up to where they
// may quote a value.
var fixedStart = regexp.MustCompile(`^(no such (key|overload|attribute\(s\): [\w., ]+$)|index out of (bounds|range)|` +
	`type conversion error|(division|modulus) by zero|\w+ overflow|error parsing regexp|illegal base64 data|invalid UTF-8)`)

// withoutValues rewrites an error of the program so that it quotes nothing of a Secret.
func (p *program) withoutValues(err error) string {
	if errors.As(err, &interpreter.EvalCancelledError{}) {
		return err.Error() // The meter wrote it.
	}
	start := fixedStart.FindString(err.Error())
	if start == "no such key" && !p.computesKeys {
		return err.Error() // The key is in the expression.
	}
	return secret.Shorten(err.Error(), start)
}
