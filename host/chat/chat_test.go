package chat

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk"
)

// Conversations are tested through the built programs. These cover the pure parts.

func TestPublicError(t *testing.T) {
	redactor, err := redact.New(redact.Rules{Values: []string{"k3y-of-the-h0st"}})
	if err != nil {
		t.Fatal(err)
	}
	for message, want := range map[string]string{
		`Post "http://models.corp/v1?key=1": refused`:       `Post "[address]": refused`,
		"dial tcp 10.1.2.3:443 and [fd00::1]:80 failed":     "dial tcp [address] and [address] failed",
		"lookup gpu-7.internal:8000 with k3y-of-the-h0st":   "lookup [address] with [REDACTED]",
		"Use host:port, starting with http:// or https://.": "Use host:port, starting with http:// or https://.",
	} {
		got := sdk.AsError(publicError(&sdk.Error{Code: "made-up", Message: message}, redactor))
		if got.Message != want || got.Code != sdk.ProviderUnavailable {
			t.Errorf("got %s %q, want %q", got.Code, got.Message, want)
		}
	}
}

func TestHistoryKeepsTheNewestWithinItsRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := rapid.IntRange(0, 3000).Draw(t, "room")
		text := func() string { return strings.Repeat("x", rapid.IntRange(1, 300).Draw(t, "size")) }
		h, offered := history{room: room}, 0
		for range rapid.IntRange(1, 12).Draw(t, "turns") {
			turn := []sdk.Message{
				{Role: sdk.User, Text: text(), Context: text()},
				{Role: sdk.Assistant, Calls: []sdk.ToolExchange{{Result: sdk.ToolResult{Content: text()}}}},
				{Role: sdk.Assistant, Text: text()},
			}
			if offered += sizeOf(turn); !h.prepend(turn) {
				break
			}
		}
		kept := h.messages()
		if size := sizeOf(kept); size > room || h.cut != (size < offered) {
			t.Fatalf("kept %d of %d bytes in %d, and cut is %t", size, offered, room, h.cut)
		}
		whole := false
		for i, message := range kept {
			if i == 0 && message.Role != sdk.User || message.Role == sdk.User && whole && message.Context == "" {
				t.Fatalf("message %d breaks the order: %+v", i, kept)
			}
			whole = whole || message.Context != ""
		}
	})
}
