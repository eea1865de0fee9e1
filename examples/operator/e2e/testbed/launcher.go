//go:build unix

package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// launchScript becomes the real program, after leaving a watcher in its process
// group. The watcher reads a named pipe whose only writer is the test binary, so
// the read ends however that binary dies, and the watcher then kills the group.
// It does the same when the group gets SIGTERM, which spares envtest's Stop the
// API server's slow, graceful shutdown.
//
// Opening the pipe for writing first keeps the second open from blocking when
// the test binary is already dead. envtest runs --help outside a process group.
const launchScript = `#!/bin/sh
dir=${0%/*}
if [ "$1" != --help ]; then
	exec 3<>"$dir/lifeline" 4<"$dir/lifeline" 3>&-
	(trap 'kill -s KILL -- -$$' TERM; read -r _ <&4; kill -s KILL -- -$$) >/dev/null 2>&1 &
	exec 4<&-
fi
exec env -i PATH="$PATH" HOME="$dir/home" KUBECONFIG=/dev/null "${0%.sh}" "$@"
`

// How many lines from the end of a log a failed test shows.
const (
	programTail = 200
	serverTail  = 10
)

// A launcher is a script that stands in for a program and ties its life to a
// test's. It is a script because envtest accepts nothing but a path.
type launcher struct {
	path string
	log  *os.File
}

// newLauncher prepares to run program, whose last tail lines of log are shown under label.
func newLauncher(t testing.TB, label, program string, tail int) launcher {
	t.Helper()
	program, err := exec.LookPath(program)
	must(t, "find "+label, err)
	program, err = filepath.Abs(program)
	must(t, "find "+label, err)

	// Not t.TempDir: env would take a path with "=" in it for a variable.
	dir, err := os.MkdirTemp("", "testbed-")
	must(t, "make a folder", err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	link := filepath.Join(dir, filepath.Base(program))
	must(t, "make a folder", os.Mkdir(filepath.Join(dir, "home"), 0o700))
	must(t, "link "+label, os.Symlink(program, link))

	pipe := filepath.Join(dir, "lifeline")
	must(t, "make a named pipe", syscall.Mkfifo(pipe, 0o600))
	lifeline, err := os.OpenFile(pipe, os.O_RDWR, 0)
	must(t, "open a named pipe", err)
	t.Cleanup(func() { _ = lifeline.Close() })

	l := launcher{path: link + ".sh"}
	// A child forked while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(l.path, []byte(launchScript), 0o700)
	syscall.ForkLock.RUnlock()
	must(t, "write a launch script", err)

	l.log, err = os.OpenFile(link+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, "create a log", err)
	t.Cleanup(func() {
		_ = l.log.Close()
		if t.Failed() && tail > 0 {
			lines := strings.Split(strings.TrimSpace(l.Log()), "\n")
			t.Logf("end of the log of %s:\n%s", label, strings.Join(lines[max(0, len(lines)-tail):], "\n"))
		}
	})
	return l
}

// Log returns all that the program has written to standard output and error.
func (l launcher) Log() string {
	data, err := os.ReadFile(l.log.Name())
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// asset returns the first of the named programs that is in KUBEBUILDER_ASSETS or else on PATH.
func asset(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		for _, place := range []string{filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name), name} {
			if path, err := exec.LookPath(place); err == nil {
				return path
			}
		}
	}
	t.Fatalf("%s is neither in KUBEBUILDER_ASSETS nor on PATH: set KUBEBUILDER_ASSETS to what `sh e2e/assets.sh` prints", names[len(names)-1])
	return ""
}
