package launch

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// pluginRunner shows go-plugin a process that the launcher has started.
type pluginRunner struct {
	process   *Process
	scratch   string
	firstLine atomic.Value
}

func (*pluginRunner) Start(context.Context) error     { return nil }
func (*pluginRunner) Diagnose(context.Context) string { return "" }
func (*pluginRunner) Name() string                    { return "plugin" }
func (r *pluginRunner) ID() string                    { return strconv.Itoa(r.process.PID) }

// Stderr is empty, since the launcher logs it.
func (*pluginRunner) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

// Stdout gives go-plugin the first line, which should be the handshake, and logs the rest.
func (r *pluginRunner) Stdout() io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		defer r.process.Stdout.Close()
		stdout := bufio.NewReader(r.process.Stdout)
		line, err := stdout.ReadSlice('\n')
		r.firstLine.Store(string(line))
		if errors.Is(err, io.EOF) {
			// Let the process report its own end before go-plugin kills it.
			select {
			case <-r.process.Done():
			case <-time.After(outputGrace):
			}
		}
		_, _ = writer.Write(line)
		_ = writer.Close()
		_, _ = io.Copy(newLogWriter(r.process.stderr.log), stdout)
	}()
	return reader
}

func (r *pluginRunner) greeting() string {
	line, _ := r.firstLine.Load().(string)
	if line != "" && strings.TrimSpace(line) == "" {
		return line
	}
	return printable(strings.TrimSpace(line), maxLastWords)
}

func (r *pluginRunner) Wait(context.Context) error {
	<-r.process.Done()
	return nil
}

func (r *pluginRunner) Kill(context.Context) error {
	r.process.Kill(errStopped)
	return nil
}

// PluginToHost keeps a plugin from sending the host to any address but its own socket.
func (r *pluginRunner) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || filepath.Dir(address) != r.scratch {
		return "", "", errors.New("it must listen on a Unix socket in PLUGIN_UNIX_SOCKET_DIR")
	}
	return network, address, nil
}

func (*pluginRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
