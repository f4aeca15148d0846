//go:build !linux

package sandbox

import "os/exec"

func kernel() support { return support{} }

// Command returns a command that runs a program. This system has no sandbox.
func (*Policy) Command(program string, args ...string) *exec.Cmd {
	return exec.Command(program, args...)
}
