package store

import (
	"time"

	"github.com/google/uuid"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Time is a column that holds microseconds since 1970, and is RFC 3339 in JSON. Zero means never.
type Time int64

// Now returns the current time.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts a time.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Time converts back, to UTC.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

// MarshalJSON writes RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) { return jsontree.Encode(t.Time()) }

// NewID returns a unique id. Ids sort by when they were made.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// IsID reports whether text has the form that [NewID] gives.
func IsID(text string) bool { return uuid.Validate(text) == nil }
