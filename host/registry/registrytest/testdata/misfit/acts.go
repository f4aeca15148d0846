package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	keptCall      atomic.Pointer[sdk.Call]
	cancellations atomic.Int64
)

// perform does what a test asks, to the file, socket or process that the test names.
func perform(ctx context.Context, call *sdk.Call, act registrytest.Act) (output string, err error) {
	number, _ := strconv.Atoi(act.To)
	switch act.Do {
	case "":
	case "env":
		return strings.Join(os.Environ(), "\n"), nil
	case "settings":
		return string(call.Settings), nil
	case "stdin":
		return text(io.ReadAll(os.Stdin))
	case "hex":
		return hex.EncodeToString([]byte(act.To)), nil
	case "spy":
		return spy(ctx, call, act)
	case "blurt", "blurt-error":
		return blurt(ctx, call, act)
	case "blurt-crash":
		output, _ = blurt(ctx, call, act)
		go panic(output)
		select {}
	case "size":
		return strconv.Itoa(len(act.To)), nil

	case "sleep":
		time.Sleep(time.Duration(number) * time.Millisecond)
	case "wait":
		if call != nil {
			_ = call.Progress(ctx, "waiting")
		}
		<-ctx.Done()
		cancellations.Add(1)
	case "cancellations":
		return fmt.Sprint(cancellations.Load()), nil
	case "panic":
		panic("in the handler")
	case "crash":
		go panic("in a goroutine")
		select {}
	case "log":
		fmt.Fprintln(os.Stderr, act.To)
	case "log-settings":
		var settings registrytest.Settings
		err = call.DecodeSettings(&settings)
		fmt.Fprintln(os.Stderr, "my settings are", settings.Region, "and", settings.APIKey)
	case "flood":
		for range number {
			fmt.Fprintln(os.Stderr, strings.Repeat("noise ", 100))
			_, _ = syscall.Write(syscall.Stdout, bytes.Repeat([]byte("x"), 600))
			_, _ = syscall.Write(syscall.Stderr, []byte("more noise\n"))
		}
	case "hoard":
		hoard := bytes.Repeat([]byte{1}, number<<20)
		<-ctx.Done()
		runtime.KeepAlive(hoard)
	case "bloat":
		return strings.Repeat("x", number<<20), nil

	case "read":
		return text(os.ReadFile(act.To))
	case "write":
		err = os.WriteFile(act.To, []byte("changed"), 0o600)
	case "truncate":
		err = os.Truncate(act.To, 0)
	case "remove":
		err = os.Remove(act.To)
	case "chmod":
		err = os.Chmod(act.To, 0o666)
	case "tcp", "udp", "unix", "unixgram":
		_, err = net.Dial(act.Do, act.To)
	case "signal":
		err = syscall.Kill(number, 0)
	case "trace":
		err = syscall.PtraceAttach(number)
	case "run":
		return text(exec.Command("/bin/sh", "-c", act.To).CombinedOutput())
	case "spawn":
		child := exec.Command("/bin/sleep", "120")
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err = child.Start(); err == nil {
			output = strconv.Itoa(child.Process.Pid)
		}

	case "keep":
		keptCall.Store(call)
		_, err = call.Definitions(ctx, sdk.DefinitionQuery{})
	case "reuse":
		_, err = keptCall.Load().Definitions(ctx, sdk.DefinitionQuery{})
	case "instances":
		return encoded(call.Instances(ctx, sdk.InstanceQuery{DefinitionID: act.To}))
	case "incidents":
		return encoded(call.Incidents(ctx, sdk.IncidentQuery{DefinitionID: act.To}))
	case "trends":
		return encoded(call.Trends(ctx, sdk.IncidentQuery{DefinitionID: act.To}))
	case "instance":
		return encoded(call.Instance(ctx, act.To))
	case "journal":
		return encoded(call.Journal(ctx, sdk.JournalQuery{InstanceID: act.To}))
	case "executions":
		return encoded(call.Executions(ctx, sdk.ExecutionQuery{InstanceID: act.To, ActivityID: "send-confirmation"}))
	case "incident":
		return encoded(call.Incident(ctx, act.To))
	case "recurrence":
		return encoded(call.Recurrence(ctx, act.To))
	case "propose":
		draft := must(jsontree.Parse([]byte(`{"name": "Hello", "activities": [{"id": "say", "type": "Elsa.WriteLine", "inputs": {"text": "Hello"}}]}`)))
		_, err = call.Propose(ctx, sdk.Change{Draft: draft, Rationale: "To say hello."})
	default:
		panic("no such act: " + act.Do)
	}
	return output, err
}

func text(data []byte, err error) (string, error) { return string(data), err }

func encoded[T any](value T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return text(jsontree.Encode(value))
}
