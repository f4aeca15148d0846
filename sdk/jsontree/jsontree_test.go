package jsontree_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weaver/weaver/sdk/jsontree"
)

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func TestRoundTripKeepsOrderAndDigits(t *testing.T) {
	const text = `{"z":12345678901234567890123,"A":[1.50,1e3,null,true],"a":"é\n<b>","z":{}}`
	if got := string(parse(t, text).Clone().JSON()); got != text {
		t.Errorf("got %s", got)
	}
}

func TestLookupIsAsTolerantAsElsa(t *testing.T) {
	node := parse(t, `{"Root":{"Version":"3","IsLatest":"True"},"a":1.0,"A":2}`)
	if node.Get("root", "version").Int() != 3 || !node.Get("root", "isLatest").True() {
		t.Error("PascalCase keys or quoted scalars were not read")
	}
	if node.Get("a").Int() != 1 || node.Get("none", "deeper") != nil {
		t.Error("an exact key must win, and an absent one be nil")
	}
	node.Set("root", jsontree.NewInt(0)).Delete("a")
	if got := string(node.JSON()); got != `{"Root":0}` {
		t.Errorf("got %s", got)
	}
}

func TestEqualIgnoresOnlyMemberOrder(t *testing.T) {
	a := parse(t, `{"a":1,"b":[1,2]}`)
	for text, want := range map[string]bool{`{"b":[1,2],"a":1}`: true, `{"a":1,"b":[2,1]}`: false, `{"a":"1","b":[1,2]}`: false, `{"a":1}`: false} {
		b := parse(t, text)
		if a.Equal(b) != want || (string(a.Canonical()) == string(b.Canonical())) != want {
			t.Errorf("%s: want equal = %v", text, want)
		}
	}
}

func TestParseFileReadsWhatEditorsSave(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"a":["é"]}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"\uFEFF{\"a\":[\"é\"]}", "{\r\n/* c */\"a\":[\"é\",],\r\n} // end", wide} {
		node, err := jsontree.ParseFile([]byte(text))
		if err != nil || string(node.JSON()) != `{"a":["é"]}` {
			t.Errorf("%q: got %s, %v", text, node.JSON(), err)
		}
	}
}

func TestErrorsNameTheCauseAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"// c\n{\"a\":\n hunter2}": "line 3, column 2: invalid value",
		" \r\n":                    "the text is empty",
		`{"a":1`:                   "unexpected EOF",
		"{\"a\":\"\xe9\"}":         "invalid UTF-8",
		strings.Repeat("[", 1000):  "levels deep",
	} {
		_, err := jsontree.ParseFile([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

// Parts of a tree lie side by side in memory, and keys are shared.
func TestGrowingOnePartSparesTheOthers(t *testing.T) {
	const objects = 50
	original := "[" + strings.Repeat(`{"a\u0062":[1],"":2,"ab\"":3},`, objects) + "0]"
	parsed, err := jsontree.Parse([]byte(original))
	if err != nil {
		t.Fatal(err)
	}
	for _, tree := range []*jsontree.Node{parsed.Clone(), parsed} {
		for _, object := range tree.Items[:objects] {
			list := object.Set("c", nil).Get("ab")
			list.Items = append(list.Items, jsontree.NewInt(4))
		}
		if got, want := string(tree.JSON()), "["+strings.Repeat(`{"ab":[1,4],"":2,"ab\"":3,"c":null},`, objects)+"0]"; got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestParseFileFuncReplacesOnlyTheObjectsOfTopLists(t *testing.T) {
	for text, want := range map[string]string{
		`[{"id":1,"in":[{"id":2}]},3,{"id":4}]`:                  `[1,3,4]`,
		`{"one":{"id":1,"in":[{"id":2}]},"items":[{"id":3}]}`:    `{"one":{"id":1,"in":[{"id":2}]},"items":[3]}`,
		`{"items":[{"id":1}, /* read twice */ {"id":2},],"n":2}`: `{"items":[1,2],"n":2}`,
	} {
		tree, err := jsontree.ParseFileFunc([]byte(text), func(object *jsontree.Node) *jsontree.Node { return object.Get("id") })
		if err != nil || string(tree.JSON()) != want {
			t.Errorf("%s gave %s, %v; want %s", text, tree.JSON(), err, want)
		}
	}
}
