package copilot

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAFrozenCLIIsDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		discarded := 0
		r := runtime{discard: func() { discarded++ }}
		silence := func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := r.ask(impatient, silence); !errors.Is(err, context.DeadlineExceeded) || discarded != 0 {
			t.Errorf("a caller that left: got %v and %d discarded", err, discarded)
		}
		if err := r.ask(t.Context(), silence); !errors.Is(err, errStopped) || discarded != 1 {
			t.Errorf("a silent CLI: got %v and %d discarded", err, discarded)
		}
	})
}
