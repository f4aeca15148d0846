package store

import (
	"context"
	"fmt"
	"time"
)

// A host's seat is a lock of the session that pings. The server ends that session when it falls idle,
// so a host that lost power frees its seat too.
const (
	seatQuery = `SELECT pg_try_advisory_lock(hashtext(current_schema()), hashtext(?)) FROM set_config('idle_session_timeout', '5s', false)`
	seatWait  = 8 * time.Second
)

// TakeSeat refuses a host whose id another is using on a shared database. The two would fork
// one audit chain, and take each other's turns and writes for leftovers of a crash.
func (db *DB) TakeSeat(ctx context.Context, hostID string) error {
	if !db.Shared() {
		return nil
	}
	wait, stopWaiting := context.WithTimeout(ctx, seatWait)
	defer stopWaiting()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), seatWait+serverTimeout)
	defer cancel()
	for {
		var taken bool
		if err := db.health.line.WithContext(ctx).Raw(seatQuery, hostID).Scan(&taken).Error; err != nil {
			return fmt.Errorf("open the database: %w", err)
		} else if taken {
			db.health.seat.Store(&hostID)
			return nil
		}
		select {
		case <-wait.Done():
			return fmt.Errorf("a running host already has the id %s, so one data folder is a copy of the other: start each new host with an empty dataDir and the shared secretKey", hostID)
		case <-time.After(probeInterval):
		}
	}
}

// ping also takes the seat again, in case the connection is a new one.
func (db *DB) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	line := db.health.line.WithContext(ctx)
	if seat := db.health.seat.Load(); seat != nil {
		return line.Exec(seatQuery, *seat).Error
	}
	return line.Exec("SELECT 1").Error
}
