package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// This architecture has none of the older system calls.
var legacyFileModeCalls, legacyForkCalls, legacyOpenCalls []uint32
