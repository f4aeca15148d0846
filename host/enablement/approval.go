package enablement

import (
	"slices"

	"github.com/weaver/weaver/host/registry"
	"github.com/weaver/weaver/sdk"
)

// approval is what a plugin declared when it was enabled. A nil approval is that of a plugin
// that the configuration enables and that is seen for the first time; it allows everything.
type approval struct {
	Tools map[string]approvedTool `json:"tools"`
	// Contexts has the permissions of each attachment kind.
	Contexts map[string][]string `json:"attachmentKinds,omitempty"`
	Network  bool                `json:"network,omitzero"`
}

type approvedTool struct {
	Mutability  sdk.Mutability  `json:"mutability"`
	DangerLevel sdk.DangerLevel `json:"dangerLevel"`
	Permissions []string        `json:"permissions"`
	// Digest is set for a tool of an external family, whose words nobody on this side controls.
	Digest string `json:"digest,omitzero"`
}

func approvalOf(p *registry.Plugin) *approval {
	a := &approval{Tools: map[string]approvedTool{}, Contexts: map[string][]string{}, Network: p.Manifest.NeedsNetwork}
	for _, t := range p.Tools {
		a.Tools[t.Name] = approvalOfTool(t)
	}
	for _, c := range p.Contexts {
		a.Contexts[c.Kind] = slices.Concat(c.Permissions, c.OptionalPermissions)
	}
	return a
}

func approvalOfTool(t *registry.Tool) approvedTool {
	approved := approvedTool{Mutability: t.Mutability, DangerLevel: t.DangerLevel, Permissions: slices.Concat(t.Permissions, t.OptionalPermissions)}
	if t.Plugin.External {
		approved.Digest = t.Digest
	}
	return approved
}

// excessOfTool says what a tool asks for that was not approved. A new read-only tool
// needs no approval while it stays within the permissions that the plugin already has.
func (a *approval) excessOfTool(t *registry.Tool) string {
	if a == nil {
		return ""
	}
	before, known := a.Tools[t.Name]
	switch {
	case !known && (t.Mutability != sdk.ReadOnly || t.Plugin.External):
		return "is new"
	case !known:
		return excess(a.permissions(), t.Permissions, t.OptionalPermissions)
	case t.Mutability != sdk.ReadOnly && t.Mutability != before.Mutability:
		return "now has the mutability " + string(t.Mutability)
	case t.DangerLevel.Rank() > before.DangerLevel.Rank():
		return "now has the danger level " + string(t.DangerLevel)
	case t.Plugin.External && t.Digest != before.Digest:
		return "has a changed description or schema"
	default:
		return excess(before.Permissions, t.Permissions, t.OptionalPermissions)
	}
}

func (a *approval) excessOfContext(c *registry.Context) string {
	if a == nil {
		return ""
	}
	approved, known := a.Contexts[c.Kind]
	if !known {
		approved = a.permissions()
	}
	return excess(approved, c.Permissions, c.OptionalPermissions)
}

// permissions returns all that the plugin was approved for.
func (a *approval) permissions() (all []string) {
	for _, tool := range a.Tools {
		all = append(all, tool.Permissions...)
	}
	for _, permissions := range a.Contexts {
		all = append(all, permissions...)
	}
	return all
}

func excess(approved []string, asked ...[]string) string {
	for _, list := range asked {
		for _, permission := range list {
			if !slices.Contains(approved, permission) {
				return "now asks for the permission " + permission
			}
		}
	}
	return ""
}
