package scope

import (
	"time"

	"github.com/weaver/weaver/sdk"
)

const (
	week = 7 * 24 * time.Hour
	// latency lets "from seven days ago" pass although the call arrives a little after that was worked out.
	latency = 5 * time.Minute
)

// IsShort reports whether a period spans at most seven days, and so is a scope by itself.
func IsShort(period sdk.TimeRange, now time.Time) bool {
	if period.To.IsZero() {
		period.To = now.Add(-latency)
	}
	return !period.From.IsZero() && period.To.Sub(period.From) <= week
}

// Describe puts a period that has at least one end into words.
func Describe(period sdk.TimeRange) string {
	from, to := period.From.UTC().Format(time.RFC3339), period.To.UTC().Format(time.RFC3339)
	switch {
	case period.To.IsZero():
		return "since " + from
	case period.From.IsZero():
		return "until " + to
	}
	return from + " to " + to
}

func intersect(a, b sdk.TimeRange) sdk.TimeRange {
	if b.From.After(a.From) {
		a.From = b.From
	}
	if a.To.IsZero() || !b.To.IsZero() && b.To.Before(a.To) {
		a.To = b.To
	}
	return a
}

func contains(period sdk.TimeRange, t time.Time) bool {
	return isOpen(period) || !t.IsZero() && !t.Before(period.From) && (period.To.IsZero() || !t.After(period.To))
}

func isOpen(period sdk.TimeRange) bool { return period.From.IsZero() && period.To.IsZero() }

func isEmpty(period sdk.TimeRange) bool { return !period.To.IsZero() && period.To.Before(period.From) }
