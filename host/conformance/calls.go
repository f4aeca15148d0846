package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/wire"
	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// trial is one call, with what its tool or attachment kind declared.
type trial struct {
	tool        string
	input       []byte
	permissions []string
	proposes    bool
}

func (e *exam) calls(ctx context.Context, m sdk.Manifest) {
	settings := sampleOf(m.SettingsSchema)
	failure, err := e.call(ctx, trial{tool: m.Name + ".noSuchTool", input: []byte("{}")}, settings)
	if err == nil && failure == nil {
		err = errors.New("it gave a result: answer with the failure not-found")
	}
	e.note("it refuses a tool that it does not have", err)

	try := func(check string, t trial) {
		failure, err := e.call(ctx, t, settings)
		if err == nil && strings.Contains(failure.GetMessage(), "panicked") {
			err = fmt.Errorf("it panicked on %s while the host had no data: return an error instead", t.input)
		}
		e.note(check, err)
	}
	for _, tool := range m.Tools {
		check := "the tool " + tool.Name + " answers within its permissions"
		if tool.Mutability == sdk.Administrative {
			e.note(check, errors.New("it is Administrative, and no host runs such a tool: make it a Proposal tool"))
			continue
		}
		try(check, trial{tool.Name, sampleOf(tool.Schema), slices.Concat(tool.Permissions, tool.OptionalPermissions), tool.Mutability == sdk.Proposal})
	}
	for _, kind := range m.ContextProviders {
		input, _ := jsontree.Encode(sdk.Attachment{Kind: kind.Kind, ReferenceID: sampleText}) // Strings always encode.
		try("the attachment kind "+kind.Kind+" answers within its permissions", trial{input: input, permissions: slices.Concat(kind.Permissions, kind.OptionalPermissions)})
	}
}

// call runs a trial. A failure that the plugin reports is a proper answer; the error is a fault.
func (e *exam) call(ctx context.Context, t trial, settings []byte) (*pluginv1.Failure, error) {
	if e.plugin == nil {
		if err := e.start(ctx); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, e.limits.Timeout)
	defer cancel()
	stream, err := pluginv1.NewPluginServiceClient(e.plugin.Conn).Call(ctx)
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	limits := config.Default().Limits
	out := &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Start{Start: &pluginv1.Start{
		CallId: sampleText, Tool: t.tool, Input: t.input, Actor: sampleText, Settings: settings,
		MaxItems: int64(limits.MaxItems), MaxBytes: int64(limits.MaxResultBytes),
	}}}
	for {
		_ = stream.Send(out) // Recv says why a stream has ended.
		in, err := stream.Recv()
		switch {
		case err != nil:
			return nil, e.explain(ctx, err)
		case in.GetFailure() != nil:
			return in.GetFailure(), nil
		case in.GetResult() != nil:
			return nil, checkResult(in.GetResult())
		}
		if out, err = t.answer(in.GetRequest().GetService()); err != nil {
			return nil, err
		}
	}
}

// explain describes a broken call, and leaves the next trial a fresh process.
func (e *exam) explain(ctx context.Context, err error) error {
	defer e.stop()
	if err = wire.Broken(ctx, err); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %s, a host's default limit", e.limits.Timeout)
	}
	select {
	case <-e.plugin.Done():
		return fmt.Errorf("%w during the call: %s", e.plugin.Err(), e.plugin.LastWords())
	case <-time.After(time.Second):
		return err
	}
}

func checkResult(result *pluginv1.Result) error {
	for i, item := range result.GetItems() {
		if !jsontext.Value(item).IsValid() {
			return fmt.Errorf("item %d of its result is not JSON", i)
		}
	}
	if strings.TrimSpace(result.GetSummary()) == "" {
		return errors.New("its result has no summary, which is what the person watching sees")
	}
	return nil
}

// service is a host service of a tenant that has no data. Without a reply, it finds nothing.
type service struct {
	needs []string
	reply string
}

const emptyPage = `{"items": [], "total": 0}`

var services = map[pluginv1.Service]service{
	pluginv1.Service_SERVICE_CATALOG:     {[]string{sdk.ReadActivities}, `{"items": []}`},
	pluginv1.Service_SERVICE_DEFINITIONS: {[]string{sdk.ReadDefinitions}, emptyPage},
	pluginv1.Service_SERVICE_DEFINITION:  {[]string{sdk.ReadDefinitions}, ""},
	pluginv1.Service_SERVICE_USAGES:      {[]string{sdk.ReadDefinitions}, emptyPage},
	pluginv1.Service_SERVICE_INSTANCES:   {[]string{sdk.ReadInstances}, emptyPage},
	pluginv1.Service_SERVICE_INSTANCE:    {[]string{sdk.ReadInstances}, ""},
	pluginv1.Service_SERVICE_JOURNAL:     {[]string{sdk.ReadInstances}, ""},
	pluginv1.Service_SERVICE_EXECUTIONS:  {[]string{sdk.ReadInstances, sdk.ReadExecutions}, ""},
	pluginv1.Service_SERVICE_INCIDENTS:   {[]string{sdk.ReadInstances}, emptyPage},
	pluginv1.Service_SERVICE_INCIDENT:    {[]string{sdk.ReadInstances}, ""},
	pluginv1.Service_SERVICE_TRENDS:      {[]string{sdk.ReadInstances}, emptyPage},
	pluginv1.Service_SERVICE_RECURRENCE:  {[]string{sdk.ReadInstances}, ""},
	pluginv1.Service_SERVICE_VALIDATE:    {[]string{sdk.WriteDefinitions}, ""},
	pluginv1.Service_SERVICE_PROPOSE:     {[]string{sdk.WriteDefinitions}, ""},
	pluginv1.Service_SERVICE_PROGRESS:    {nil, "{}"},
}

func (t trial) answer(asked pluginv1.Service) (*pluginv1.HostMessage, error) {
	s, known := services[asked]
	if !known {
		return nil, fmt.Errorf("it asked for %s, which this version of Weaver does not offer", asked)
	}
	for _, permission := range s.needs {
		if permission == sdk.WriteDefinitions && !t.proposes {
			return nil, fmt.Errorf("it asked for %s, which only a tool with the mutability Proposal may use", asked)
		}
		if !slices.Contains(t.permissions, permission) {
			return nil, fmt.Errorf("it asked for %s without declaring the permission %s, so a host would refuse", asked, permission)
		}
	}
	if s.reply == "" {
		failure := &pluginv1.Failure{Code: string(sdk.NotFound), Message: "This check has no data."}
		return &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Failure{Failure: failure}}, nil
	}
	return &pluginv1.HostMessage{Message: &pluginv1.HostMessage_Reply{Reply: []byte(s.reply)}}, nil
}

const sampleText = "sample"

// sampleOf makes a value with what a schema requires. Without a schema it returns nil.
func sampleOf(schema jsontext.Value) []byte {
	tree, err := jsontree.Parse(schema)
	if err != nil {
		return nil
	}
	return sample(tree).JSON()
}

func sample(schema *jsontree.Node) *jsontree.Node {
	if choices := schema.Get("enum").List(); len(choices) > 0 {
		return choices[0]
	}
	switch schema.Get("type").Str() {
	case "object":
		object := jsontree.NewObject()
		for _, name := range schema.Get("required").List() {
			object.Set(name.Str(), sample(schema.Get("properties", name.Str())))
		}
		return object
	case "array":
		return jsontree.NewArray(sample(schema.Get("items")))
	case "integer", "number":
		return jsontree.NewInt(max(1, schema.Get("minimum").Int()))
	case "boolean":
		return jsontree.NewBool(false)
	}
	if schema.Get("format").Str() == "date-time" {
		return jsontree.NewString(time.Now().UTC().Format(time.RFC3339))
	}
	return jsontree.NewString(sampleText)
}
