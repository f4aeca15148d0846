package gate

import (
	"sync"

	"golang.org/x/time/rate"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/sdk"
)

type actorKey struct {
	tenant, actor string
	perMinute     int
}

// rates holds a token bucket per actor. Only signed-in actors get one, which bounds their number.
type rates struct{ buckets sync.Map }

// Throttle counts one call against the actor's rate limit.
func (g *Gate) Throttle(caller *auth.Caller) error {
	perMinute := g.Config.Load().Limits.CallsPerMinute
	if perMinute == 0 {
		return nil
	}
	key := actorKey{caller.Tenant, caller.Actor, perMinute}
	bucket, ok := g.rates.buckets.Load(key)
	if !ok {
		bucket, _ = g.rates.buckets.LoadOrStore(key, rate.NewLimiter(rate.Limit(perMinute)/60, perMinute))
	}
	if !bucket.(*rate.Limiter).Allow() {
		return sdk.Errorf(sdk.RateLimited, "You made more than %d calls in a minute. Wait a moment, or have limits.callsPerMinute raised.", perMinute)
	}
	return nil
}
