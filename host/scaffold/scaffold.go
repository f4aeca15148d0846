// Package scaffold writes a new plugin project.
//
// The project carries its own copy of the SDK, taken from this program, so it builds wherever
// the SDK's public dependencies can be had, and with the versions that Weaver is tested with.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weaver/weaver/host/registry"
	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
	"github.com/weaver/weaver/sdk"
)

// The template's go.mod and go.sum follow Weaver's own.
//go:generate go test -run TestTheTemplateFollowsWeaversDependencies -update

//go:embed template/*
var template embed.FS

const (
	sdkDir = "third_party/weaver"
	// placeholder stands for the plugin's name in the template.
	placeholder = "PLUGIN_NAME"
)

// Write makes a project in a folder that is empty or does not exist.
func Write(dir, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: name another folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	project, err := fs.Sub(template, "template")
	if err != nil {
		return err
	}
	return errors.Join(
		copyTree(project, dir, func(path, content string) (string, string) {
			return strings.TrimSuffix(path, ".txt"), strings.ReplaceAll(content, placeholder, name)
		}),
		copyTree(sdk.Source, filepath.Join(dir, sdkDir, "sdk"), libraryFile),
		copyTree(pluginv1.Source, filepath.Join(dir, sdkDir, "proto/weaver/plugin/v1"), libraryFile),
	)
}

// checkName refuses a name under which no host would accept the project.
func checkName(name string) error {
	tool := sdk.NewTool[struct{}, struct{}](sdk.ToolSpec{Name: name + ".count", Description: "Counts."}, nil)
	manifest, err := (&sdk.Plugin{Name: name, Tools: []sdk.Tool{tool}}).Manifest()
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(name, registry.BinaryPrefix):
		return fmt.Errorf("give the name without %s, which the binary gets by itself", registry.BinaryPrefix)
	case registry.IsBuiltIn(name) || registry.CheckNames(name, manifest) != nil:
		return fmt.Errorf("the name %s is reserved: choose another, such as your product's", name)
	}
	return nil
}

func libraryFile(path, content string) (string, string) {
	if strings.HasSuffix(path, "_test.go") || path == "source.go" {
		return "", ""
	}
	return path, content
}

// copyTree writes each file as edit returns it, and leaves out one for which it returns no path.
func copyTree(from fs.FS, dir string, edit func(path, content string) (string, string)) error {
	return fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, path), 0o777)
		}
		original, err := fs.ReadFile(from, path)
		path, content := edit(path, string(original))
		if err != nil || path == "" {
			return err
		}
		return os.WriteFile(filepath.Join(dir, path), []byte(content), 0o666)
	})
}
