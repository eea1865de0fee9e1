package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/settle/settle/internal/text"
	"github.com/settle/settle/internal/times"
)

// printer writes a report as text. It escapes every cell, so that no name or message
// can send control characters to the terminal.
type printer struct {
	table *tabwriter.Writer
}

func printText(out io.Writer, r report) error {
	var aligned strings.Builder
	p := &printer{table: tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)}
	r.print(p)
	err := p.table.Flush()
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return err
}

// row prints cells that line up with those of the neighbouring rows.
func (p *printer) row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = text.Printable(cell)
	}
	fmt.Fprintln(p.table, strings.Join(safe, "\t"))
}

func (p *printer) linef(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

// printJSON also escapes the control characters that encoding/json lets through.
func printJSON(out *bufio.Writer, r report) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			_, _ = out.WriteRune(r) // Flush reports an error.
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return err
}

// seconds is a duration that JSON shows as a number of seconds.
type seconds time.Duration

func (s seconds) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(s).Seconds()) }

func (s seconds) String() string { return times.FormatDuration(time.Duration(s)) }

// bar draws the span from..to on an axis from 0 to total.
func bar(from, to, total seconds) string {
	const width = 40
	column := func(at seconds) int { return int(float64(at) / float64(max(total, 1)) * width) }
	start := min(column(from), width-1)
	end := min(max(column(to), start+1), width)
	return strings.Repeat("·", start) + strings.Repeat("█", end-start) + strings.Repeat("·", width-end)
}
