package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/settle/settle"
	"github.com/settle/settle/health"
	"github.com/settle/settle/internal/testing/transcript"
)

// TestStories plays testdata/*.txt. Most commands change the world. "step" decides,
// acts and prints; "step crash" does not act; "step stale" is shown the saved fleet,
// and "step without a" a fleet that lacks a.
func TestStories(t *testing.T) {
	transcript.Run(t, "testdata/*.txt", func(t *testing.T) transcript.Interpreter {
		s := &story{t: t}
		return s.play
	})
}

type story struct {
	t *testing.T
	*world
	saved  Snapshot
	backup State
}

func (s *story) play(words []string) string {
	command, args := words[0], words[1:]
	switch text := strings.Join(args, " "); command {
	case "fleet":
		s.world = newWorld(s.t, "", args...)
	case "policy":
		s.edit(strings.ReplaceAll(text, "CANARY", "name: canary, selector: {matchLabels: {ring: canary}}"))
	case "want":
		s.snapshot.Revision = text
	case "join":
		s.join(args...)
	case "leave":
		s.leave(text)
	case "fresh":
		s.snapshot.Fresh = !s.snapshot.Fresh
	case "empty":
		*s.target(text) = Target{Name: text, Labels: s.target(text).Labels}
	case "uid":
		s.target(args[0]).UID = types.UID(args[1])
	case "pause":
		s.target(text).Paused = !s.target(text).Paused
	case "unreachable":
		s.target(text).Unreachable = !s.target(text).Unreachable
	case "Healthy", "Degraded", "Progressing", "Unknown":
		s.report(health.Status(command), args...)
	case "save":
		s.saved, s.backup = s.copy(), s.state
	case "restore":
		s.state = s.backup
	case "after":
		d, err := time.ParseDuration(text)
		same(s.t, nil, err)
		s.now = s.now.Add(d)
	case "at":
		at, err := time.Parse(time.RFC3339, text)
		same(s.t, nil, err)
		s.now = at
	case "label":
		for _, name := range args[1:] {
			key, value, _ := strings.Cut(args[0], "=")
			s.target(name).Labels = labels.Merge(s.target(name).Labels, labels.Set{key: value})
		}
	case "runs":
		s.target(args[0]).Revision, s.target(args[0]).Attempt = args[1], 7
		s.report(health.Healthy, args[0])
	case "fallback":
		s.snapshot.Fallback = text
	case "permit":
		s.snapshot.Permission = map[string]settle.Permission{"observe": settle.PermitObserve, "apply": settle.PermitApply}[text]
	case "because":
		s.target(args[0]).Report.Message = strings.Join(args[1:], " ")
	case "events":
		var lines []string
		for _, event := range s.last.Events {
			lines = append(lines, string(event.Type)+": "+event.String())
		}
		return strings.Join(lines, "\n")
	case "status":
		stages, _ := json.Marshal(s.last.Stages)
		return fmt.Sprintf("%s; total %d; %s", s.last.Summary, s.last.Total, stages)
	case "history":
		var lines []string
		for _, run := range s.state.History {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(run.EndedAt.UTC().Format(time.TimeOnly), " ", run.Revision, " ", run.Outcome, " ", run.Cause)))
		}
		return strings.Join(lines, "\n")
	case "good":
		return fmt.Sprintf("the last good revision is %q; keep %v; changed: %t", s.state.LastGood.Revision, s.last.Keep, s.last.Changed)
	case "step":
		s.stepAs(args)
		return narrate(s.last)
	default:
		s.t.Fatalf("unknown command %q", command)
	}
	return ""
}

func (s *story) stepAs(how []string) {
	switch {
	case len(how) == 0:
		s.step()
	case how[0] == "crash":
		s.decide(s.snapshot)
	case how[0] == "stale":
		s.saved.Revision = s.snapshot.Revision
		s.decide(s.saved)
	default:
		partial := s.copy()
		partial.Targets = slices.DeleteFunc(partial.Targets, func(t Target) bool { return slices.Contains(how[1:], t.Name) })
		s.act(s.decide(partial))
	}
}

func narrate(d Decision) string {
	var line string
	for _, a := range d.Apply {
		line += fmt.Sprintf("%s=%s/%d ", a.Target, a.Revision, a.Attempt)
	}
	return fmt.Sprintf("%s[%s %s] %s; wake %s", line, d.Progress.Activity, d.Progress.Reason, d.Progress.Message, strings.TrimPrefix(d.Next.String(), "2030-01-01T"))
}
