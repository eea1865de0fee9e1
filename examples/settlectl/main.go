// Command settlectl previews what the library would decide, with no cluster.
// Run it with no arguments for its commands; docs/settlectl.md describes them.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	_ "time/tzdata" // Windows name time zones, which the machine may lack.

	"github.com/settle/settle/internal/text"
)

// The exit codes.
const (
	exitFine     = 0
	exitNotFine  = 1
	exitBadInput = 2
)

// A command declares its flags, and returns what to do once they are parsed.
type command struct {
	name, arguments, summary string
	setUp                    func(*flag.FlagSet) action
}

type action func(in *input, files []string) (report, error)

// A report is a command's answer. It marshals to the command's JSON.
type report interface {
	print(*printer)
	// fine is false if the answer is bad news, for which the exit code is 1.
	fine() bool
}

var commands = []command{
	{"demo", "", "take a change across a simulated fleet", demoCommand},
	{"timeline", "", "show when a change would be checked", timelineCommand},
	{"assess", "NAME=FILE...", "replay a past change from Prometheus's answers", assessCommand},
	{"resync", "", "show a kind's resync period, and where it comes from", resyncCommand},
	{"plan", "", "show the batches of a rollout before it starts", planCommand},
	{"health", "FILE...", "judge the health of the objects in files", healthCommand},
	{"verify", "DIR", "run health scripts against their sample objects", verifyCommand},
	{"diff", "DESIRED LIVE", "show how a live object has drifted", diffCommand},
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	out := bufio.NewWriter(stdout)
	fine, err := dispatch(args, &input{stdin: stdin}, out)
	if err == nil {
		err = out.Flush()
	}
	switch {
	case err != nil:
		var lines fileError
		if !errors.As(err, &lines) {
			lines = []string{err.Error()}
		}
		for _, line := range lines {
			fmt.Fprintln(stderr, "settlectl:", text.Printable(line))
		}
		return exitBadInput
	case !fine:
		return exitNotFine
	}
	return exitFine
}

func dispatch(args []string, in *input, out *bufio.Writer) (fine bool, err error) {
	if len(args) == 0 || slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		printCommands(out)
		return true, nil
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return false, fmt.Errorf("unknown command %q; settlectl help lists them", args[0])
	}
	c := commands[i]

	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	format := flags.String("o", "text", "output `format`: text or json")
	act := c.setUp(flags)
	if err := flags.Parse(args[1:]); errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(out, "settlectl %s: %s\n\n", strings.TrimSpace(c.name+" [flags] "+c.arguments), c.summary)
		flags.SetOutput(out)
		flags.PrintDefaults()
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("%w; settlectl %s -h lists the flags", err, c.name)
	}
	if *format != "text" && *format != "json" {
		return false, fmt.Errorf("-o %q: must be text or json", *format)
	}
	if err := c.checkFiles(flags.Args()); err != nil {
		return false, err
	}

	r, err := act(in, flags.Args())
	if err != nil {
		return false, err
	}
	if *format == "json" {
		return r.fine(), printJSON(out, r)
	}
	return r.fine(), printText(out, r)
}

// checkFiles compares the arguments with those that the command declares.
func (c command) checkFiles(files []string) error {
	for _, file := range files {
		if len(file) > 1 && file[0] == '-' {
			return fmt.Errorf("%s comes after a file; put flags first", file)
		}
	}
	switch want := len(strings.Fields(c.arguments)); {
	case len(files) == want, len(files) > want && strings.HasSuffix(c.arguments, "..."):
		return nil
	case want == 0:
		return fmt.Errorf("unexpected argument %q; give a file with -f", files[0])
	}
	return fmt.Errorf("%s needs %s, and got %s", c.name, c.arguments, text.Count(len(files), "argument"))
}

func printCommands(out io.Writer) {
	fmt.Fprint(out, "settlectl previews what settle would decide, with no cluster.\n\n")
	for _, c := range commands {
		fmt.Fprintf(out, "  %-9s %s\n", c.name, c.summary)
	}
	fmt.Fprint(out, "\nsettlectl COMMAND -h lists a command's flags.\n")
}
