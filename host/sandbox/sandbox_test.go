package sandbox

import "testing"

// What the kernel at hand really refuses is tested in the registry, with a plugin that tries.
func TestTheStatusFollowsTheKernel(t *testing.T) {
	provider := Policy{Network: true, Subprocesses: true}
	for _, c := range []struct {
		policy Policy
		kernel support
		want   string
	}{
		{Policy{}, support{1, true}, "full"},
		{Policy{}, support{}, "none"},
		{Policy{}, support{0, true}, "open: files, tracing"},
		{Policy{}, support{5, false}, "open: file-modes, network, unix-sockets, signals, subprocesses"},
		{provider, support{5, true}, "open: network, unix-sockets, signals, subprocesses"},
		{provider, support{6, true}, "open: network, unix-sockets, subprocesses"},
		{provider, support{9, true}, "open: network, subprocesses"},
	} {
		if got := c.policy.statusOn(c.kernel).String(); got != c.want {
			t.Errorf("%+v on %+v: got %q, want %q", c.policy, c.kernel, got, c.want)
		}
	}
}
