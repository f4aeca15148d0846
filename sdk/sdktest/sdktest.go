// Package sdktest runs a plugin's tools in a Go test, without a host.
//
// Like a host, it checks the manifest, the arguments and the settings, offers a tool only the
// services that it declared, and ends them with the call. It does not redact or cut results.
package sdktest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// Harness holds a plugin and all that a host would give it. Set its fields before a call.
type Harness struct {
	// Data is what the host services answer from.
	Data *Data
	// Host starts as Data. To replace one service, set it to a struct that embeds it.
	Host sdk.Host
	// Permissions are those of the caller; nil stands for all.
	Permissions []string
	// Settings are the tenant's: a struct, a map, or a string of JSON.
	Settings any
	Actor    string
	Limits   sdk.Limits

	t        testing.TB
	plugin   *sdk.Plugin
	manifest sdk.Manifest

	mu        sync.Mutex
	revisions map[*workflow.Catalog]string
}

// New returns a harness with no data. It fails the test if a host would refuse the plugin.
func New(t testing.TB, plugin *sdk.Plugin) *Harness {
	t.Helper()
	manifest, err := plugin.Manifest()
	if err != nil {
		t.Fatalf("a host would refuse the plugin:\n%v", err)
	}
	data := &Data{t: t}
	return &Harness{
		Data: data, Host: data, Actor: "tester", Limits: sdk.Limits{MaxItems: 25, MaxBytes: 64 << 10},
		t: t, plugin: plugin, manifest: manifest, revisions: map[*workflow.Catalog]string{},
	}
}

// Call runs a tool and reads its items as Item. The arguments are a struct, a map, a string of JSON, or nil.
func Call[Item any](ctx context.Context, h *Harness, tool string, arguments any) (sdk.Result[Item], error) {
	i := slices.IndexFunc(h.manifest.Tools, func(spec sdk.ToolSpec) bool { return spec.Name == tool })
	if i < 0 {
		return sdk.Result[Item]{}, sdk.Errorf(sdk.NotFound, "The %s plugin has no tool %q.", h.plugin.Name, tool)
	}
	spec := h.manifest.Tools[i]
	if spec.Mutability == sdk.Administrative {
		return sdk.Result[Item]{}, sdk.Errorf(sdk.Forbidden, "An Administrative tool never runs.")
	}
	input, err := checked("arguments", arguments, spec.Schema)
	if err != nil {
		return sdk.Result[Item]{}, err
	}
	rights := rights{spec.Permissions, spec.OptionalPermissions, spec.Mutability == sdk.Proposal}
	return decode[Item](h.handle(ctx, sdk.Request{Tool: tool, Arguments: input}, rights))
}

// MustCall is like [Call], and fails the test if the tool fails.
func MustCall[Item any](h *Harness, tool string, arguments any) sdk.Result[Item] {
	h.t.Helper()
	result, err := Call[Item](h.t.Context(), h, tool, arguments)
	if err != nil {
		h.t.Fatalf("%s failed: %v", tool, err)
	}
	return result
}

// Resolve runs the context provider of an attachment's kind.
func Resolve[Item any](ctx context.Context, h *Harness, attachment sdk.Attachment) (sdk.Result[Item], error) {
	var declared rights
	for _, spec := range h.manifest.ContextProviders {
		if spec.Kind == attachment.Kind {
			declared = rights{required: spec.Permissions, optional: spec.OptionalPermissions}
		}
	}
	return decode[Item](h.handle(ctx, sdk.Request{Attachment: &attachment}, declared))
}

// rights are what a tool or a context provider declared.
type rights struct {
	required, optional []string
	proposes           bool
}

func (h *Harness) handle(ctx context.Context, request sdk.Request, declared rights) (_ *sdk.RawResult, err error) {
	lacks := func(permission string) bool {
		return h.Permissions != nil && !slices.Contains(h.Permissions, permission)
	}
	if i := slices.IndexFunc(declared.required, lacks); i >= 0 {
		return nil, sdk.Errorf(sdk.Forbidden, "The caller lacks the permission %s.", declared.required[i])
	}
	host := &guard{host: h.Host, limits: h.Limits, proposes: declared.proposes}
	host.permissions = slices.DeleteFunc(slices.Concat(declared.required, declared.optional), lacks)
	defer host.ended.Store(true)

	request.ID, request.Actor, request.Limits = "test", h.Actor, h.Limits
	if h.Settings != nil {
		if request.Settings, err = checked("settings", h.Settings, h.manifest.SettingsSchema); err != nil {
			return nil, err
		}
	}
	if slices.Contains(host.permissions, sdk.ReadActivities) {
		request.CatalogRevision = h.catalogRevision(ctx)
	}
	return h.plugin.Handle(ctx, request, host)
}

// catalogRevision follows the catalog's content, since a plugin's caches outlive a test.
func (h *Harness) catalogRevision(ctx context.Context) string {
	catalog, err := h.Host.Catalog(ctx)
	if err != nil {
		return ""
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.revisions[catalog] == "" {
		content, _ := jsontree.Encode(catalog) // A catalog always encodes.
		h.revisions[catalog] = digest(content)
	}
	return h.revisions[catalog]
}

func digest(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }

// checked encodes a value, and checks it against a schema.
func checked(what string, value any, schema jsontext.Value) (data jsontext.Value, err error) {
	if text, isText := value.(string); isText || value == nil {
		data = jsontext.Value(cmp.Or(text, "{}"))
	} else if data, err = jsontree.Encode(value); err != nil {
		return nil, err
	}
	compiled, err := sdk.CompileSchema(schema)
	if err == nil {
		err = compiled.Check(data)
	}
	if err != nil {
		return nil, sdk.Errorf(sdk.InvalidArgument, "The %s do not fit the schema: %v.", what, err)
	}
	return data, nil
}

func decode[Item any](raw *sdk.RawResult, err error) (sdk.Result[Item], error) {
	if err != nil {
		return sdk.Result[Item]{}, sdk.AsError(err)
	}
	return convert[sdk.Result[Item]](raw)
}

// convert passes a value through JSON, as the wire does.
func convert[To any](from any) (to To, err error) {
	data, err := jsontree.Encode(from)
	if err == nil {
		err = jsontree.Decode(data, &to)
	}
	return to, err
}
