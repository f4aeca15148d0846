package audit

import (
	"context"
	"time"

	"github.com/weaver/weaver/host/telemetry"
)

// observe traces and times a write, until the function that it returns is given the write's error.
func observe(ctx context.Context, entries []Entry) func(error) {
	started := time.Now()
	_, span := telemetry.Start(ctx, "write", "audit")
	return func(err error) {
		span.End(err)
		telemetry.AuditWritten(time.Since(started), err)
		for i := 0; i < len(entries) && err == nil; i++ {
			telemetry.Audited(entries[i].Tenant, string(entries[i].Type))
		}
	}
}
