package main

import (
	"errors"
	"flag"
	"strconv"
	"strings"
	"time"

	"github.com/settle/settle/health"
)

// This file has the flags that several commands share.

// listFlag declares a flag that may be repeated.
func listFlag(flags *flag.FlagSet, name, usage string) *[]string {
	var values []string
	flags.Func(name, usage, func(value string) error {
		values = append(values, value)
		return nil
	})
	return &values
}

// filesFlag declares -f.
func filesFlag(flags *flag.FlagSet, what string) *[]string {
	return listFlag(flags, "f", "`file` with "+what+"; may be repeated, and later files win")
}

// given reports whether a flag was on the command line.
func given(flags *flag.FlagSet, name string) (found bool) {
	flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}

// orThePresent ends the usage of a --now whose default is the present.
const orThePresent = ", such as 2030-01-01T00:00:00Z (default: the present)"

// nowFlag declares --now. Its default is what now holds.
func nowFlag(flags *flag.FlagSet, now *time.Time, usage string) {
	flags.Func("now", usage, func(value string) (err error) {
		if *now, err = time.Parse(time.RFC3339, value); err != nil {
			return errors.New("must be a time such as 2030-01-01T00:00:00Z")
		}
		return nil
	})
}

// ruleFlags declares --now and --metric, for a command that runs health rules.
func ruleFlags(flags *flag.FlagSet) *health.Input {
	seen := &health.Input{Now: time.Now(), Metrics: map[string]float64{}}
	nowFlag(flags, &seen.Now, "the `time` that rules see"+orThePresent)
	flags.Func("metric", "`name=value` for a script's metrics table; may be repeated", func(entry string) (err error) {
		name, value, _ := strings.Cut(entry, "=")
		if seen.Metrics[name], err = strconv.ParseFloat(value, 64); err != nil || name == "" {
			return errors.New("must be a name and a number, such as errorRate=0.01")
		}
		return nil
	})
	return seen
}
