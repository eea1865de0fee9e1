//go:build unix

package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a running child.
type Process struct {
	launcher
	pid  int
	done chan struct{}
	err  error // Set before done is closed.
	kill sync.Once
}

// Run starts a program and returns at once. To give it environment variables,
// run it through "env".
func Run(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	p := newLauncher(t, filepath.Base(program), program, programTail).start(t, args...)
	t.Cleanup(p.Kill)
	return p
}

// runTool runs a program to its end. Its output is returned, and is in the error too.
func runTool(t testing.TB, program string, args ...string) (string, error) {
	t.Helper()
	name := filepath.Base(program)
	p := newLauncher(t, name, program, 0).start(t, args...)
	if err := p.Wait(); err != nil {
		return p.Log(), fmt.Errorf("%s %q: %w: %s", name, args, err, p.Log())
	}
	return p.Log(), nil
}

func (l launcher) start(t testing.TB, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(l.path, args...)
	cmd.Stdout, cmd.Stderr = l.log, l.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, "start "+filepath.Base(l.path), cmd.Start())
	p := &Process{launcher: l, pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	return p
}

// Kill sends SIGKILL to the process and its children, by id, and waits for it to
// end. Further calls do nothing.
func (p *Process) Kill() {
	// The launcher's watcher keeps the group's id in use even after the program has ended.
	p.kill.Do(func() { _ = syscall.Kill(-p.pid, syscall.SIGKILL) })
	<-p.done
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Wait waits for the process to end, and kills it if that takes too long. It
// returns nil only for exit status 0.
func (p *Process) Wait() error {
	defer p.Kill()
	select {
	case <-p.done:
		return p.err
	case <-time.After(patience):
		return fmt.Errorf("still running after %v", patience)
	}
}

var givenAddresses sync.Map

// FreeAddress returns "127.0.0.1:port" for a port that is free and that it has
// not returned before. The port is below the range that systems use for outgoing
// connections, so that none of those takes it while its server is down.
func FreeAddress(t testing.TB) string {
	t.Helper()
	// A child that began now would inherit the trial's socket, and hold the port for a moment after it is closed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var err error
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if _, given := givenAddresses.LoadOrStore(address, true); given {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			must(t, "free a port", listener.Close())
			return address
		}
	}
	t.Fatalf("find a free port: %v", err)
	return ""
}
