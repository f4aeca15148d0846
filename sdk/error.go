package sdk

import (
	"context"
	"errors"
	"fmt"
)

// Code is the stable name of a kind of failure. Test for one with errors.Is.
type Code string

// The codes, grouped by the HTTP status that the host gives them.
const (
	InvalidArgument       Code = "invalid-argument"
	UnsupportedAttachment Code = "unsupported-attachment"

	Unauthenticated Code = "unauthenticated"

	Forbidden    Code = "forbidden"
	OutOfScope   Code = "out-of-scope"
	ToolDisabled Code = "tool-disabled"

	NotFound Code = "not-found"

	Conflict      Code = "conflict"
	StaleBaseline Code = "stale-baseline"

	TooLarge Code = "too-large"

	ValidationFailed Code = "validation-failed"

	RateLimited Code = "rate-limited"

	Internal Code = "internal"

	ProviderUnavailable Code = "provider-unavailable"
	PluginUnavailable   Code = "plugin-unavailable"
	SourceUnavailable   Code = "source-unavailable"
	StoreUnavailable    Code = "store-unavailable"
	Cancelled           Code = "cancelled"

	DeadlineExceeded Code = "deadline-exceeded"
)

func (c Code) Error() string { return string(c) }

// Error is a failure that a person or a model can act on.
type Error struct {
	Code Code
	// Message is a sentence or two that says what went wrong and what to do.
	Message string
}

// Errorf returns an [*Error].
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Code }

// AsError finds the [*Error] in err, or classifies err as one.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{DeadlineExceeded, "The call ran out of time. Ask for less, or try again."}
	case errors.Is(err, context.Canceled):
		return &Error{Cancelled, "The call was cancelled."}
	default:
		return &Error{Internal, err.Error()}
	}
}
