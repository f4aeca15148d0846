//go:build amd64 || arm64

package sandbox

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter is a piece of a classic BPF program that seccomp runs on each system call.
type filter = []unix.SockFilter

var (
	permit = verdict(unix.SECCOMP_RET_ALLOW)
	refuse = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	// absent makes a C library fall back to an older call, which the filter can judge.
	absent = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	// ignore reports success and does nothing.
	ignore = verdict(unix.SECCOMP_RET_ERRNO)
)

// newestCall is the last system call that this filter was written with in mind.
const newestCall = unix.SYS_MSEAL

var (
	// Landlock does not govern a file's mode, owner, times or attributes.
	fileModeCalls = append([]uint32{
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
	}, legacyFileModeCalls...)
	// These reach other processes or shared parts of the kernel.
	refusedCalls = []uint32{
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
		unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER,
		unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_BPF,
		unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_FANOTIFY_INIT, unix.SYS_TRUNCATE,
	}
)

func hasSeccomp() bool {
	action := uint32(unix.SECCOMP_RET_ERRNO)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action)))
	return errno == 0
}

// restrictCalls filters the system calls of this thread, and so of the program that it executes.
func (p Policy) restrictCalls() error {
	if !kernel().seccomp {
		return nil
	}
	program := slices.Concat(
		load(offsetArch), jump(unix.BPF_JEQ, auditArch, 1, 0), absent,
		load(offsetCall), jump(unix.BPF_JGT, newestCall, 0, 1), absent,
		// The filter cannot see the arguments of these.
		on(absent, unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3, unix.SYS_OPENAT2),
		on(refuse, refusedCalls...),
		on(ifArgument(0, all, 0, permit, refuse), unix.SYS_PRLIMIT64),
		// A program cannot untie itself from the host.
		on(ifArgument(0, all, unix.PR_SET_PDEATHSIG, ifArgument(1, all, uint32(unix.SIGKILL), permit, refuse), permit), unix.SYS_PRCTL),
		on(ignore, unix.SYS_SETSID, unix.SYS_SETPGID),
		on(noBlindTruncation(2), unix.SYS_OPENAT), on(noBlindTruncation(1), legacyOpenCalls...),
		p.socketFilter(), p.processFilter(), permit,
	)
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

// noBlindTruncation refuses to empty a file that is opened for reading, as early versions of Landlock allow.
func noBlindTruncation(flags uint32) filter {
	return ifArgument(flags, unix.O_WRONLY|unix.O_RDWR|unix.O_TRUNC, unix.O_TRUNC, refuse, permit)
}

// socketFilter lets every program listen on a Unix stream socket, which the host then dials.
// A datagram socket is refused, since it can send to any path without connecting.
func (p Policy) socketFilter() filter {
	const typeBits = 0xf
	internet, connect := refuse, refuse
	if p.Network {
		internet = ifArgument(0, all, unix.AF_INET, permit, ifArgument(0, all, unix.AF_INET6, permit, refuse))
		connect = permit
	}
	stream := ifArgument(1, typeBits, unix.SOCK_STREAM, permit, refuse)
	return slices.Concat(
		on(ifArgument(0, all, unix.AF_UNIX, stream, internet), unix.SYS_SOCKET, unix.SYS_SOCKETPAIR),
		on(connect, unix.SYS_CONNECT),
	)
}

func (p Policy) processFilter() filter {
	const namespaces = unix.CLONE_NEWUSER
	if p.Subprocesses {
		return slices.Concat(
			// Programs that unpack themselves set modes, and stop if that fails.
			on(ignore, fileModeCalls...),
			on(ifArgument(0, namespaces, 0, permit, refuse), unix.SYS_CLONE),
		)
	}
	self := ifArgument(0, all, uint32(os.Getpid()), permit, refuse)
	return slices.Concat(
		on(refuse, fileModeCalls...),
		on(ifArgument(0, unix.CLONE_THREAD, unix.CLONE_THREAD, permit, refuse), unix.SYS_CLONE), on(refuse, legacyForkCalls...),
		on(self, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO),
		on(refuse, unix.SYS_PIDFD_SEND_SIGNAL),
		// The owner of a descriptor is sent a signal when it is ready.
		on(ifArgument(1, all, unix.F_SETOWN, refuse, ifArgument(1, all, unix.F_SETOWN_EX, refuse, permit)), unix.SYS_FCNTL),
	)
}

// Offsets in struct seccomp_data. Both architectures put an argument's low half first.
const (
	offsetCall      = 0
	offsetArch      = 4
	offsetArguments = 16
)

const all = ^uint32(0)

// on runs a filter, which must end in a verdict, for each of some calls.
func on(then filter, calls ...uint32) (out filter) {
	for _, call := range calls {
		out = slices.Concat(out, jump(unix.BPF_JEQ, call, 0, len(then)), then)
	}
	return out
}

// ifArgument chooses between two filters by whether the masked low half of an argument has a value.
func ifArgument(index, mask, value uint32, then, otherwise filter) filter {
	masked := filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}}
	return slices.Concat(load(offsetArguments+8*index), masked, jump(unix.BPF_JEQ, value, 0, len(then)), then, otherwise)
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func jump(test uint16, value uint32, skipIfTrue, skipIfFalse int) filter {
	return filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(skipIfTrue), Jf: uint8(skipIfFalse)}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }
