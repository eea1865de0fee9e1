package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/settle/settle/config"
	"github.com/settle/settle/drift/diff"
	"github.com/settle/settle/internal/text"
)

func diffCommand(flags *flag.FlagSet) action {
	lastApplied := flags.String("last-applied", "", "`file` with the object as it was last applied, to find removals")
	var rule diff.Rule
	var policy diff.Policy
	ruleFlag := func(name, usage string, list *[]string) {
		flags.Func(name, usage+"; may be repeated", func(value string) error {
			*list = append(*list, value)
			policy.Rules = []diff.Rule{rule}
			if errs := policy.Validate(nil); len(errs) > 0 {
				return errors.New(errs[0].Detail)
			}
			return nil
		})
	}
	ruleFlag("ignore", "JSON `pointer` to leave out, such as /spec/replicas", &rule.Ignore)
	ruleFlag("ignore-manager", "field `manager` whose fields to leave out", &rule.IgnoreManagers)
	ruleFlag("exact", "JSON `pointer` below which what only the live object has is drift too", &rule.Exact)
	return func(in *input, files []string) (report, error) {
		differ, err := diff.New(policy)
		if err != nil {
			return nil, err
		}
		if given(flags, "last-applied") {
			files = append(files, *lastApplied)
		}
		var objects [3]runtime.Object
		for i, file := range files {
			if objects[i], err = decodeFile(in, file, oneObject); err != nil {
				return nil, err
			}
		}
		result, err := differ.Compare(diff.Objects{Desired: objects[0], Live: objects[1], LastApplied: objects[2]})
		if err != nil {
			return nil, fmt.Errorf("%s against %s: %w", files[0], files[1], err)
		}
		return diffReport(result), nil
	}
}

func oneObject(data []byte) (runtime.Object, error) {
	objects, err := config.Objects(data)
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 {
		return nil, fmt.Errorf("holds %s; give a file with one document", text.Count(len(objects), "object"))
	}
	return objects[0], nil
}

type diffReport diff.Result

func (r diffReport) fine() bool { return len(r.Changes) == 0 }

func (r diffReport) print(p *printer) {
	if r.fine() {
		p.row("No drift.")
		return
	}
	p.row("TO HEAL", "PATH", "LIVE", "DESIRED")
	for _, c := range r.Changes {
		const longest = 60
		live, desired := text.Clip(cmp.Or(c.Live, "-"), longest), text.Clip(cmp.Or(c.Desired, "-"), longest)
		if c.Redacted {
			live, desired = "(secret)", "(secret)"
		}
		p.row(string(c.Op), c.Path, live, desired)
	}
}
