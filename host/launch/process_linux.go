package launch

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// LimitsMemory reports whether this system enforces Spec.MaxMemory.
const LimitsMemory = true

// attributes give a process its own session, without the host's terminal, and end it with the host.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// memoryOf measures memory in use. A limit on address space would break programs that
// reserve far more than they touch, as Node and the race detector do.
func memoryOf(leader int, withGroup bool) (total int64) {
	if !withGroup {
		return privateMemory(leader)
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if group, _ := syscall.Getpgid(pid); group == leader {
				total += privateMemory(pid)
			}
		}
	}
	return total
}

func privateMemory(pid int) int64 {
	var size, resident, shared int64
	statm, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared) // A process that has ended holds nothing.
	return (resident - shared) * int64(os.Getpagesize())
}
