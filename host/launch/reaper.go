package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// reaperName is the program name under which the host's executable is the reaper.
const reaperName = "weaver-reaper"

func init() {
	if os.Args[0] == reaperName {
		reap(os.Stdin)
		os.Exit(0)
	}
}

// reap reads process groups to adopt, negated to forget one. When its input ends, so has the host.
func reap(in io.Reader) {
	groups := map[int]bool{}
	for {
		var group int
		if _, err := fmt.Fscan(in, &group); err != nil {
			break
		}
		if group > 1 {
			groups[group] = true
		} else {
			delete(groups, -group)
		}
	}
	for group := range groups {
		killGroup(group)
	}
}

// reaper is a small process that ends plugins' children after the host is killed, since Linux
// ends only the plugins themselves and other systems end nothing. It runs only once it is needed.
type reaper struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
}

func (r *reaper) adopt(group int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		if _, err := fmt.Fprintln(r.in, group); err == nil {
			return nil
		}
		r.stop()
	}
	self, err := ownExecutable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{reaperName}, Env: []string{"GORACE=atexit_sleep_ms=0"}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if r.in, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd = cmd
	_, err = fmt.Fprintln(r.in, group)
	return err
}

func (r *reaper) forget(group int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		fmt.Fprintln(r.in, -group)
	}
}

func (r *reaper) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		r.stop()
	}
}

func (r *reaper) stop() {
	_ = r.in.Close()
	_ = r.cmd.Wait()
	r.cmd = nil
}
