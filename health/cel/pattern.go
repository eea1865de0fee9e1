package cel

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// What a regular expression costs.
const (
	stepsPerUnit = 32 // A step tries one instruction on one character.

	unicodeClassUnits = 200    // to parse a class such as \pL
	foldedRangeUnits  = 10_000 // to parse a range that ignores case, one character at a time
	runesPerUnit      = 32     // of a class, which is copied for each repetition
)

// pattern is a compiled regular expression, or the error that compiling gave.
type pattern struct {
	regexp       *regexp.Regexp
	instructions int64
	err          error
}

// matches is CEL's function of that name. Its work does not follow the length
// of the pattern: a{1000} has seven bytes and a thousand instructions.
func (m *meter) matches(text, source ref.Val) ref.Val {
	t, isText := text.(types.String)
	s, isSource := source.(types.String)
	if !isText || !isSource {
		return types.NewErr("no such overload: matches(%s, %s)", text.Type().TypeName(), source.Type().TypeName())
	}
	searched(m, s)
	p := m.compile(string(s))
	if p.err != nil {
		return types.WrapErr(p.err)
	}
	return types.Bool(p.regexp.MatchReader(&chargingReader{text: strings.NewReader(string(t)), meter: m, price: p.instructions}))
}

// chargingReader charges for each character that a match reads, so one that ends
// early does not pay for the rest of the text.
type chargingReader struct {
	text        *strings.Reader
	meter       *meter
	price, owed int64 // in steps
}

func (r *chargingReader) ReadRune() (rune, int, error) {
	r.owed += r.price
	r.meter.spend(r.owed / stepsPerUnit)
	r.owed %= stepsPerUnit
	return r.text.ReadRune()
}

// compile charges for a pattern the first time that an evaluation uses it.
func (m *meter) compile(source string) *pattern {
	if p := m.patterns[source]; p != nil {
		return p
	}
	p := &pattern{}
	m.spend(parsingCost(source))
	var tree *syntax.Regexp
	if tree, p.err = syntax.Parse(source, syntax.Perl); p.err == nil {
		instructions, runes := compiledSize(tree)
		m.spend(2*instructions + runes/runesPerUnit)
		p.instructions = instructions + 2 // Every program can fail and match.
		p.regexp, p.err = regexp.Compile(source)
	}
	m.patterns[source] = p
	return p
}

// compileLiterals compiles the patterns that are written in an expression. They
// share one cost limit, and the meter's panic at that limit becomes the error.
func compileLiterals(sources []string) (_ map[string]*pattern, err error) {
	m := meter{patterns: map[string]*pattern{}}
	defer func() {
		if m.spent > costLimit && recover() != nil {
			err = fmt.Errorf("compiling the regular expressions exceeds the cost limit of %d; simplify them", costLimit)
		}
	}()
	for _, source := range sources {
		if err := m.compile(source).err; err != nil {
			return nil, err
		}
	}
	return m.patterns, nil
}

var ignoresCase = regexp.MustCompile(`\(\?[msU]*i`)

func parsingCost(source string) int64 {
	count := func(part string) int64 { return int64(strings.Count(source, part)) }
	units := 16 + 2*int64(len(source)) + (count(`\p`)+count(`\P`))*unicodeClassUnits
	beyondASCII := strings.Contains(source, `\x{`) || utf8.RuneCountInString(source) < len(source)
	if beyondASCII && ignoresCase.MatchString(source) {
		units += count("-") * foldedRangeUnits
	}
	return units
}

// compiledSize bounds a pattern's program, in which repetitions are written out.
// The parser refuses nested repetitions of more than 1,000 in all.
func compiledSize(tree *syntax.Regexp) (instructions, runes int64) {
	instructions, runes = 1, int64(len(tree.Rune))
	for _, part := range tree.Sub {
		i, r := compiledSize(part)
		instructions, runes = instructions+i, runes+r
	}
	switch tree.Op {
	case syntax.OpLiteral:
		instructions = runes
	case syntax.OpCapture, syntax.OpAlternate:
		instructions += int64(len(tree.Sub))
	case syntax.OpRepeat:
		times := int64(max(tree.Min, tree.Max, 1))
		instructions, runes = instructions*times, runes*times
	}
	return instructions, runes
}
