package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weaver/weaver/sdk"
)

// Load reads a configuration file. An error lists every fault, and quotes no credential.
func Load(path string) (*Config, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	cfg, err := Parse(data, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, nil
}

// Parse reads a configuration whose relative paths start at dir.
func Parse(data []byte, dir string) (*Config, error) {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, errors.New("the configuration is empty")
	} else if err != nil {
		return nil, err
	}
	if extra := new(yaml.Node); decoder.Decode(extra) == nil && extra.Content[0].ShortTag() != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document would be ignored; remove the ---", extra.Line)
	}
	cfg := Default()
	p := preparer{dir: dir, done: map[*yaml.Node]bool{}}
	p.value(root.Content[0], reflect.TypeFor[Config](), "", false)
	if err := errors.Join(p.faults...); err != nil {
		return nil, err
	}
	if err := root.Decode(cfg); err != nil {
		return nil, errors.New(quotedValue.ReplaceAllString(err.Error(), ""))
	}
	if err := cfg.complete(dir); err != nil {
		return nil, err
	}
	return cfg, cfg.check()
}

func (c *Config) complete(dir string) error {
	c.DataDir = absolute(c.DataDir, dir)
	c.anchorPrograms(dir)
	c.anchorMCPServers(dir)
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	for name, tenant := range c.Tenants {
		tenant.MaxDanger = cmp.Or(tenant.MaxDanger, sdk.Medium)
		c.Tenants[name] = tenant
	}
	for i := range c.Auth.Tokens {
		token := &c.Auth.Tokens[i]
		token.Token, token.Tenant = strings.TrimSpace(token.Token), cmp.Or(token.Tenant, DefaultTenant)
	}
	c.completeIssuers()
	if len(c.Plugins.Dirs) > 0 {
		return nil
	}
	executable, err := os.Executable()
	c.Plugins.Dirs = []string{filepath.Dir(executable)}
	return err
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

var (
	variable    = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	quotedValue = regexp.MustCompile(" `[^`]*`")
)

// preparer walks the YAML beside the Go type that it will fill. It refuses unknown keys,
// expands variables and resolves the fields tagged path.
type preparer struct {
	checker
	dir  string
	done map[*yaml.Node]bool
}

func (p *preparer) value(node *yaml.Node, t reflect.Type, at string, isPath bool) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice && node.Kind == yaml.MappingNode {
		t = t.Elem() // One of OneOrMany.
	}
	if p.done[node] {
		return
	}
	p.done[node] = true
	element := reflect.TypeFor[any]()
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		element = t.Elem()
	}
	switch node.Kind {
	case yaml.ScalarNode:
		p.scalar(node, t, at, isPath)
	case yaml.SequenceNode:
		for i, item := range node.Content {
			p.value(item, element, fmt.Sprintf("%s[%d]", at, i), isPath)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			inner := strings.TrimPrefix(at+"."+key.Value, ".")
			if key.ShortTag() == "!!merge" {
				p.value(value, t, at, false)
			} else if t.Kind() != reflect.Struct {
				p.value(value, element, inner, false)
			} else if field, ok := p.field(t, key, inner); ok {
				p.value(value, field.Type, inner, field.Tag.Get("path") != "")
			}
		}
	}
}

func (p *preparer) field(t reflect.Type, key *yaml.Node, at string) (reflect.StructField, bool) {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	field, ok := fields[key.Value]
	p.require(ok, "line %d: unknown key %s; the keys here are %s", key.Line, at, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
	return field, ok
}

func (p *preparer) scalar(node *yaml.Node, t reflect.Type, at string, isPath bool) {
	if node.ShortTag() == "!!null" {
		// A limit whose list is blank must not turn into no limit.
		p.require(!strings.HasSuffix(at, ".definitionIds"), "line %d: %s is blank; list workflows, write [] for none, or remove the key", node.Line, at)
		p.require(!strings.HasSuffix(at, ".tenants"), "line %d: %s is blank; list tenants, or remove the key", node.Line, at)
		return
	}
	expanded := variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		value, ok := os.LookupEnv(name)
		p.require(ok, "line %d: %s needs the environment variable %s, which is not set", node.Line, at, name)
		return value
	})
	if isPath && expanded != "" {
		expanded = absolute(expanded, p.dir)
	}
	if t == reflect.TypeFor[time.Duration]() {
		_, err := time.ParseDuration(expanded)
		p.require(err == nil, "line %d: %s must be a duration in h, m, s or ms, such as 30s or 720h", node.Line, at)
		node.SetString(expanded)
	} else if kind := t.Kind(); kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Bool || kind == reflect.Float64 {
		node.Value, node.Tag, node.Style = expanded, "", 0 // Quotes do not make a number text.
	} else if expanded != node.Value {
		node.SetString(expanded)
	}
}
