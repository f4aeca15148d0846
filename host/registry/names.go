package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk"
)

// BinaryPrefix starts the file name of every plugin.
const BinaryPrefix = "weaver-plugin-"

// builtInKinds lists the plugins that ship with Weaver.
var builtInKinds = map[string]sdk.Kind{
	"activities": sdk.KindTools, "workflows": sdk.KindTools, "proposals": sdk.KindTools, "runtime": sdk.KindTools,
}

// ShipProviders names the providers that ship with the program; call it before anything else here.
// Knowing a provider by its name spares reading and running a large binary that no tenant uses.
func ShipProviders(names ...string) {
	for _, name := range names {
		builtInKinds[name] = sdk.KindProvider
	}
}

// Only built-in plugins may use these names, even while their binaries are missing.
var (
	reservedFamilies = []string{"activities", "workflows", "instances", "incidents", "proposals", "runtime"}
	reservedKinds    = []string{sdk.AttachDefinition, sdk.AttachInstance, sdk.AttachActivities, sdk.AttachScope, sdk.AttachTimeRange}
	reservedAgents   = []string{"workflow-author", "instance-diagnostics"}
)

// IsBuiltIn reports whether a plugin's name is that of one that ships with Weaver.
func IsBuiltIn(name string) bool { return builtInKinds[name] != "" }

// claim is a name that only one plugin of a host may declare.
type claim struct {
	what, name string
}

func (c claim) String() string { return c.what + " " + c.name }

// key is the same for names that a person or a model could take for each other.
func (c claim) key() string { return c.what + " " + strings.ToLower(sdk.FlatName(c.name)) }

func (c claim) reserved() bool {
	same := func(name string) bool { return strings.EqualFold(name, c.name) }
	switch c.what {
	case "tool":
		return slices.ContainsFunc(reservedFamilies, func(family string) bool { return strings.HasPrefix(c.key(), "tool "+family+"_") })
	case "agent":
		return slices.ContainsFunc(reservedAgents, same)
	default:
		return slices.ContainsFunc(reservedKinds, same)
	}
}

func claimsOf(m sdk.Manifest) (claims []claim) {
	for _, tool := range m.Tools {
		claims = append(claims, claim{"tool", tool.Name})
	}
	for _, provider := range m.ContextProviders {
		claims = append(claims, claim{"attachment kind", provider.Kind})
	}
	for _, agent := range m.Agents {
		claims = append(claims, claim{"agent", agent.Name})
	}
	return claims
}

// CheckNames says why no host accepts a manifest from a plugin of that name, whatever else is installed.
func CheckNames(name string, m sdk.Manifest) error {
	claims := claimsOf(m)
	reserved := slices.IndexFunc(claims, claim.reserved)
	switch {
	case m.Name != name:
		return fmt.Errorf("it calls itself %q, so its file must be named %s%s", m.Name, BinaryPrefix, m.Name)
	case IsBuiltIn(name) && m.Kind != builtInKinds[name]:
		return fmt.Errorf("it has the name of a built-in plugin of kind %s", builtInKinds[name])
	case m.Kind == sdk.KindProvider && len(claims) > 0:
		return fmt.Errorf("a provider cannot declare the %s", claims[0])
	case !IsBuiltIn(name) && reserved >= 0:
		return fmt.Errorf("the name of its %s is reserved for Weaver's built-in plugins", claims[reserved])
	}
	return nil
}

// checkClaims refuses a manifest that declares what is not the family's to declare.
func (f *family) checkClaims(m sdk.Manifest) error {
	if err := CheckNames(f.name, m); err != nil {
		return err
	}
	others := maps.Clone(f.registry.families)
	delete(others, f.name)
	owners := map[string]string{}
	for name, other := range others {
		for _, c := range claimsOf(other.view.Manifest) {
			owners[c.key()] = name
		}
	}
	for _, c := range claimsOf(m) {
		owner := owners[c.key()]
		if prefix, _, dotted := strings.Cut(c.name, "."); dotted && !f.builtIn() && others[prefix] != nil {
			owner = prefix
		}
		if owner != "" {
			return fmt.Errorf("the name of its %s belongs to the plugin %s", c, owner)
		}
	}
	return nil
}
