//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The commits of the releases.
const (
	firstRelease = "420343a"
	lastRelease  = "7c707af"
)

const module = "github.com/settle/settle"

// A checkout has the files of a release in dir. This code is in current.
type checkout struct {
	*testing.T
	dir, current string
}

func checkOut(t *testing.T, commit string) checkout {
	current, err := filepath.Abs("../../..")
	must(t, err)
	c := checkout{t, t.TempDir(), current}
	c.run(current, "git", "archive", "--output="+filepath.Join(c.dir, "release.tar"), commit)
	c.run(c.dir, "tar", "-xf", "release.tar")
	return c
}

func (c checkout) run(in string, command ...string) {
	c.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = in
	if output, err := cmd.CombinedOutput(); err != nil {
		c.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func (c checkout) example(path ...string) string {
	return filepath.Join(append([]string{c.dir, "examples", "operator"}, path...)...)
}

// build makes a program of the example, and returns its path.
func (c checkout) build(command, name string) string {
	c.run(c.example(), "go", "build", "-mod=mod", "-ldflags=-s -w", "-o", name, "./cmd/"+command)
	return c.example(name)
}

// useThisLibrary is what a user's go get does.
func (c checkout) useThisLibrary() {
	for _, part := range []string{"", "/adapter", "/settletest"} {
		c.run(c.example(), "go", "mod", "edit", "-replace="+module+part+"="+c.current+part)
	}
}

// TestWhatFollowsTheReleasedManualStillBuilds checks the promise about programs.
func TestWhatFollowsTheReleasedManualStillBuilds(t *testing.T) {
	t.Parallel()
	old := checkOut(t, lastRelease)
	old.useThisLibrary()

	page, err := os.ReadFile(filepath.Join(old.dir, "docs", "tutorial.md"))
	must(t, err)
	generated, err := os.ReadFile(old.example("cmd", "tenant", "zz_generated.deepcopy.go"))
	must(t, err)
	files := map[string]string{"generated.go": string(generated)}
	for _, match := range block.FindAllStringSubmatch(string(page), -1) {
		if file := fileName.FindStringSubmatch(match[1]); file != nil {
			files[file[1]] += match[3]
		}
	}
	must(t, os.Mkdir(old.example("cmd", "tutorial"), 0o700))
	for name, content := range files {
		must(t, os.WriteFile(old.example("cmd", "tutorial", name), []byte(content), 0o600))
	}
	old.run(old.example(), "go", "vet", "-mod=mod", "./cmd/...", "./controller/...")

	// One example prints a message for people, which no longer has a score.
	worded := filepath.Join(old.dir, "assessment", "example_test.go")
	source, err := os.ReadFile(worded)
	must(t, err)
	must(t, os.WriteFile(worded, []byte(strings.Replace(string(source), "worked: score 1; health: Healthy", "worked: Healthy", 1)), 0o600))

	// The released Example functions take the place of ours.
	overlay := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(old.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "example_test.go") {
			overlay[filepath.Join(old.current, name)] = filepath.Join(old.dir, name)
		}
		return err
	}))
	if len(overlay) == 0 || len(files) < 5 {
		t.Fatalf("found %d files of examples, and %d of the tutorial", len(overlay), len(files))
	}
	data, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	must(t, err)
	path := filepath.Join(old.dir, "overlay.json")
	must(t, os.WriteFile(path, data, 0o600))
	old.run(old.current, "go", "test", "-overlay="+path, "-run=^Example", "./...")
	// Those of the adapter are only built, since their stand-in for Prometheus lists no rules.
	old.run(filepath.Join(old.current, "adapter"), "go", "vet", "-overlay="+path, ".")
}
