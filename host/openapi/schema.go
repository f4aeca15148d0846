package openapi

import (
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Shape describes JSON. It is a *jsonschema.Schema, a [Refined], a [OneOf], or a value of the Go type that is encoded.
type Shape any

// Refined is a struct's shape, with those of the fields that Go holds as raw JSON or as plain text.
type Refined struct {
	Struct any
	Fields map[string]Shape
}

// OneOf is exactly one of several shapes.
type OneOf []Shape

// Enum is text that has one of the values.
func Enum[Text ~string](values ...Text) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// Component names the shape of a Go type, so that all uses of the type refer to it.
type Component struct {
	Name string
	Type any
	// Shape defaults to Type's.
	Shape Shape
}

// schemas maps Go types to what stands for them.
type schemas map[reflect.Type]*jsonschema.Schema

// of panics at a type that JSON cannot hold, which no request can cause.
func (known schemas) of(shape Shape) *jsonschema.Schema {
	switch shape := shape.(type) {
	case *jsonschema.Schema:
		return shape.CloneSchemas()
	case OneOf:
		schema := new(jsonschema.Schema)
		for _, option := range shape {
			schema.OneOf = append(schema.OneOf, known.of(option))
		}
		return schema
	case Refined:
		schema := known.spelledOut(shape.Struct).of(shape.Struct)
		for name, field := range shape.Fields {
			schema.Properties[name] = known.of(field)
		}
		return schema
	}
	schema, err := jsonschema.ForType(reflect.TypeOf(shape), &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		panic(err)
	}
	// Weaver writes a nil slice as [], and leaves out a nil pointer.
	walk(schema, func(s *jsonschema.Schema) {
		if i := slices.IndexFunc(s.Types, func(name string) bool { return name != "null" }); i >= 0 {
			s.Type = s.Types[i]
		}
		s.Types = nil
	})
	return schema
}

// spelledOut returns the schemas in which neither a type nor those that it embeds are references.
func (known schemas) spelledOut(value any) schemas {
	others, t := maps.Clone(known), reflect.TypeOf(value)
	delete(others, t)
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if field.Anonymous {
				delete(others, field.Type)
			}
		}
	}
	return others
}

// ofRequest allows unknown fields, as the host does.
func (known schemas) ofRequest(shape Shape) *jsonschema.Schema {
	schema := known.of(shape)
	walk(schema, func(s *jsonschema.Schema) {
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
	})
	return schema
}

func walk(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	for _, inner := range append(slices.Collect(maps.Values(schema.Properties)), schema.Items, schema.AdditionalProperties) {
		walk(inner, visit)
	}
}
