package registry_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weaver/weaver/host/config"
)

// Calls reuse streams. Some are given up about when their answer comes, which must not reach the next caller.
func TestEveryCallGetsItsOwnAnswer(t *testing.T) {
	t.Parallel()
	const callers, calls = 8, 60
	h := hostWith(t, shared, behaviour{}, config.PluginOptions{})
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() {
			for n := range calls {
				size, patience := caller*calls+n+1, time.Hour
				if n%2 == 0 {
					patience = time.Duration(n*n) * time.Microsecond
				}
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				out, err := h.call(ctx, shared, "acme", act{Do: "size", To: strings.Repeat("x", size)}, nil)
				cancel()
				if gaveUp := n%2 == 0 && errors.Is(err, context.DeadlineExceeded); !gaveUp && (err != nil || out.Output != strconv.Itoa(size)) {
					t.Errorf("the call of size %d got %+v, %v", size, out, err)
				}
			}
		})
	}
	running.Wait()
}
