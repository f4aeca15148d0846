//go:build !linux

package launch

import (
	"os"
	"syscall"
)

// LimitsMemory reports whether this system enforces Spec.MaxMemory.
const LimitsMemory = false

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func ownExecutable() (string, error) { return os.Executable() }

func memoryOf(int, bool) int64 { return 0 }
