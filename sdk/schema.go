package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weaver/weaver/sdk/jsontree"
)

// MustSchema returns the JSON Schema of a struct, and panics if it has none.
//
// A field is required unless its json tag has omitzero or omitempty. A *jsontree.Node is
// any JSON object. The tag jsonschema:"..." describes a field. On the struct's own and
// embedded fields, enum:"a,b" lists the legal values and secret:"true" marks a secret setting.
func MustSchema[T any]() jsontext.Value {
	schema, err := schemaOf[T]()
	if err != nil {
		panic(err)
	}
	return schema
}

var typeSchemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[jsontree.Node](): {Type: "object"},
	reflect.TypeFor[time.Time]():     {Type: "string", Format: "date-time"},
}

func schemaOf[T any]() (jsontext.Value, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input must be a struct, not %s", t)
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: typeSchemas})
	if err != nil {
		return nil, err
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if property := schema.Properties[name]; property != nil {
			property.WriteOnly = field.Tag.Get("secret") == "true"
			for value := range strings.FieldsFuncSeq(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
				property.Enum = append(property.Enum, value)
			}
		}
	}
	dropNull(schema)
	return json.Marshal(schema)
}

// dropNull turns ["null", "array"] into "array": several model APIs refuse a list of types.
func dropNull(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if types := slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" }); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	dropNull(s.Items)
	for _, property := range s.Properties {
		dropNull(property)
	}
}

// Schema checks arguments or settings.
type Schema struct{ resolved *jsonschema.Resolved }

// CompileSchema prepares a JSON Schema of type "object". It loads no remote references.
func CompileSchema(data jsontext.Value) (*Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		return nil, fmt.Errorf("the schema cannot be read: %w", err)
	}
	if schema.Type != "object" {
		return nil, errors.New(`the schema must have "type": "object"`)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return &Schema{resolved}, nil
}

// Properties returns the sorted names of the object's properties.
func (s *Schema) Properties() []string {
	var names []string
	for name := range s.resolved.Schema().Properties {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Check returns why a JSON value does not fit the schema.
func (s *Schema) Check(data jsontext.Value) error {
	var value any
	// With duplicate names allowed, encoding/json fills an any faster than jsontree.Decode does.
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	return nil
}

// Has reports whether the object has a property.
func (s *Schema) Has(property string) bool { return s.resolved.Schema().Properties[property] != nil }
