package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestProvidersMayRunTheirPrograms(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	at := func(path string) string { return filepath.Join(dir, path) }
	if err := errors.Join(
		os.MkdirAll(at("lib/node_modules/vendor"), 0o700), os.Mkdir(at("bin"), 0o700),
		os.WriteFile(at("lib/node_modules/vendor/main.js"), nil, 0o700), os.WriteFile(at("runtime"), nil, 0o700),
		os.Symlink(at("lib/node_modules/vendor/main.js"), at("bin/vendor")),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", at("bin"))
	cfg := &Config{Model: Model{Provider: "vendor", Settings: map[string]any{"runtimePath": "./runtime", "dataPath": "./lib", "other": "./runtime"}}}
	cfg.anchorPrograms(dir)
	if got := cfg.PluginsWithPrograms().Options["vendor"].Run; !slices.Equal(got, []string{at("lib/node_modules"), at("runtime")}) {
		t.Errorf("got %q", got)
	}
	if cfg.Model.Settings["runtimePath"] != at("runtime") || cfg.Model.Settings["other"] != "./runtime" || cfg.Plugins.Options != nil {
		t.Errorf("got %+v", cfg)
	}
}
