// Package workflow reads, edits and compares Elsa 3 workflow definitions.
//
// A Document keeps Elsa's JSON as it came, so whatever an edit does not name
// survives it. Every function is pure: the same arguments give the same bytes.
package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Reasons why JSON is not a Document. Errors wrap them and add the cause.
var (
	ErrElsa2       = errors.New("this is an Elsa 2 workflow")
	ErrNotWorkflow = errors.New("this JSON is not an Elsa 3 workflow definition")
)

// contentKeys are the fields that saving a definition replaces. All others
// identify the version or belong to the server.
var contentKeys = []string{
	"name", "description", "toolVersion", "variables", "inputs", "outputs", "outcomes", "customProperties", "options", "root",
}

// Document is one version of a definition in Elsa's JSON. It encodes as its tree.
type Document struct{ Tree *jsontree.Node }

// Parse reads a definition as Elsa or an editor saved it.
func Parse(data []byte) (*Document, error) {
	tree, err := jsontree.ParseFile(data)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	return FromTree(tree)
}

// FromTree checks that tree is a definition and wraps it without copying.
func FromTree(tree *jsontree.Node) (*Document, error) {
	root := tree.Get("root")
	var cause string
	switch {
	case root.Get("type").Is(jsontree.String):
		return &Document{Tree: tree}, nil
	case !tree.Is(jsontree.Object):
		cause = "it is not an object"
	case root.Is(jsontree.Object):
		cause = `its "root" activity has no "type"`
	case !root.Is(jsontree.Null):
		cause = `its "root" is not an activity object`
	case isElsa2(tree):
		return nil, fmt.Errorf(`%w: it lists activities by "activityId" and has no "root"; convert it to Elsa 3`, ErrElsa2)
	case tree.Get("type").Is(jsontree.String):
		cause = `it is a single activity; put it under "root"`
	default:
		cause = `it has no "root" activity`
	}
	return nil, fmt.Errorf("%w: %s", ErrNotWorkflow, cause)
}

func isElsa2(tree *jsontree.Node) bool {
	activities := tree.Get("activities")
	return tree.Get("persistenceBehavior") != nil || slices.ContainsFunc(
		slices.Concat(activities.List(), activities.Get("$values").List()),
		func(a *jsontree.Node) bool { return a.Get("activityId") != nil && a.Get("properties") != nil })
}

// MarshalJSON writes the tree.
func (d *Document) MarshalJSON() ([]byte, error) { return d.Tree.JSON(), nil }

// UnmarshalJSON reads a definition as Parse does.
func (d *Document) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*d = *parsed
	}
	return err
}

// Clone returns a deep copy.
func (d *Document) Clone() *Document { return &Document{Tree: d.Tree.Clone()} }

// Name returns the workflow's name.
func (d *Document) Name() string { return d.Tree.Get("name").Str() }

// DefinitionID returns the id that all versions of the workflow share.
func (d *Document) DefinitionID() string { return d.Tree.Get("definitionId").Str() }

// ActivityTypes returns the distinct types of the activities, sorted.
func (d *Document) ActivityTypes() []string {
	types := map[string]bool{}
	for _, a := range d.Activities() {
		types[a.Type] = true
	}
	return slices.Sorted(maps.Keys(types))
}

// Content returns what saving the definition would replace, in a canonical
// form for hashing. An empty field and an absent one give the same bytes.
func (d *Document) Content() []byte {
	content := jsontree.NewObject()
	for _, key := range contentKeys {
		if value := d.Tree.Get(key); !isEmpty(value) {
			content.Set(key, value)
		}
	}
	return content.Canonical()
}

// Variables returns the variables of the workflow, then those that its containers declare.
func (d *Document) Variables() []*jsontree.Node { return d.variables(d.Activities()) }

func (d *Document) variables(activities []*Activity) []*jsontree.Node {
	all := slices.Clone(d.Tree.Get("variables").List())
	for _, a := range activities {
		all = append(all, a.Node.Get("variables").List()...)
	}
	return all
}

// isEmpty reports whether n is absent, null, "", [] or {}.
func isEmpty(n *jsontree.Node) bool {
	return n.Str() == "" && len(n.List()) == 0 && len(n.Fields()) == 0
}
