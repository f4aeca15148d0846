// Package sandbox confines a program that the host starts.
//
// The host runs itself again; that process gives up its rights and then becomes the program.
// On Linux it uses Landlock for files and other processes, and seccomp for the rest.
package sandbox

import "strings"

// Policy is what a program may do beyond reading the system's libraries and programs.
// Each path is a file, or a folder with all that is below it.
type Policy struct {
	Read  []string
	Write []string
	// Run is what may be read and executed.
	Run []string
	// Network allows TCP and UDP, to any address.
	Network bool
	// Subprocesses allows child processes, which are confined alike.
	Subprocesses bool
	// Interpreter allows reading what Node.js or Python needs. Subprocesses implies it.
	Interpreter bool
}

// Status says what a program cannot reach on this machine, and what it can.
type Status struct {
	Closed []string `json:"closed"`
	Open   []string `json:"open"`
}

// String sums up the status in a few words.
func (s Status) String() string {
	switch {
	case len(s.Closed)+len(s.Open) == 0:
		return "-"
	case len(s.Closed) == 0:
		return "none"
	case len(s.Open) == 0:
		return "full"
	default:
		return "open: " + strings.Join(s.Open, ", ")
	}
}

// What a [Status] lists.
const (
	Files        = "files"
	FileModes    = "file-modes"
	Network      = "network"
	UnixSockets  = "unix-sockets"
	Tracing      = "tracing"
	Signals      = "signals"
	Subprocesses = "subprocesses"
)

// support is what a kernel offers.
type support struct {
	// landlock is Landlock's ABI version, or 0.
	landlock int
	seccomp  bool
}

// The Landlock versions that first confine signals and named Unix sockets.
const (
	landlockSignals     = 6
	landlockUnixSockets = 9
)

// Available reports whether this machine has all that the sandbox is built on.
func Available() bool { return kernel().landlock > 0 && kernel().seccomp }

// Status returns what is in force for a program under the policy. A nil policy confines nothing.
func (p *Policy) Status() Status {
	if p == nil {
		return Policy{}.statusOn(support{})
	}
	return p.statusOn(kernel())
}

func (p Policy) statusOn(k support) (status Status) {
	add := func(what string, closed bool) {
		if closed {
			status.Closed = append(status.Closed, what)
		} else {
			status.Open = append(status.Open, what)
		}
	}
	add(Files, k.landlock > 0)
	add(FileModes, k.seccomp)
	add(Network, k.seccomp && !p.Network)
	add(UnixSockets, k.seccomp && !p.Network || k.landlock >= landlockUnixSockets)
	add(Tracing, k.landlock > 0)
	add(Signals, k.seccomp && !p.Subprocesses || k.landlock >= landlockSignals)
	add(Subprocesses, k.seccomp && !p.Subprocesses)
	return status
}
