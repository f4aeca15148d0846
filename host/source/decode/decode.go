// Package decode turns Elsa's JSON into Weaver's records. It reads each record in every form that
// Elsa writes: as the REST API answers, as Studio exports, and as the database stores it.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// DefinitionSummary reads a summary or a whole definition.
func DefinitionSummary(n *jsontree.Node) sdk.DefinitionSummary {
	// A workflow is usable without its date, so a malformed one is no error.
	createdAt, _ := parseTime(n.Get("createdAt").Str())
	return sdk.DefinitionSummary{
		ID:               n.Get("id").Str(),
		DefinitionID:     n.Get("definitionId").Str(),
		Name:             n.Get("name").Str(),
		Description:      n.Get("description").Str(),
		Version:          max(n.Get("version").Int(), 1),
		IsLatest:         n.Get("isLatest").True(),
		IsPublished:      n.Get("isPublished").True(),
		IsReadonly:       n.Get("isReadonly").True(),
		IsSystem:         n.Get("isSystem").True(),
		MaterializerName: cmp.Or(n.Get("materializerName").Str(), "Json"),
		ProviderName:     n.Get("providerName").Str(),
		CreatedAt:        createdAt,
		Labels:           Strings(n.Get("labels")),
	}
}

// CheckVersion refuses a version that is given but is no number. Taking it for 1 could make an older one the latest.
func CheckVersion(version *jsontree.Node) error {
	if text := strings.TrimSpace(version.Str()); version.Int() == 0 && strings.Trim(text, "0.") != "" {
		return errors.New("its version is not a whole number")
	}
	return nil
}

// Strings returns the texts in an array.
func Strings(array *jsontree.Node) []string {
	var texts []string
	for _, item := range array.List() {
		if text := item.Str(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// reader remembers the first malformed field, so that a record reads as one expression.
type reader struct{ err error }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) time(n *jsontree.Node, key string) time.Time {
	t, ok := parseTime(n.Get(key).Str())
	if !ok {
		r.fail("%q is not an ISO 8601 time such as 2026-08-01T09:30:00Z", key)
	}
	return t
}

// list returns the items of an array that may be absent.
func (r *reader) list(n *jsontree.Node, key string) []*jsontree.Node {
	value := n.Get(key)
	if !value.Is(jsontree.Array) && !value.Is(jsontree.Null) {
		r.fail("%q is not an array", key)
	}
	return value.List()
}

// timeLayouts are Elsa's, those that other tools rewrite it to, and one without an offset, which means UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05"}

// parseTime also reads SQLite's form, which has a space for the T. No text is the zero time.
func parseTime(text string) (t time.Time, ok bool) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, text == ""
}

// Elsa's enums, in the order of their numbers.
var (
	statuses         = []string{"Running", "Finished"}
	subStatuses      = []string{"Pending", "Executing", "Suspended", "Finished", "Cancelled", "Faulted", "Interrupted"}
	activityStatuses = []string{"Pending", "Running", "Completed", "Canceled", "Faulted"}
)

// eventNames are those of the engine itself. Activities add their own.
var eventNames = []string{"Started", "Completed", "Suspended", "Resumed", "Faulted", "Canceled"}

// enum spells a value as Elsa's API does. One that a later Elsa adds passes as it is.
func enum(n *jsontree.Node, names []string) string {
	text := strings.TrimSpace(n.Str())
	for i, name := range names {
		if strings.EqualFold(text, name) || text == strconv.Itoa(i) {
			return name
		}
	}
	return text
}

// freeForm returns a value that a database row holds as text in a Serialized column,
// or nil where there is nothing in it.
func freeForm(n *jsontree.Node, key string) *jsontree.Node {
	value := n.Get(key)
	if value.Is(jsontree.Null) {
		value = Unwrap(embedded(n.Get("serialized" + key)))
	}
	if value.Is(jsontree.Null) || value.Is(jsontree.Object) && len(value.Members) == 0 {
		return nil
	}
	return value
}

// lastNode returns the activity id at the end of a node id such as Workflow1:flow:mail.
func lastNode(nodeID string) string { return nodeID[strings.LastIndexByte(nodeID, ':')+1:] }
