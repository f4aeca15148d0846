package config

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// programs returns the keys of a model's settings that name a program: by convention they end in "Path".
func (m Model) programs() (keys []string) {
	for key, value := range m.Settings {
		if path, _ := value.(string); path != "" && strings.HasSuffix(key, "Path") {
			keys = append(keys, key)
		}
	}
	return keys
}

// anchorPrograms starts relative paths at the file's folder. A bare name is left for the PATH.
func (c *Config) anchorPrograms(dir string) {
	for _, model := range c.Models() {
		for _, key := range model.programs() {
			if path := model.Settings[key].(string); strings.ContainsRune(path, '/') {
				model.Settings[key] = absolute(path, dir)
			}
		}
	}
}

// PluginsWithPrograms returns Plugins, with each provider allowed to run the programs
// that its settings name, and one of its own name on the PATH.
func (c *Config) PluginsWithPrograms() Plugins {
	plugins := c.Plugins
	plugins.Options = map[string]PluginOptions{}
	maps.Copy(plugins.Options, c.Plugins.Options)
	for _, model := range c.Models() {
		programs := []string{model.Provider}
		for _, key := range model.programs() {
			programs = append(programs, model.Settings[key].(string))
		}
		for _, program := range programs {
			options := plugins.Options[model.Provider]
			if path := Installation(program); path != "" && !slices.Contains(options.Run, path) {
				options.Run = append(slices.Clip(options.Run), path)
				plugins.Options[model.Provider] = options
			}
		}
	}
	return plugins
}

// Installation returns a program's file or, since a program from npm loads its neighbours, its node_modules.
func Installation(program string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	if root, _, found := strings.Cut(path, "/node_modules/"); found {
		return root + "/node_modules"
	}
	return path
}
