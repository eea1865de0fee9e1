//go:build e2e && unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/settle/settle/examples/operator/e2e/testbed"
)

var (
	// block matches a block of code, with the prose since the one before.
	block = regexp.MustCompile("(?s)(.*?)```(\\w*)\n(.*?)```")
	// fileName matches the words with which a page says where a block goes.
	fileName = regexp.MustCompile("(?:[Ss]ave this as|to the end of) `([^`]+)`")
	// prompt starts a command in a console block. Its output follows it.
	prompt = regexp.MustCompile(`(?m)^\$ `)
	// variable matches what may differ between runs: an age, the time that go test took, a pod's name,
	// and the words that only some versions of kubectl add to "deleted".
	variable = regexp.MustCompile(`(?m)((  |\t)[0-9][0-9.ms]*[ms]| from \S+ namespace)$|pod \w+(-\w+)+`)
)

// TestTheManualCanBeFollowed does what each page tells its reader to do, in an empty
// folder beside a clone, and expects the output that the page shows.
func TestTheManualCanBeFollowed(t *testing.T) {
	for _, page := range []string{"tutorial.md", "guides/fleet.md", "guides/ship.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile("../../../docs/" + page)
			must(t, err)
			sh := newShell(t)
			for _, match := range block.FindAllStringSubmatch(string(text), -1) {
				prose, language, code := match[1], match[2], match[3]
				switch file := fileName.FindStringSubmatch(prose); {
				case file != nil:
					sh.must(fmt.Sprintf("cat >>%s <<'END_OF_FILE'\n%sEND_OF_FILE", file[1], code))
				case language == "sh":
					for command := range strings.Lines(strings.ReplaceAll(code, "\\\n", "")) {
						sh.must(command)
					}
				case language == "console":
					for _, exchange := range prompt.Split(code, -1)[1:] {
						command, want, _ := strings.Cut(exchange, "\n")
						sh.expect(command, want)
					}
				}
			}
			if sh.compared == 0 {
				t.Error("the page shows no output")
			}
		})
	}
}

// A shell is one bash, which keeps its folder, variables and jobs from command to command.
type shell struct {
	t        *testing.T
	commands io.Writer
	statuses *bufio.Scanner
	output   string
	compared int
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	checkout, err := filepath.Abs("../../..")
	must(t, err)
	must(t, os.Symlink(checkout, filepath.Join(dir, "settle")))

	bash := exec.Command("bash", "--norc", "--noprofile")
	bash.Dir, bash.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	bash.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "KUBECACHEDIR="+t.TempDir(), "GOWORK=off")
	commands, err := bash.StdinPipe()
	must(t, err)
	statuses, err := bash.StdoutPipe()
	must(t, err)
	must(t, bash.Start())
	stop := func() { _ = syscall.Kill(-bash.Process.Pid, syscall.SIGTERM) }
	limit := time.AfterFunc(15*time.Minute, stop)
	t.Cleanup(func() {
		limit.Stop()
		stop()
		_ = bash.Wait()
	})
	return &shell{t: t, commands: commands, statuses: bufio.NewScanner(statuses), output: filepath.Join(dir, "output")}
}

func (s *shell) run(command string) (output string, ok bool) {
	s.t.Helper()
	_ = os.Remove(s.output) // A job that an earlier command started still writes to the old one.
	fmt.Fprintf(s.commands, "{ %s\n} >%q 2>&1 </dev/null; echo $?\n", command, s.output)
	ended := !s.statuses.Scan()
	data, _ := os.ReadFile(s.output)
	if ended {
		s.t.Fatalf("the shell ended during %s\n%s", command, data)
	}
	return string(data), s.statuses.Text() == "0"
}

func (s *shell) must(command string) {
	s.t.Helper()
	if output, ok := s.run(command); !ok {
		s.t.Fatalf("%s\nfailed:\n%s", command, output)
	}
}

// expect repeats a kubectl get until it shows what is wanted, as the pages tell their reader to.
func (s *shell) expect(command, want string) {
	s.t.Helper()
	s.compared++
	timeout := time.Duration(0)
	if strings.HasPrefix(command, "kubectl get ") {
		timeout = 90 * time.Second
	}
	testbed.Eventually(s.t, timeout, func() error {
		got, _ := s.run(command)
		if squeeze(got) == squeeze(want) {
			return nil
		}
		time.Sleep(time.Second)
		return fmt.Errorf("%s\nprinted:\n%s\nbut the page shows:\n%s", command, got, want)
	})
}

// squeeze drops the ways in which an output may differ from the page's.
func squeeze(text string) string {
	return strings.Join(strings.Fields(variable.ReplaceAllString(text, "")), " ")
}
