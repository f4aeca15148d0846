package config

import (
	"fmt"
	"maps"
	"slices"
)

// StrayPluginNames describes each setting that names a plugin which is not installed.
// That is no error, since the plugin may be added while the host runs.
func (c *Config) StrayPluginNames(installed func(name string) bool) (warnings []string) {
	check := func(at string, names []string) {
		for _, name := range names {
			if !installed(name) {
				warnings = append(warnings, fmt.Sprintf("%s names %s, which is no installed plugin or MCP server. Correct the name, or install it.", at, name))
			}
		}
	}
	check("plugins.options", slices.Sorted(maps.Keys(c.Plugins.Options)))
	for _, tenant := range slices.Sorted(maps.Keys(c.Tenants)) {
		check("tenants."+tenant+".enable", c.Tenants[tenant].Enable)
	}
	return warnings
}
