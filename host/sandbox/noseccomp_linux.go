//go:build !amd64 && !arm64

package sandbox

func hasSeccomp() bool { return false }

func (Policy) restrictCalls() error { return nil }
