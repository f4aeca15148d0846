package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/service"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

func bound(t *testing.T, raw *sdk.RawResult, limits sdk.Limits, paging func() sdk.Paging) *jsontree.Node {
	t.Helper()
	redactor, err := redact.New(redact.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := redactResult(raw, &service.Session{Limits: limits}, redactor)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := result.fit(limits.MaxBytes, paging)
	if err != nil || len(encoded) > limits.MaxBytes {
		t.Fatalf("%d bytes for a limit of %d, %v", len(encoded), limits.MaxBytes, err)
	}
	tree, err := jsontree.Parse(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// Whatever the sizes, following cursors gives every item once, within the limits.
func TestPagesLoseNoItem(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		text := func(most int) string { return strings.Repeat("é\"<\x01", random.IntN(most)) }
		limits := sdk.Limits{MaxItems: 1 + random.IntN(10), MaxBytes: 1024 + random.IntN(4000)}
		all := make([]jsontext.Value, 1+random.IntN(30))
		for i := range all {
			all[i], _ = jsontree.Encode(map[string]any{"id": i, "list": make([]int, random.IntN(300)), "text": text(1 << random.IntN(11))})
		}
		seen, paging := 0, sdk.Paging{}
		for more := true; more; {
			page, err := sdk.PageOf(all, paging, 12)
			if err != nil {
				t.Fatal(err)
			}
			raw := page.Result(text(200))
			raw.Items, raw.Warnings = append([]jsontext.Value(nil), raw.Items...), []string{text(200), text(20)}
			raw.Evidence = []sdk.Evidence{{Kind: "Run", ReferenceID: text(50)}}
			result := bound(t, &raw, limits, func() sdk.Paging { return paging })
			items := result.Get("items").List()
			if len(items) == 0 || len(items) > limits.MaxItems || len(items) != result.Get("returned").Int() || result.Get("total").Int() != len(all) {
				t.Fatalf("seed %d: %s", seed, result.JSON())
			}
			for _, item := range items {
				if item.Get("id").Str() != fmt.Sprint(seen) {
					t.Fatalf("seed %d: got %s, want item %d", seed, item.JSON(), seen)
				}
				seen++
			}
			paging.Cursor = result.Get("cursor").Str()
			more = paging.Cursor != ""
		}
		if seen != len(all) {
			t.Fatalf("seed %d: saw %d of %d items", seed, seen, len(all))
		}
	}
}

func TestACutDraftHasNoRevisionAndNoHalfSecret(t *testing.T) {
	script := strings.Repeat("Server=db;Password=Spr0cket-Gravel-77;", 400)
	item := fmt.Sprintf(`{"id":"v1","revision":"abc123","draft":{"script":%q}}`, script)
	result := bound(t, &sdk.RawResult{Items: []jsontext.Value{jsontext.Value(item)}}, sdk.Limits{MaxItems: 5, MaxBytes: 2000}, nil)
	got := result.Get("items").List()[0]
	if !result.Get("truncated").True() || got.Get("revision") != nil || got.Get("id").Str() != "v1" ||
		len(result.Get("warnings").List()) != 1 || strings.Contains(string(result.JSON()), "Spr") {
		t.Errorf("got %s", result.JSON())
	}
}
