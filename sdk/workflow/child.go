package workflow

import (
	"slices"

	"github.com/weaver/weaver/sdk/jsontree"
)

var (
	// childKeys hold activities wherever they stand, so that one without an id is recognised there.
	childKeys = []string{"activities", "branches", "then", "else", "body", "default", "activity", "entry", "exit", "trigger", "action"}
	// structuredKeys are the inputs whose entries hold conditions and activities.
	structuredKeys = []string{"cases", "expectedStatusCodes", "states", "transitions"}
)

// isChild reports whether n, found under key in either form, is an activity.
func isChild(n *jsontree.Node, key string) bool {
	return n.Get("type").Is(jsontree.String) && (n.Get("id").Is(jsontree.String) || hasFold(childKeys, key))
}

func holdsChild(n *jsontree.Node, key string) bool {
	return !hasFold(opaqueKeys, key) && (isChild(n, key) ||
		slices.ContainsFunc(n.List(), func(item *jsontree.Node) bool { return holdsChild(item, key) }) ||
		slices.ContainsFunc(n.Fields(), func(m jsontree.Member) bool { return holdsChild(m.Value, m.Key) }))
}

func isChildList(key string) bool { return hasFold(childKeys[:2], key) }

func isStructured(m jsontree.Member) bool {
	return m.Value.Is(jsontree.Array) && hasFold(structuredKeys, m.Key)
}

// compactActivityKeys are the keys of a compact activity other than its ports.
var compactActivityKeys = fieldKeys(activityFields,
	"id", "type", "version", "missingType", "canStartWorkflow", "runAsynchronously", "customProperties",
	"inputs", "outputs", "variables", "connections")

// eachChild visits the direct children of a compact activity, each with the object or array that holds it.
func eachChild(activity *jsontree.Node, visit func(child, holder *jsontree.Node)) {
	var descend func(value, holder *jsontree.Node, key string)
	descend = func(value, holder *jsontree.Node, key string) {
		switch {
		case hasFold(opaqueKeys, key):
		case isChild(value, key):
			visit(value, holder)
		default:
			for _, item := range value.List() {
				descend(item, value, key)
			}
			for _, m := range value.Fields() {
				descend(m.Value, value, m.Key)
			}
		}
	}
	for _, m := range activity.Get("inputs").Fields() {
		if isStructured(m) {
			descend(m.Value, activity.Get("inputs"), m.Key)
		}
	}
	for _, m := range activity.Fields() {
		if !hasFold(compactActivityKeys, m.Key) {
			descend(m.Value, activity, m.Key)
		}
	}
}
