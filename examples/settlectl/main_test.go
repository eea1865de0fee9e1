package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/settle/settle/internal/testing/transcript"
)

func settlectl(stdin io.Reader, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(args, stdin, &out, &errs)
	return code, out.String(), errs.String()
}

func TestTranscripts(t *testing.T) {
	t.Chdir("testdata/files")
	transcript.Run(t, "../transcripts/*.txt", func(t *testing.T) transcript.Interpreter {
		return func(args []string) string {
			code, stdout, stderr := settlectl(strings.NewReader("kind: ConfigMap"), args...)
			if (code == exitBadInput) != (stderr != "") || (stderr != "" && stdout != "") {
				t.Errorf("%v: exit %d with standard error %q and standard output %q", args, code, stderr, stdout)
			}
			return fmt.Sprintf("%s%sexit %d", stdout, stderr, code)
		}
	})
}

func TestTheDemoObeysTheScriptAndItsCapOnEverySeed(t *testing.T) {
	profile, err := os.ReadFile(filepath.Join("testdata", "files", "profile.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	type outcome struct {
		Phase                              string
		Updated, MaxInFlight, SkippedTurns int
	}
	for seed := range 5 {
		for file, want := range map[string]outcome{
			string(profile): {"Completed", 5, 3, 1},
			strings.Replace(string(profile), "ready ==", "ready >", 1):       {"Halted", 3, 3, 1},
			strings.Replace(string(profile), "set.spec.", "set.nothing.", 1): {"Halted", 3, 3, 1},
			// A window that is longer than a target's usual deadline, and none.
			"remediationorchestrator: {config: {effectivenessAssessment: {stabilizationWindow: 2h}}}": {"Completed", 5, 2, 1},
			"remediationorchestrator: {config: {effectivenessAssessment: {stabilizationWindow: 0}}}":  {"Completed", 5, 2, 1},
		} {
			_, stdout, stderr := settlectl(strings.NewReader(file), "demo", "-o", "json", "-f", "-", "--seed", fmt.Sprint(seed))
			var got outcome
			if err := json.Unmarshal([]byte(stdout), &got); err != nil || got != want {
				t.Errorf("seed %d: got %+v, want %+v; %s\n%s", seed, got, want, stderr, file)
			}
		}
	}
}

func TestTheDemosClockNeverGoesBackBetweenCloseRevisions(t *testing.T) {
	_, stdout, stderr := settlectl(nil, "demo", "-o", "json", "--then", "v3=1m", "--then", "v4=1m10s")
	var answer struct{ Events []struct{ AtSeconds float64 } }
	if err := json.Unmarshal([]byte(stdout), &answer); err != nil {
		t.Fatal(err, stderr)
	}
	var latest float64
	for _, e := range answer.Events {
		if e.AtSeconds < latest {
			t.Fatalf("an event at %vs follows one at %vs", e.AtSeconds, latest)
		}
		latest = e.AtSeconds
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if code, _, stderr := settlectl(endless{}, "health", "-"); code != exitBadInput || !strings.Contains(stderr, "16 MiB") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func FuzzArgoTests(f *testing.F) {
	f.Add([]byte("tests: [{inputPath: a, HealthStatus: {status: Healthy, message: b}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if samples, err := decodeArgoTests(".", data); err == nil && len(samples) == 0 {
			t.Fatal("a file with no samples would pass")
		}
	})
}
