package sdk_test

import (
	"errors"
	"testing"

	"github.com/weaver/weaver/sdk"
)

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{"", "!", "LTE6", "OTIyMzM3MjAzNjg1NDc3NTgwNzo", sdk.Position{Skip: 2, After: "a:b"}.Cursor()} {
		f.Add(cursor, 0, 1)
	}
	f.Fuzz(func(t *testing.T, cursor string, skip, take int) {
		paging, all := sdk.Paging{Cursor: cursor, Skip: skip, Take: take}, []int{0, 1, 2, 3, 4, 5, 6}
		start, err := paging.Start()
		if err != nil {
			if !errors.Is(err, sdk.InvalidArgument) {
				t.Fatalf("got %v", err)
			}
			return
		}
		if again, err := (sdk.Paging{Cursor: start.Cursor()}).Start(); again != start || err != nil {
			t.Fatalf("%+v came back as %+v, %v", start, again, err)
		}
		// From any start, the cursors lead over each remaining item once.
		next := min(start.Skip, len(all))
		for more := true; more; {
			page, err := sdk.PageOf(all, paging, 3)
			if err != nil || len(page.Items) > 3 || len(page.Items) == 0 && page.Cursor != "" {
				t.Fatalf("got %+v, %v", page, err)
			}
			for _, item := range page.Items {
				if next++; item != next-1 {
					t.Fatalf("got %d, want %d", item, next-1)
				}
			}
			paging.Cursor, more = page.Cursor, page.Cursor != ""
		}
		if next != len(all) {
			t.Fatalf("the pages ended before %d", next)
		}
	})
}
