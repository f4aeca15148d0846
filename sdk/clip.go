package sdk

import "strings"

// Clip shortens text to at most limit bytes, between characters, and ends what it cut with "…".
func Clip(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(limit-len(ellipsis), 0)], "") + ellipsis
}
