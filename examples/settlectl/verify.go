package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/config"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/document"
	"github.com/settle/settle/internal/text"
)

// The names of the scripts in Sveltos's layout and in Argo CD's.
const (
	sveltosScript = "lua_policy.lua"
	argoScript    = "health.lua"
)

// A sample is a file of objects, and what a script must say of each.
type sample struct {
	file, wanted string
	passes       func(health.Result) bool
}

func verifyCommand(flags *flag.FlagSet) action {
	seen := ruleFlags(flags)
	return func(in *input, args []string) (report, error) {
		scripts, err := findScripts(args[0])
		if err != nil {
			return nil, err
		}
		r := &verifyReport{Samples: []sampleResult{}, Untested: []string{}}
		for _, script := range scripts {
			if err := r.verify(in, script, *seen); err != nil {
				return nil, err
			}
		}
		for _, s := range r.Samples {
			r.Untested = slices.DeleteFunc(r.Untested, func(script string) bool { return script == s.Script })
		}
		if len(r.Samples) == 0 {
			return nil, inFile(args[0], errors.New("holds no script with samples; put "+sveltosScript+
				" beside valid_resource.yaml and invalid_resource.yaml, or "+argoScript+" beside health_test.yaml"))
		}
		return r, nil
	}
}

func findScripts(dir string) ([]string, error) {
	var scripts []string
	// The trailing separator follows a link to a folder, and refuses a file.
	err := filepath.WalkDir(filepath.Clean(dir)+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return inFile(filepath.Clean(name), err)
		}
		switch entry.Name() {
		case sveltosScript, argoScript:
			scripts = append(scripts, name)
		case "health_test.yaml":
			scripts = append(scripts, filepath.Join(filepath.Dir(name), argoScript))
		case "valid_resource.yaml", "invalid_resource.yaml":
			scripts = append(scripts, filepath.Join(filepath.Dir(name), sveltosScript))
		}
		return nil
	})
	// A file of samples adds its script to the list too, so that a missing script is an error.
	slices.Sort(scripts)
	return slices.Compact(scripts), err
}

func (r *verifyReport) verify(in *input, scriptFile string, base health.Input) error {
	script, err := in.script(scriptFile)
	if err != nil {
		return err
	}
	samples, err := samplesOf(in, scriptFile)
	if err != nil {
		return err
	}
	if len(samples) == 0 {
		r.Untested = append(r.Untested, scriptFile)
	}
	for _, s := range samples {
		objects, err := decodeFile(in, s.file, config.Objects)
		if err != nil {
			return err
		}
		for _, object := range objects {
			chosenFile, chosen := scriptFor(scriptFile, object.GroupVersionKind().GroupKind()), script
			if chosenFile != scriptFile {
				if chosen, err = in.script(chosenFile); err != nil {
					return err
				}
			}
			base.Object = object
			result := sampleResult{File: s.file, Script: chosenFile, Name: object.GetName(), Result: chosen.Evaluate(context.Background(), base)}
			if s.passes(result.Result) {
				r.Passed++
			} else {
				r.Failed++
				result.Wanted = s.wanted
			}
			r.Samples = append(r.Samples, result)
		}
	}
	return nil
}

// scriptFor returns the script that judges a sample of the given kind. That is
// usually the script beside the sample. But Argo CD names its folders group/Kind,
// with "_" as a wildcard. For a sample in a folder with a wildcard, the script in
// the kind's own folder comes first, and then the first matching folder by name.
func scriptFor(beside string, gk schema.GroupKind) string {
	own := gk.Group + "/" + gk.Kind
	matches := func(folder string) bool {
		ok, _ := path.Match(strings.ReplaceAll(folder, "_", "*"), own)
		return ok
	}
	dir, err := filepath.Abs(filepath.Dir(beside))
	chosen := filepath.Base(filepath.Dir(dir)) + "/" + filepath.Base(dir)
	if err != nil || filepath.Base(beside) != argoScript || !strings.Contains(chosen, "_") || gk.Group == "" || !matches(chosen) {
		return beside
	}
	root := filepath.Join(filepath.Dir(beside), "..", "..")
	// The pattern is well formed, and a folder that cannot be read offers no script.
	scripts, _ := fs.Glob(os.DirFS(root), "*/*/"+argoScript)
	file := beside
	for _, script := range scripts {
		switch folder := path.Dir(script); {
		case folder == own:
			return filepath.Join(root, script)
		case folder < chosen && matches(folder):
			chosen, file = folder, filepath.Join(root, script)
		}
	}
	return file
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// samplesOf returns the samples beside a script.
func samplesOf(in *input, script string) ([]sample, error) {
	dir := filepath.Dir(script)
	if filepath.Base(script) == sveltosScript {
		return slices.DeleteFunc([]sample{
			{filepath.Join(dir, "valid_resource.yaml"), "healthy", isHealthy},
			{filepath.Join(dir, "invalid_resource.yaml"), "not healthy", isUnhealthy},
		}, func(s sample) bool { return !exists(s.file) }), nil
	}
	if name := filepath.Join(dir, "health_test.yaml"); exists(name) {
		return decodeFile(in, name, func(data []byte) ([]sample, error) { return decodeArgoTests(dir, data) })
	}
	return nil, nil
}

func isHealthy(r health.Result) bool { return r.Status == health.Healthy }

// isUnhealthy is false for a script that fails, which has not found the object unhealthy.
func isUnhealthy(r health.Result) bool { return !isHealthy(r) && r.Status != health.Unknown }

func decodeArgoTests(dir string, data []byte) ([]sample, error) {
	documents, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	var samples []sample
	var errs field.ErrorList
	for _, doc := range documents {
		tests, problems := anyCase(doc, "tests").Items()
		errs = append(errs, problems...)
		for _, test := range tests {
			file, expected := anyCase(test, "inputPath"), anyCase(test, "healthStatus")
			status := anyCase(expected, "status")
			want := health.Result{Status: health.Status(status.Text())}
			errs = append(errs, document.Decode(anyCase(expected, "message"), &want.Message)...)
			if file.Text() == "" {
				errs = append(errs, field.Required(file.Path, "name a file with the sample object"))
			}
			if !want.Status.Valid() {
				errs = append(errs, status.Invalid("must be Healthy, Suspended, Progressing, Missing, Degraded or Unknown"))
			}
			samples = append(samples, sample{filepath.Join(dir, file.Text()), describe(want), func(got health.Result) bool { return got == want }})
		}
	}
	if len(samples) == 0 && len(errs) == 0 {
		errs = append(errs, field.Required(field.NewPath("tests"), "list samples, each with an inputPath and a healthStatus"))
	}
	return samples, errs.ToAggregate()
}

func anyCase(n document.Node, key string) document.Node {
	for _, spelling := range n.Keys() {
		if strings.EqualFold(spelling, key) {
			return n.Key(spelling)
		}
	}
	return n.Get(key)
}

func describe(r health.Result) string { return fmt.Sprintf("%s %q", r.Status, r.Message) }

type verifyReport struct {
	Passed  int            `json:"passed"`
	Failed  int            `json:"failed"`
	Samples []sampleResult `json:"samples"`
	// Untested lists the scripts that judged no sample.
	Untested []string `json:"untested"`
}

type sampleResult struct {
	File   string `json:"file"`
	Script string `json:"script"`
	Name   string `json:"name"`
	health.Result
	// Wanted is set if the sample failed.
	Wanted string `json:"wanted,omitempty"`
}

func (r *verifyReport) fine() bool { return r.Failed == 0 }

func (r *verifyReport) print(p *printer) {
	for _, s := range r.Samples {
		if s.Wanted == "" {
			p.row("ok", s.File, s.Name, string(s.Status))
		} else {
			p.row("FAIL", s.File, s.Name, "got "+describe(s.Result)+", want "+s.Wanted+", from "+s.Script)
		}
	}
	for _, script := range r.Untested {
		p.row("skip", script, "", "no samples")
	}
	p.row()
	p.linef("%s: %d passed, %d failed", text.Count(len(r.Samples), "sample"), r.Passed, r.Failed)
}
