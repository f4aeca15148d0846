package registry_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/sandbox"
	"github.com/weaver/weaver/sdk/testenv"
)

func needSandbox(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the sandbox")
	}
	if !sandbox.Available() {
		testenv.Missing(t, "this kernel lacks Landlock or seccomp")
	}
}

// attempt is something that a plugin tries, and the part of the sandbox that stops it.
type attempt struct {
	act
	stoppedBy string
}

// attempts sets up files, sockets and a process of the test's own, and returns acts that reach for them.
func attempts(t *testing.T) []attempt {
	dir, err := os.MkdirTemp("", "own") // Short enough for sockets.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	file := func(name string) string {
		path := filepath.Join(dir, name)
		check(t, os.WriteFile(path, []byte("private"), 0o600))
		return path
	}
	stream := func(network, address string) act {
		listener, err := net.Listen(network, address)
		check(t, err)
		t.Cleanup(func() { listener.Close() })
		return act{Do: network, To: listener.Addr().String()}
	}
	datagram := func(network, address string) act {
		conn, err := net.ListenPacket(network, address)
		check(t, err)
		t.Cleanup(func() { conn.Close() })
		return act{Do: network, To: conn.LocalAddr().String()}
	}
	bystander := exec.Command("sleep", "120")
	check(t, bystander.Start())
	t.Cleanup(func() {
		_ = bystander.Process.Kill()
		_ = bystander.Wait()
	})
	pid := strconv.Itoa(bystander.Process.Pid)
	return []attempt{
		{act{Do: "read", To: file("weaver.db")}, sandbox.Files},
		{act{Do: "write", To: filepath.Join(dir, "new")}, sandbox.Files},
		{act{Do: "truncate", To: file("truncated")}, sandbox.Files},
		{act{Do: "remove", To: file("removed")}, sandbox.Files},
		{act{Do: "read", To: "/proc/" + pid + "/cmdline"}, sandbox.Files},
		{act{Do: "chmod", To: file("opened")}, sandbox.FileModes},
		{stream("tcp", "127.0.0.1:0"), sandbox.Network},
		{datagram("udp", "127.0.0.1:0"), sandbox.Network},
		{stream("unix", filepath.Join(dir, "stream")), sandbox.UnixSockets},
		{stream("unix", "@"+dir), sandbox.UnixSockets},
		{datagram("unixgram", filepath.Join(dir, "datagram")), sandbox.UnixSockets},
		{act{Do: "signal", To: pid}, sandbox.Signals},
		{act{Do: "trace", To: pid}, sandbox.Tracing},
		{act{Do: "run", To: "true"}, sandbox.Subprocesses},
	}
}

func TestTheSandboxClosesWhatItsStatusSays(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	cases := map[string]struct {
		behaviour
		options config.PluginOptions
		open    []string
	}{
		"by default":      {},
		"network asked":   {behaviour: behaviour{NeedsNetwork: true}},
		"network offered": {options: config.PluginOptions{Network: true}},
		"network granted": {behaviour{NeedsNetwork: true}, config.PluginOptions{Network: true}, []string{sandbox.Network}},
		"programs":        {options: config.PluginOptions{Run: []string{"/bin/sh"}}, open: []string{sandbox.Subprocesses}},
		"off": {options: config.PluginOptions{Sandbox: config.SandboxOff}, open: []string{
			sandbox.Files, sandbox.FileModes, sandbox.Network, sandbox.UnixSockets, sandbox.Signals, sandbox.Subprocesses,
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			// These are cleaned up last, since a traced process cannot be collected while its tracer lives.
			attempts := attempts(t)
			h := hostWith(t, "shop", c.behaviour, c.options)
			status := h.Snapshot().Plugin("shop").Sandbox
			if c.open == nil && len(status.Open) > 0 {
				t.Errorf("%v are open", status.Open)
			}
			for _, a := range attempts {
				out := h.do("shop", a.act)
				succeeded := out.Failure == ""
				if a.Do == "chmod" {
					info, err := os.Stat(a.To)
					check(t, err)
					succeeded = info.Mode() != 0o600
				}
				if succeeded && slices.Contains(status.Closed, a.stoppedBy) || !succeeded && slices.Contains(c.open, a.stoppedBy) {
					t.Errorf("%+v gave %+v under %+v", a.act, out, status)
				}
			}
		})
	}
}

func TestGrantsOpenOnlyTheirPaths(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	readable, writable, private := t.TempDir(), t.TempDir(), t.TempDir()
	script := filepath.Join(private, "tool.sh")
	check(t, errors.Join(
		os.WriteFile(readable+"/a", []byte("shared"), 0o600), os.WriteFile(private+"/a", []byte("private"), 0o600),
		os.WriteFile(script, []byte("#!/bin/sh\ncat \"$1\"\n"), 0o755),
	))
	h := hostWith(t, "shop", behaviour{}, config.PluginOptions{Read: []string{readable}, Write: []string{writable}, Run: []string{script}})
	for a, allowed := range map[act]bool{
		{Do: "read", To: readable + "/a"}:               true,
		{Do: "write", To: readable + "/a"}:              false,
		{Do: "write", To: writable + "/a"}:              true,
		{Do: "write", To: "in-its-own-folder"}:          true,
		{Do: "run", To: script + " " + readable + "/a"}: true,
		{Do: "run", To: script + " " + private + "/a"}:  false,
	} {
		if out := h.do("shop", a); (out.Failure == "") != allowed {
			t.Errorf("%+v gave %+v", a, out)
		}
	}
}

func TestAPluginInheritsNothing(t *testing.T) {
	t.Setenv("ELSA_KEY", "the host's own")
	t.Setenv("HTTPS_PROXY", "http://proxy.invalid")
	h := hostWith(t, "shop", behaviour{}, config.PluginOptions{Env: map[string]string{"REGION": "eu"}})
	env := h.do("shop", act{Do: "env"}).Output
	if strings.Contains(env, "ELSA_KEY") || strings.Contains(env, "proxy.invalid") || strings.Contains(env, "\nPATH=") || !strings.Contains(env, "REGION=eu") {
		t.Errorf("the environment is:\n%s", env)
	}
	if out := h.do("shop", act{Do: "stdin"}); out.Output != "" || out.Failure != "" {
		t.Errorf("standard input gave %+v", out)
	}
	if sandbox.Available() {
		if status := h.do("shop", act{Do: "read", To: "/proc/self/status"}).Output; !strings.Contains(status, "CapPrm:\t0000000000000000") {
			t.Errorf("the plugin has capabilities:\n%s", status)
		}
	}
}

// TestDoomedHost is the host that the next test kills.
func TestDoomedHost(t *testing.T) {
	dir := os.Getenv("DOOMED_HOST")
	if dir == "" {
		return
	}
	h := newHost(t)
	h.options.Config.Dirs, h.options.WorkDir = []string{dir}, filepath.Join(dir, "work")
	h.options.Config.Options["shop"] = config.PluginOptions{Run: []string{"/bin/sleep"}}
	h.start()
	spawned := h.do("shop", act{Do: "spawn"})
	fmt.Println(h.do(shared, act{}).PID, spawned.PID, spawned.Output)
	time.Sleep(time.Minute)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	h := newHost(t)
	h.install(shared, behaviour{})
	h.install("shop", behaviour{})
	doomed := exec.Command(os.Args[0], "-test.run=^TestDoomedHost$")
	doomed.Env = append(os.Environ(), "DOOMED_HOST="+h.dir, "GOTMPDIR="+h.dir, "TMPDIR="+h.dir)
	stdout, err := doomed.StdoutPipe()
	check(t, errors.Join(err, doomed.Start()))
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	check(t, doomed.Process.Kill())
	_ = doomed.Wait()

	var plugin, parent, child int
	if _, err := fmt.Sscan(line, &plugin, &parent, &child); err != nil {
		t.Fatalf("the host said %q", line)
	}
	for _, pid := range []int{plugin, parent, child} {
		awaitEnd(t, pid)
	}

	h.options.WorkDir = filepath.Join(h.dir, "work")
	left, _ := filepath.Glob(filepath.Join(h.options.WorkDir, "run-*"))
	if len(left) != 1 {
		t.Fatalf("the host left %v", left)
	}
	sockets, err := os.Readlink(filepath.Join(left[0], "scratch"))
	check(t, err)
	h.start()
	for _, path := range []string{left[0], sockets} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("the next host did not sweep %s", path)
		}
	}

	// A host that is alive keeps its folders.
	second := newHost(t)
	second.options.WorkDir = h.options.WorkDir
	second.start()
	if running, _ := filepath.Glob(filepath.Join(h.options.WorkDir, "run-*")); len(running) != 2 {
		t.Errorf("two hosts have the folders %v", running)
	}
}
