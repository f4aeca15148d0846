package config_test

import (
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/sdk/testenv"
)

func TestEveryKeyIsDocumented(t *testing.T) {
	pages, err := filepath.Glob(testenv.Repo(t, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	inCode := map[string]bool{}
	code, word := regexp.MustCompile("(?s)```yaml.*?```|`[^`\n]+`"), regexp.MustCompile(`\w+`)
	for _, page := range pages {
		for _, span := range code.FindAll(testenv.ReadFile(t, page), -1) {
			for _, name := range word.FindAll(span, -1) {
				inCode[string(name)] = true
			}
		}
	}
	seen := map[reflect.Type]bool{}
	var walk func(reflect.Type, string)
	walk = func(typ reflect.Type, at string) {
		if kind := typ.Kind(); kind == reflect.Map || kind == reflect.Slice || kind == reflect.Pointer {
			walk(typ.Elem(), at)
		}
		if typ.Kind() != reflect.Struct || seen[typ] {
			return
		}
		seen[typ] = true
		for _, field := range reflect.VisibleFields(typ) {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
				if !inCode[key] {
					t.Errorf("no page documents %s%s", at, key)
				}
				walk(field.Type, at+key+".")
			}
		}
	}
	walk(reflect.TypeFor[config.Config](), "")
}
