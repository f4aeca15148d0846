package workflow

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/sdk/jsontree"
)

// originalKey holds, as JSON in a string, the activity that an Elsa.NotFoundActivity stands in for.
const originalKey = "originalActivityJson"

// renameOriginal gives the new id to the copy from which Elsa restores an activity that is not installed.
func (m *merger) renameOriginal(a *merging, id string) {
	original := a.stored.Get(originalKey)
	if isEmpty(original) {
		return
	}
	if renamed, ok := withID(original.Str(), id); ok {
		a.stored.Set(originalKey, jsontree.NewString(renamed))
	} else {
		m.fault(a.at.member("id"), "activity-not-installed", "Keep its id, or replace the activity.",
			"The type of this activity is not installed and Elsa's copy of it cannot be read, so Elsa would restore the old id.")
	}
}

// withID changes the id in the text of an activity, and no other byte. A stand-in can stand in for another.
func withID(activity, id string) (renamed string, ok bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(activity), jsontext.AllowDuplicateNames(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return "", false
	}
	var out strings.Builder
	done := 0
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return "", false
		}
		key := name.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return "", false
		}
		replacement := id
		if strings.EqualFold(key, originalKey) && value.Kind() == '"' {
			inner, _ := jsontree.Parse(value) // The decoder has read it.
			if replacement, ok = withID(inner.Str(), id); !ok {
				return "", false
			}
		} else if !strings.EqualFold(key, "id") {
			continue
		}
		end := int(decoder.InputOffset())
		out.WriteString(activity[done : end-len(value)])
		out.Write(jsontree.NewString(replacement).JSON())
		done = end
	}
	return out.String() + activity[done:], done > 0
}
