package registry

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestSlotsTakeTurnsBetweenTenants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(1)
		served := make(chan string, 8)
		impatient, giveUp := context.WithCancel(t.Context())
		for _, tenant := range []string{"busy", "busy", "busy", "gone", "busy", "quiet", "quiet"} {
			ctx := t.Context()
			if tenant == "gone" {
				ctx = impatient
			}
			go func() {
				if s.take(ctx, tenant) == nil {
					served <- tenant
				}
			}()
			synctest.Wait()
		}
		giveUp()
		var order []string
		for synctest.Wait(); len(served) > 0; synctest.Wait() {
			if len(served) > 1 {
				t.Fatal("two calls hold one slot")
			}
			order = append(order, <-served)
			s.give(order[len(order)-1])
		}
		if want := []string{"busy", "quiet", "busy", "quiet", "busy", "busy"}; !slices.Equal(order, want) || s.free != 1 {
			t.Errorf("served %v with %d free, want %v with 1", order, s.free, want)
		}
	})
}
