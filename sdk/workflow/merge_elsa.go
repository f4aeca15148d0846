package workflow

import (
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// identityKeys say which version a definition is and how the server treats it. No draft changes them.
var identityKeys = []string{
	"id", "definitionId", "versionId", "version", "tenantId", "createdAt", "isLatest", "isPublished", "isReadonly", "isSystem",
	"providerName", "materializerName", "isMaterializerAvailable", "links",
}

// lessIdentity returns the members of a draft that would change the document and are neither
// known nor part of its identity. It notes that the latter are ignored.
func (m *merger) lessIdentity(draft *jsontree.Node, known []string) (unknown []jsontree.Member) {
	var ignored []string
	for _, member := range draft.Members {
		switch {
		case hasFold(known, member.Key), member.Key == "$schema", isEmpty(member.Value), member.Value.Equal(m.doc.Tree.Get(member.Key)):
		case hasFold(identityKeys, member.Key):
			ignored = append(ignored, member.Key)
		default:
			unknown = append(unknown, member)
		}
	}
	m.noteIgnored(ignored, Information, "A draft cannot set these, so they are ignored: %s.")
	return unknown
}

func (m *merger) noteIgnored(keys []string, severity Severity, format string) {
	if len(keys) > 0 {
		m.edited.Diagnostics = append(m.edited.Diagnostics, Diagnostic{
			Code: "ignored-key", Severity: severity, Path: memberPath("$", keys[0]), Message: fmt.Sprintf(format, strings.Join(keys, ", ")),
		})
	}
}

// applyElsaDraft takes the content of a draft in Elsa's own JSON as it is written. As with a compact
// draft, leaving out the name, tool version, custom properties, layout or a storage driver keeps it.
func (m *merger) applyElsaDraft(draft *jsontree.Node) error {
	authored, err := FromTree(draft)
	if err != nil {
		return err
	}
	var ignored []string
	for _, member := range m.lessIdentity(draft, contentKeys) {
		if hasFold(compactWorkflowKeys, member.Key) {
			m.fault(place{path: memberPath("$", member.Key)}, "unknown-key", `Use "root" or the compact form, not both.`,
				`A draft with "root" is Elsa's own JSON, which has no top-level %q.`, member.Key)
		} else {
			ignored = append(ignored, member.Key)
		}
	}
	m.noteIgnored(ignored, Warning, "Elsa does not save these with a workflow, so they are ignored: %s.")
	keepUnstated(authored, m.doc)
	for _, key := range contentKeys {
		switch value := draft.Get(key); {
		case value.Equal(m.doc.Tree.Get(key)):
		case !value.Is(jsontree.Null):
			m.doc.Tree.Set(key, value)
		case key != "name" && key != "toolVersion" && key != "customProperties" && !isBlankOptions(key, m.doc.Tree):
			unset(m.doc.Tree, key)
		}
	}
	return nil
}

func isBlankOptions(key string, tree *jsontree.Node) bool {
	return key == "options" && isEmpty(entries(tree.Get(key), showsOption))
}

// keepUnstated copies layout and storage drivers into a draft that has none for an activity or variable.
func keepUnstated(draft, baseline *Document) {
	old, activities := baseline.Activities(), draft.Activities()
	designs := pool[string, *jsontree.Node]{}
	for _, a := range old {
		designs.put(a.ID, a.Node.Get("metadata", "designer"))
	}
	for _, a := range activities {
		if design, _ := designs.take(a.ID); !isEmpty(design) && a.position() == nil && !design.Equal(a.Node.Get("metadata", "designer")) {
			ensure(a.Node, "metadata", jsontree.Object).Set("designer", design)
		}
	}
	const driver = "storageDriverTypeName"
	drivers := pool[string, *jsontree.Node]{}
	for _, v := range baseline.variables(old) {
		drivers.put(v.Get("id").Str(), v.Get(driver))
	}
	for _, v := range draft.variables(activities) {
		if stored, _ := drivers.take(v.Get("id").Str()); v.Is(jsontree.Object) && v.Get(driver) == nil {
			put(v, driver, stored)
		}
	}
}
