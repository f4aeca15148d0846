package jsontree_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/weaver/weaver/sdk/jsontree"
)

func decodeByStandardLibrary(t *testing.T, data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	return value
}

// FuzzParse holds the parser to the standard library's reading, and a file to the same value however an editor saves it.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": [1.10, -0, 1e400, 12345678901234567890123], "A": {"": null}, "s": "\u0022\ud83d\ude00 // \\"}`))
	f.Add([]byte("\xef\xbb\xbf{\"a\": [true,], /* note */}\r\n// end"))
	f.Add([]byte("\xff\xfe[\x001\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := jsontree.ParseFile(data); err == nil && !json.Valid(file.JSON()) {
			t.Fatalf("%q is written as %q", data, file.JSON())
		}
		tree, err := jsontree.Parse(data)
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Fatalf("%q was accepted", data)
		}
		written := tree.JSON()
		if utf8.Valid(data) && !reflect.DeepEqual(decodeByStandardLibrary(t, data), decodeByStandardLibrary(t, written)) {
			t.Fatalf("%q is written as %q", data, written)
		}
		saved := append([]byte("\ufeff// top\r\n"), bytes.ReplaceAll(tree.Indented(), []byte("\n"), []byte(" /* , */\r\n"))...)
		if again, err := jsontree.ParseFile(saved); err != nil || !bytes.Equal(again.JSON(), written) {
			t.Fatalf("%q is read as %q: %v", saved, again.JSON(), err)
		}
	})
}
