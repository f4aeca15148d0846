package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// stepName is the program name under which the host's executable is the confining step.
const stepName = "weaver-sandbox"

// The step runs in init, which is on the main thread and before most of the host's own start-up.
func init() {
	if len(os.Args) > 2 && os.Args[0] == stepName {
		fmt.Fprintln(os.Stderr, become(os.Args[1], os.Args[2:]))
		os.Exit(126)
	}
}

var kernel = sync.OnceValue(func() support {
	version, err := landlocksys.LandlockGetABIVersion()
	if err != nil {
		version = 0
	}
	return support{landlock: version, seccomp: hasSeccomp()}
})

// Command returns a command that runs a program under the policy. A nil policy confines nothing.
func (p *Policy) Command(program string, args ...string) *exec.Cmd {
	if p == nil {
		return exec.Command(program, args...)
	}
	policy, _ := json.Marshal(p) // Strings and booleans always encode.
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{stepName, string(policy), program}, args...)}
}

// become confines this process and replaces it with the program. It returns only on failure.
func become(encoded string, argv []string) error {
	var policy Policy
	if err := json.Unmarshal([]byte(encoded), &policy); err != nil {
		return err
	}
	policy.Run = append(policy.Run, argv[0])
	if err := errors.Join(policy.restrictFiles(), dropPrivileges(), policy.restrictCalls()); err != nil {
		return fmt.Errorf("the sandbox cannot be applied: %w", err)
	}
	return fmt.Errorf("the program cannot be run: %w", unix.Exec(argv[0], argv, os.Environ()))
}

var (
	systemPrograms = []string{"/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"}
	systemFiles    = []string{
		"/dev/urandom", "/dev/random", "/dev/zero", "/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo",
		"/proc/self", "/sys/kernel/mm/transparent_hugepage",
	}
	networkFiles = []string{
		"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs",
		"/etc/pki/ca-trust", "/etc/ca-certificates", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
	}
	// Interpreters are often installed locally, and size themselves by the machine.
	localPrograms = []string{"/usr/local/bin", "/usr/local/lib"}
	machineFiles  = []string{
		"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup",
		"/etc/passwd", "/etc/ssl/openssl.cnf", "/usr/share/nodejs",
	}
)

const (
	readFile   = landlocksys.AccessFSReadFile
	readFolder = readFile | landlocksys.AccessFSReadDir
	writeFile  = readFile | landlocksys.AccessFSWriteFile | landlocksys.AccessFSTruncate
	// A writable folder allows no device files.
	writeFolder = readFolder | writeFile | landlocksys.AccessFSRemoveDir | landlocksys.AccessFSRemoveFile |
		landlocksys.AccessFSMakeDir | landlocksys.AccessFSMakeReg | landlocksys.AccessFSMakeSock |
		landlocksys.AccessFSMakeFifo | landlocksys.AccessFSMakeSym | landlocksys.AccessFSResolveUnix
	execute = landlocksys.AccessFSExecute
)

func (p Policy) restrictFiles() error {
	read, run := slices.Concat(systemFiles, p.Read), slices.Concat(systemPrograms, p.Run)
	if p.Network {
		read = append(read, networkFiles...)
	}
	if p.Subprocesses || p.Interpreter {
		read, run = append(read, machineFiles...), append(run, localPrograms...)
	}
	write := landlock.AccessFSSet(writeFolder)
	if kernel().landlock > 1 {
		// Asked of version 1, this right would make the library give up Landlock altogether.
		write |= landlocksys.AccessFSRefer
	}
	rules := slices.Concat(
		allow(read, readFile, readFolder),
		allow(run, readFile|execute, readFolder|execute),
		allow(append(p.Write, os.DevNull), writeFile, write),
	)
	config := landlock.V9.BestEffort()
	return errors.Join(config.RestrictPaths(rules...), config.RestrictScoped())
}

// allow returns rules for those of the paths that exist.
func allow(paths []string, file, folder landlock.AccessFSSet) (rules []landlock.Rule) {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(folder, path))
		default:
			rules = append(rules, landlock.PathAccess(file, path))
		}
	}
	return rules
}

// dropPrivileges leaves the program no capability, even where the host runs as root.
func dropPrivileges() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		// A core file would hold a tenant's data.
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
	)
}
