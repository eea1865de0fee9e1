package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/settle/settle/config"
	"github.com/settle/settle/health"
	"github.com/settle/settle/health/cel"
	"github.com/settle/settle/health/lua"
	"github.com/settle/settle/internal/text"
)

// A judge is one of the ways in which the health command can judge objects.
type judge struct {
	// Unless there is a suite, the rule judges every object. Nil means the built-in rules.
	suite *health.Suite
	rule  health.Rule
	// kindless says that it can judge an object that has no kind.
	kindless bool
}

func healthCommand(flags *flag.FlagSet) action {
	luaFile := flags.String("lua", "", "`file` with a Lua script, in Sveltos's or Argo CD's dialect")
	celFile := flags.String("cel", "", "`file` with Flux's current, inProgress and failed")
	settingsFiles := filesFlag(flags, "a Sveltos profile's validateHealths, or the scripts of argocd-cm")
	seen := ruleFlags(flags)
	return func(in *input, files []string) (_ report, err error) {
		var j judge
		switch withLua, withCEL, withFiles := given(flags, "lua"), given(flags, "cel"), given(flags, "f"); {
		case withLua && withCEL, withFiles && (withLua || withCEL):
			err = errors.New("give only one of --lua, --cel and -f")
		case withLua:
			j.kindless = true
			j.rule, err = in.script(*luaFile)
		case withCEL:
			j, err = decodeFile(in, *celFile, celJudge)
		case withFiles:
			j, err = settingsJudge(in, *settingsFiles)
		}
		if err != nil {
			return nil, err
		}

		snapshot := health.Snapshot{Now: seen.Now, Metrics: seen.Metrics}
		for _, file := range files {
			objects, err := decodeFile(in, file, config.Objects)
			if err != nil {
				return nil, err
			}
			for i, object := range objects {
				if object.GetKind() == "" && !j.kindless {
					return nil, inFile(file, fmt.Errorf("object %d has no kind; give it an apiVersion and a kind", i+1))
				}
				snapshot.Objects = append(snapshot.Objects, object)
			}
		}
		r := j.evaluate(snapshot)
		return healthReport{
			Status:  r.Status,
			Message: r.Message,
			Objects: append([]health.ObjectResult{}, r.Objects...),
			Skipped: len(snapshot.Objects) - len(r.Objects),
		}, nil
	}
}

func (j judge) evaluate(snapshot health.Snapshot) health.Report {
	if j.suite != nil {
		return j.suite.Evaluate(context.Background(), snapshot)
	}
	return health.Evaluate(context.Background(), j.rule, snapshot)
}

// celJudge runs a lone entry that names no kind on everything. Otherwise, as in
// Flux, each entry serves its kind and the built-in rules serve the rest.
func celJudge(data []byte) (judge, error) {
	entries, err := config.Expressions(data)
	if err != nil {
		return judge{}, err
	}
	var registry health.Registry
	for _, entry := range entries {
		rule, err := cel.Compile(entry)
		if err != nil {
			return judge{}, err
		}
		if len(entries) == 1 && entry.APIVersion == "" && entry.Kind == "" {
			return judge{rule: rule, kindless: true}, nil
		}
		if err := registry.Register(entry.GroupKind(), rule); err != nil {
			return judge{}, err
		}
	}
	return judge{rule: &registry}, nil
}

func settingsJudge(in *input, files []string) (judge, error) {
	s, err := in.settings(files, config.Sveltos, config.ArgoCD)
	if err != nil {
		return judge{}, err
	}
	profile, argo := s.files[config.Sveltos], s.files[config.ArgoCD]
	switch {
	case profile != "" && argo != "" && profile != argo:
		return judge{}, errors.New("give -f either a Sveltos profile or argocd-cm, as they judge in different ways")
	case len(s.Profile.Checks) > 0:
		suite, err := s.compileChecks()
		return judge{suite: suite}, err
	case argo == "":
		return judge{}, inFile(profile, fmt.Errorf("%s has no checks; leave out -f to use the built-in rules", s.checksPath()))
	case len(s.HealthScripts) == 0:
		return judge{}, inFile(argo, errors.New("has no health scripts under resource.customizations; leave out -f to use the built-in rules"))
	}
	rule, err := s.HealthScripts.Compile(health.Using(lua.Compile))
	if err != nil {
		return judge{}, inFile(strings.Join(files, ", "), err)
	}
	return judge{rule: rule}, nil
}

func (s settings) checksPath() *field.Path {
	if len(s.Profile.Stages) > 0 {
		return field.NewPath("spec", "profileSpec", "validateHealths")
	}
	return field.NewPath("spec", "validateHealths")
}

// compileChecks is for a command that runs the checks, so it refuses a jobCheck.
func (s settings) compileChecks() (*health.Suite, error) {
	compilers := health.Compilers{Lua: health.Using(lua.Compile), CEL: health.Using(cel.CompileRule)}
	suite, errs := compilers.Compile(s.Profile.Checks, s.checksPath())
	if len(errs) > 0 {
		return nil, inFile(s.files[config.Sveltos], errs.ToAggregate())
	}
	return suite, nil
}

type healthReport struct {
	Status  health.Status         `json:"status"`
	Message string                `json:"message"`
	Objects []health.ObjectResult `json:"objects"`
	// Skipped counts the objects that no check of a profile selects.
	Skipped int `json:"skipped"`
}

func (r healthReport) fine() bool { return r.Status == health.Healthy }

func (r healthReport) print(p *printer) {
	if len(r.Objects) > 0 {
		p.row("KIND", "NAME", "STATUS", "MESSAGE")
		for _, o := range r.Objects {
			p.row(o.Kind, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"), string(o.Status), o.Message)
		}
		p.row()
	}
	if r.Skipped > 0 {
		p.linef("Skipped %s that no check selects.", text.Count(r.Skipped, "object"))
	}
	p.row(strings.TrimSuffix(string(r.Status)+": "+r.Message, ": "))
}
