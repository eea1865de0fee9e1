//go:build e2e && unix

package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestChildrenSeeNoneOfTheUsersConfiguration(t *testing.T) {
	for _, name := range []string{"KUBECONFIG", "HOME", "KUBERNETES_SERVICE_HOST"} {
		t.Setenv(name, "belongs-to-the-user")
	}
	p := Run(t, "env")
	must(t, "run env", p.Wait())
	if got := p.Log(); strings.Contains(got, "belongs-to-the-user") || !strings.Contains(got, "KUBECONFIG=/dev/null") {
		t.Errorf("the child's environment:\n%s", got)
	}
}

func TestKillIsSIGKILL(t *testing.T) {
	p := Run(t, "sleep", "600")
	if !p.Running() {
		t.Fatal("not running before Kill")
	}
	p.Kill()
	if err := p.Wait(); p.Running() || err == nil || err.Error() != "signal: killed" {
		t.Errorf("after Kill: running %t, %v", p.Running(), err)
	}
}

func TestAFreeAddressCanBeUsedAtOnceWhileChildrenStart(t *testing.T) {
	// Before a program's first child, Go tries out the kernel with one that takes no lock.
	must(t, "start the first child", exec.Command("true").Run())
	ctx, stop := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	defer starters.Wait()
	defer stop()
	for range 4 {
		starters.Go(func() {
			for ctx.Err() == nil {
				_ = exec.Command("true").Run()
			}
		})
	}
	for range 500 {
		listener, err := net.Listen("tcp", FreeAddress(t))
		must(t, "listen", err)
		must(t, "close", listener.Close())
	}
}

// roleVariable makes the test binary play a test that fails or hangs.
const roleVariable = "TESTBED_ROLE"

// runAs runs the calling test again, in a child with the given role.
func runAs(t *testing.T, role string) *Process {
	t.Helper()
	self, err := os.Executable()
	must(t, "find the test binary", err)
	return Run(t, "env", roleVariable+"="+role, "TMPDIR="+t.TempDir(), "KUBEBUILDER_ASSETS="+os.Getenv("KUBEBUILDER_ASSETS"),
		self, "-test.run=^"+t.Name()+"$")
}

func TestFailedTestShowsLogsAndEndsItsChildren(t *testing.T) {
	if os.Getenv(roleVariable) == "fail" {
		p := Run(t, "sh", "-c", "echo last words of $$; exec sleep 600")
		awaitLog(t, p, "last words")
		t.FailNow()
	}
	t.Parallel()
	test := runAs(t, "fail")
	if err := test.Wait(); err == nil {
		t.Fatal("the failing test passed")
	}
	var pid int
	_, err := fmt.Sscan(awaitLog(t, test, `last words of (\d+)`)[1], &pid)
	must(t, "parse a process id", err)
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("process %d outlived its test: %v", pid, err)
	}
}

func TestKilledTestBinaryLeavesNoServers(t *testing.T) {
	if os.Getenv(roleVariable) == "hang" {
		plane := Start(t, Options{Name: "orphan"})[0].env.ControlPlane
		fmt.Println("serving", plane.Etcd.URL.Host, plane.APIServer.HostPort())
		time.Sleep(patience)
		return
	}
	t.Parallel()
	test := runAs(t, "hang")
	addresses := awaitLog(t, test, `serving (\S+) (\S+)\n`)[1:]
	refuses := func(address string) bool {
		_, err := Metric(address, "any", nil)
		return errors.Is(err, syscall.ECONNREFUSED)
	}
	for _, address := range addresses {
		if refuses(address) {
			t.Fatalf("%s does not serve before the kill", address)
		}
	}
	// The servers have process groups of their own, so this signal does not reach them.
	test.Kill()
	for _, address := range addresses {
		Eventually(t, 20*time.Second, func() error {
			if !refuses(address) {
				return fmt.Errorf("%s still serves", address)
			}
			return nil
		})
	}
}

// awaitLog returns the first match of pattern in a process's log, with its groups.
func awaitLog(t *testing.T, p *Process, pattern string) (match []string) {
	t.Helper()
	re := regexp.MustCompile(pattern)
	Eventually(t, patience, func() error {
		running := p.Running()
		if match = re.FindStringSubmatch(p.Log()); match != nil {
			return nil
		}
		if !running {
			t.Fatalf("the process ended without logging %q", pattern)
		}
		return fmt.Errorf("the log lacks %q", pattern)
	})
	return match
}
