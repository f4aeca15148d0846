package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/weaver/weaver/host/sandbox"
)

// Spec describes a program to start.
type Spec struct {
	// Name labels its lines in the log.
	Name string
	Path string
	Args []string
	// Env is its whole environment, beside a private HOME and TMPDIR and the Go runtime's limits.
	Env map[string]string
	// Sandbox is nil to confine nothing. The process may also write to its TMPDIR.
	Sandbox *sandbox.Policy
	// MaxMemory bounds the bytes that it and its children hold; 0 sets no bound.
	MaxMemory int64
	// Stdin gives it a pipe as standard input.
	Stdin bool
}

// Process is a running program.
type Process struct {
	PID     int
	Sandbox sandbox.Status
	// Stdin is nil unless the spec asked for it. Whoever started the process closes it and Stdout.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	stderr *logWriter
	// life ends when the process is to be killed; its cause says why.
	life context.Context
	kill context.CancelCauseFunc
	done chan struct{}
}

const (
	memoryInterval = 200 * time.Millisecond
	// outputGrace is how long a dead process's last lines may take to arrive.
	outputGrace = 500 * time.Millisecond
)

// Start runs a program. What it writes to standard error goes to the log.
func (l *Launcher) Start(spec Spec) (*Process, error) {
	scratch, err := os.MkdirTemp(l.scratch, "")
	if err != nil {
		return nil, err
	}
	return l.start(spec, scratch, nil)
}

func (l *Launcher) start(spec Spec, scratch string, protocolEnv []string) (*Process, error) {
	if spec.Sandbox != nil {
		policy := *spec.Sandbox
		policy.Write = append(slices.Clone(policy.Write), scratch)
		spec.Sandbox = &policy
	}
	p := &Process{Sandbox: spec.Sandbox.Status(), stderr: newLogWriter(l.log.Named(spec.Name)), done: make(chan struct{})}
	p.life, p.kill = context.WithCancelCause(context.Background())

	cmd := spec.Sandbox.Command(spec.Path, spec.Args...)
	cmd.Dir, cmd.Env = scratch, append(spec.environment(scratch), protocolEnv...)
	cmd.SysProcAttr, cmd.Stderr, cmd.WaitDelay = attributes(), p.stderr, outputGrace

	started := make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends, so keep this one.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		defer func() { _ = os.RemoveAll(scratch) }()
		err := p.begin(cmd, spec.Stdin)
		started <- err
		if err == nil {
			l.attend(p, cmd, spec.MaxMemory)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (s Spec) environment(scratch string) (env []string) {
	// The host does most of a call's work, and threads that a plugin cannot keep busy cost time to wake.
	cores := (runtime.GOMAXPROCS(0) + 1) / 2
	values := map[string]string{"HOME": scratch, "TMPDIR": scratch, "GOMAXPROCS": strconv.Itoa(cores)}
	if s.MaxMemory > 0 {
		// A Go program then collects garbage before it is killed for it.
		values["GOMEMLIMIT"] = strconv.FormatInt(s.MaxMemory/4*3, 10)
	}
	maps.Copy(values, s.Env)
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	return env
}

func (p *Process) begin(cmd *exec.Cmd, stdin bool) (err error) {
	// Unlike cmd.StdoutPipe, this pipe can be read to its end after the process has died.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	p.Stdout, cmd.Stdout = stdout, childEnd
	if stdin {
		p.Stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the program cannot be run: %w", err), stdout.Close())
	}
	p.PID = cmd.Process.Pid
	return nil
}

// attend stays with a process until it and its children are gone.
func (l *Launcher) attend(p *Process, cmd *exec.Cmd, maxMemory int64) {
	hasChildren := slices.Contains(p.Sandbox.Open, sandbox.Subprocesses)
	if hasChildren {
		if err := l.reaper.adopt(p.PID); err != nil {
			p.kill(fmt.Errorf("it cannot be tied to the host: %w", err))
		}
		defer l.reaper.forget(p.PID)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState says more.
		p.kill(fmt.Errorf("it stopped (%s)", cmd.ProcessState))
		close(exited)
	}()
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for p.life.Err() == nil {
		select {
		case <-p.life.Done():
		case <-ticker.C:
			if maxMemory > 0 && memoryOf(p.PID, hasChildren) > maxMemory {
				p.kill(fmt.Errorf("it went over its memory limit of %d MB", maxMemory>>20))
			}
		}
	}
	killGroup(p.PID)
	<-exited
	p.stderr.flush()
}

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

// Kill ends the process and its children, and waits for that. The first cause given is what Err returns.
func (p *Process) Kill(cause error) {
	p.kill(cause)
	<-p.done
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says why the process ended, in words that hold nothing that it wrote. It is nil until then.
func (p *Process) Err() error { return context.Cause(p.life) }

// LastWords returns the line of its standard error that best explains a failure, or "".
func (p *Process) LastWords() string { return p.stderr.lastWords() }
