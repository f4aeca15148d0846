// Package openapi writes an OpenAPI 3.1 document whose schemas are derived from Go types.
package openapi

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// API is what a document is made from.
type API struct {
	Info       Info
	Operations []Operation
	Components []Component
	// Encoded gives the schemas of the types that encode themselves.
	Encoded map[reflect.Type]*jsonschema.Schema
	// SignedIn are the parameters of every operation that takes a bearer token.
	SignedIn []Parameter
	// Failure is any reply that an operation does not list.
	Failure Reply
}

// Info introduces an API.
type Info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

// Operation is one method of one route.
type Operation struct {
	// Route is the method and Gin's pattern, as in "GET /things/:id".
	Route, ID, Summary string
	Tag                string
	// Public says that it needs no token.
	Public     bool
	Parameters []Parameter
	Body       Shape
	Replies    []Reply
}

// Parameter is an optional value of the query or, with In, of a header.
type Parameter struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitzero"`
	Required    bool               `json:"required,omitzero"`
	Schema      *jsonschema.Schema `json:"schema"`
}

// Reply is one way to answer. Without a MediaType it has no body.
type Reply struct {
	Status    int
	MediaType string
	Shape     Shape
}

// Document is an OpenAPI document, ready to be encoded.
type Document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       Info                            `json:"info"`
	Servers    []server                        `json:"servers"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type server struct {
	URL string `json:"url"`
}

type components struct {
	Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	ID          string                `json:"operationId,omitzero"`
	Summary     string                `json:"summary"`
	Tags        []string              `json:"tags"`
	Security    []map[string][]string `json:"security"`
	Parameters  []Parameter           `json:"parameters,omitempty"`
	RequestBody *message              `json:"requestBody,omitzero"`
	Responses   map[string]*message   `json:"responses"`
}

// message is a request's body or a response.
type message struct {
	Description string           `json:"description,omitzero"`
	Required    bool             `json:"required,omitzero"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema,omitzero"`
}

const bearer = "bearer"

var pathParameter = regexp.MustCompile(`[:*](\w+)`)

// Document describes the API.
func (api API) Document() Document {
	known := schemas{}
	maps.Copy(known, api.Encoded)
	for _, c := range api.Components {
		known[reflect.TypeOf(c.Type)] = &jsonschema.Schema{Ref: "#/components/schemas/" + c.Name}
	}
	doc := Document{
		// The server is where the document came from, so it holds below a proxy's prefix too.
		OpenAPI: "3.1.0", Info: api.Info, Servers: []server{{"."}}, Paths: map[string]map[string]operation{},
		Components: components{map[string]*jsonschema.Schema{}, map[string]securityScheme{bearer: {"http", "bearer"}}},
	}
	for _, c := range api.Components {
		if c.Shape == nil {
			c.Shape = c.Type
		}
		doc.Components.Schemas[c.Name] = known.spelledOut(c.Type).of(c.Shape)
	}
	for _, op := range api.Operations {
		method, pattern, _ := strings.Cut(op.Route, " ")
		path := pathParameter.ReplaceAllString(pattern, "{$1}")
		if doc.Paths[path] == nil {
			doc.Paths[path] = map[string]operation{}
		}
		doc.Paths[path][strings.ToLower(method)] = api.describe(op, known)
	}
	return doc
}

func (api API) describe(op Operation, known schemas) operation {
	out := operation{ID: op.ID, Summary: op.Summary, Tags: []string{op.Tag}, Responses: map[string]*message{}}
	for _, match := range pathParameter.FindAllStringSubmatch(op.Route, -1) {
		out.Parameters = append(out.Parameters, Parameter{Name: match[1], In: "path", Required: true})
	}
	if out.Parameters = append(out.Parameters, op.Parameters...); !op.Public {
		out.Security, out.Parameters = []map[string][]string{{bearer: nil}}, append(out.Parameters, api.SignedIn...)
	}
	for i, p := range out.Parameters {
		out.Parameters[i].In, out.Parameters[i].Schema = cmp.Or(p.In, "query"), cmp.Or(p.Schema, &jsonschema.Schema{Type: "string"})
	}
	if op.Body != nil {
		schema := known.ofRequest(op.Body)
		out.RequestBody = &message{Required: len(schema.Required) > 0, Content: map[string]media{"application/json": {schema}}}
	}
	for _, reply := range op.Replies {
		out.answer(strconv.Itoa(reply.Status), http.StatusText(reply.Status), reply, known)
	}
	out.answer("default", "A failure", api.Failure, known)
	return out
}

func (o operation) answer(status, description string, reply Reply, known schemas) {
	if o.Responses[status] == nil {
		o.Responses[status] = &message{Description: description, Content: map[string]media{}}
	}
	var body media
	if reply.Shape != nil {
		body.Schema = known.of(reply.Shape)
	}
	if reply.MediaType != "" {
		o.Responses[status].Content[reply.MediaType] = body
	}
}
