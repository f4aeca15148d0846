package e2e

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of the host's files fails its writes as a full disk does, and needs no privilege.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	h, admin, model := chatHost(t, enableProposals)
	survives(h, model, "stock-sync", func() func() {
		var usual unix.Rlimit
		must(t, unix.Prlimit(h.Process.Pid, unix.RLIMIT_FSIZE, nil, &usual))
		must(t, unix.Prlimit(h.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
		return func() {
			admin.Get("/ai/proposals").Item() // Reading goes on.
			must(t, unix.Prlimit(h.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil))
		}
	})
}
