package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// mergeDeclarations matches variables, inputs or outputs to the stored ones by name.
func (m *merger) mergeDeclarations(owner, draft *jsontree.Node, key string, fields []field, at place) {
	at = at.member(key)
	if !m.expect(draft.Get(key), jsontree.Array, at) {
		return
	}
	stored := pool[string, *jsontree.Node]{}
	for _, declaration := range owner.Get(key).List() {
		stored.put(fields[0].read(declaration).Str(), declaration)
	}
	var merged []*jsontree.Node
	for i, wanted := range draft.Get(key).List() {
		name := wanted.Get("name").Str()
		declaration, existed := stored.take(name)
		if !existed && name == "" {
			m.fault(at.item(i), "invalid-draft", `Write it as {"name": "Order", "type": "Object"}.`, "An entry of %s has no name.", key)
			continue
		}
		if !existed {
			declaration = m.newDeclaration(key, name)
		}
		m.allowKeys(wanted, at.item(i), "An entry of "+key, fieldKeys(fields))
		changed := name != "" && m.mergeFields(declaration, wanted, fields, at.item(i))
		if id := declaration.Get("id").Str(); existed && !changed {
			m.intact[id] = true
		}
		if changed && owner != m.doc.Tree && declaration.Get("isArray").True() {
			// A container's variables have no such switch.
			declaration.Set("typeName", jsontree.NewString(variableType(declaration))).Delete("isArray")
		}
		merged = append(merged, declaration)
	}
	setList(owner, key, merged)
}

// setList leaves an absent or empty list as it is if there are no items.
func setList(owner *jsontree.Node, key string, items []*jsontree.Node) {
	if len(items) > 0 || len(owner.Get(key).List()) > 0 {
		owner.Set(key, jsontree.NewArray(items...))
	}
}

// newDeclaration has the defaults that Studio gives.
func (m *merger) newDeclaration(key, name string) *jsontree.Node {
	text, declaration := jsontree.NewString, jsontree.NewObject()
	if key == "variables" {
		id := name
		for id == name || m.takenIDs[id] {
			sum := sha256.Sum256(fmt.Append(nil, id, len(m.takenIDs)))
			id = hex.EncodeToString(sum[:8])
		}
		m.takenIDs[id] = true
		return declaration.Set("id", text(id)).Set("name", text(name)).Set("typeName", text("Object")).
			Set("isArray", jsontree.NewBool(false)).Set("storageDriverTypeName", m.driver())
	}
	declaration.Set("name", text(name)).Set("type", text("Object")).Set("isArray", jsontree.NewBool(false)).
		Set("displayName", text(name)).Set("description", text("")).Set("category", text("Primitives"))
	if key == "inputs" {
		declaration.Set("uiHint", text("singleline")).Set("storageDriverType", m.driver())
	}
	return declaration
}

// driver returns a storage driver that survives a pause. The type has moved between
// releases, so it prefers the spelling that the workflow's first variable uses.
func (m *merger) driver() *jsontree.Node {
	if variables := m.doc.Tree.Get("variables").List(); len(variables) > 0 {
		if used := variables[0].Get("storageDriverTypeName"); strings.HasPrefix(driverName(used).Str(), "Workflow") {
			return used.Clone()
		}
	}
	return driverType(jsontree.NewString(defaultDriver))
}

func variableType(variable *jsontree.Node) string {
	typeName := cmp.Or(variable.Get("typeName").Str(), "Object")
	if variable.Get("isArray").True() {
		return typeName + "[]"
	}
	return typeName
}

// enterScope makes the variables of the workflow or of a container visible.
func (m *merger) enterScope(owner *jsontree.Node) (leave func()) {
	variables := owner.Get("variables").List()
	if len(variables) == 0 {
		return func() {}
	}
	scope := make(map[string]*jsontree.Node, len(variables))
	for _, v := range variables {
		scope[v.Get("name").Str()] = v
	}
	m.scopes = append(m.scopes, scope)
	return func() { m.scopes = m.scopes[:len(m.scopes)-1] }
}

// variable returns the nearest variable of that name, or nil.
func (m *merger) variable(name string) *jsontree.Node {
	for _, scope := range slices.Backward(m.scopes) {
		if v := scope[name]; v != nil {
			return v
		}
	}
	return nil
}

// variableReference lets an undeclared name stand as its own id, for the validator to report.
func (m *merger) variableReference(name string) *jsontree.Node {
	v := m.variable(name)
	reference := jsontree.NewObject().Set("id", jsontree.NewString(cmp.Or(v.Get("id").Str(), name))).
		Set("name", jsontree.NewString(name)).Set("typeName", jsontree.NewString(variableType(v)))
	put(reference, "storageDriverTypeName", v.Get("storageDriverTypeName").Clone())
	return reference
}

// isStale reports whether the variable with this id has been retyped or declared anew,
// so that a reference to it must be rewritten although its name is the same.
func (m *merger) isStale(id string) bool {
	name, wasDeclared := m.variableNames[id]
	return id != "" && wasDeclared && !m.intact[id] && m.variable(name) != nil
}

// argument returns the workflow's input or output of that name, or nil.
func (m *merger) argument(list, name string) *jsontree.Node {
	for _, argument := range m.doc.Tree.Get(list).List() {
		if argument.Get("name").Str() == name {
			return argument
		}
	}
	return nil
}
