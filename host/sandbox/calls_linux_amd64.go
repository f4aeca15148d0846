package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// Older system calls, which newer architectures lack.
var (
	legacyFileModeCalls = []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
	legacyForkCalls     = []uint32{unix.SYS_FORK, unix.SYS_VFORK}
	legacyOpenCalls     = []uint32{unix.SYS_OPEN}
)
