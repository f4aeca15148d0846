// Misfit is a plugin that misbehaves as its trailer and its arguments say.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func main() {
	b := readTrailer()
	b.Name = cmp.Or(b.Name, strings.TrimPrefix(filepath.Base(os.Args[0]), "weaver-plugin-"))
	start(b.Start)
	if b.Start == "restless" {
		b.Version = time.Now().String()
	}
	if b.Provider {
		sdk.Serve(&sdk.Plugin{Name: b.Name, Version: b.Version, Provider: provider{}})
		return
	}
	if b.Tools == nil {
		b.Tools = []sdk.ToolSpec{{Name: b.Name + ".do"}}
	}
	plugin := &sdk.Plugin{Name: b.Name, Version: b.Version, NeedsNetwork: b.NeedsNetwork, Settings: sdk.MustSchema[registrytest.Settings]()}
	for _, spec := range b.Tools {
		spec.Description, spec.Schema = cmp.Or(spec.Description, "Misbehaves."), nil
		plugin.Tools = append(plugin.Tools, sdk.NewTool(spec, func(ctx context.Context, call *sdk.Call, act registrytest.Act) (sdk.Result[registrytest.Outcome], error) {
			act.Do = cmp.Or(act.Do, b.Habit)
			output, err := perform(ctx, call, act)
			if act.Do == "blurt-error" {
				return sdk.Result[registrytest.Outcome]{}, sdk.Errorf(sdk.InvalidArgument, "%s", output)
			}
			outcome := registrytest.Outcome{PID: os.Getpid(), Version: b.Version, Output: output}
			if err != nil {
				outcome.Failure = err.Error()
			}
			return sdk.Items("Done.", outcome), nil
		}))
	}
	sdk.Serve(plugin)
}

func readTrailer() (b registrytest.Behaviour) {
	self := must(os.Open(os.Args[0]))
	defer self.Close()
	trailer := make([]byte, registrytest.TrailerBytes)
	must(self.ReadAt(trailer, must(self.Stat()).Size()-registrytest.TrailerBytes))
	return must(b, jsontree.Decode(trailer, &b))
}

func start(how string) {
	switch how {
	case "chatter":
		fmt.Println("Starting up!")
	case "freeze":
		time.Sleep(time.Hour)
	case "exit":
		fmt.Fprintln(os.Stderr, "the licence has expired")
		os.Exit(3)
	case "protocol":
		fmt.Println("1|2|unix|socket|grpc|")
		time.Sleep(time.Hour)
	case "tcp":
		// Port 0 is nobody's.
		fmt.Println("1|1|tcp|127.0.0.1:0|grpc|")
		time.Sleep(time.Hour)
	case "plaintext":
		os.Unsetenv("PLUGIN_CLIENT_CERT")
		fallthrough
	case "own-key":
		os.Unsetenv("WEAVER_PLUGIN_IDENTITY")
	}
}

// provider acts on its prompt, and answers with the failure, if any.
type provider struct{}

func (provider) Check(context.Context, sdk.Model) error { return nil }

func (provider) Run(ctx context.Context, turn *sdk.Turn, relay sdk.Relay) (jsontext.Value, error) {
	if err := relay.Text("started"); err != nil {
		return nil, err
	}
	do, to, _ := strings.Cut(turn.Prompt.Text, " ")
	if _, err := perform(ctx, nil, registrytest.Act{Do: do, To: os.ExpandEnv(to)}); err != nil {
		return nil, sdk.Errorf(sdk.ProviderUnavailable, "%v", err)
	}
	return nil, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
