package chat

import (
	"context"
	"errors"
	"time"

	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk"
)

const (
	// leaseTime is how long a host may be silent before others end its turns. It also covers their clocks' difference.
	leaseTime = 15 * time.Second
	// A host that shares its database hears of cancellations there, so it looks more often.
	sharedSweep, privateSweep = 250 * time.Millisecond, time.Second
	expiredAtOnce             = 100
	// usageDays is how long the tenants' daily counts are kept. The audit keeps each turn's.
	usageDays = 7
)

func leaseEnd() store.Time { return store.TimeOf(time.Now().Add(leaseTime)) }

func (s *Service) supervise() {
	interval := privateSweep
	if s.DB.Shared() {
		interval = sharedSweep
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var expired time.Time
	for {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		}
		s.report(s.sweep(s.life))
		if time.Since(expired) > min(time.Minute, s.Config.Load().Chat.Retention/2) {
			more, err := s.expire(s.life)
			if s.report(err); !more {
				expired = time.Now()
			}
		}
	}
}

// runningTurn is what a sweep reads of a conversation.
type runningTurn struct {
	ID, TurnID, HostID  string
	LeaseUntil          store.Time
	Cancelling, Noticed bool
}

// sweep renews this host's leases, passes on what other hosts ask of its turns, and ends the turns that nobody runs.
func (s *Service) sweep(ctx context.Context) error {
	var turns []runningTurn
	err := s.DB.Read(ctx).Raw(`SELECT id, turn_id, host_id, lease_until, cancelling,
		id IN (SELECT conversation_id FROM chat_notices WHERE conversation_id = conversations.id AND NOT streamed) AS noticed
		FROM conversations WHERE running = TRUE`).Scan(&turns).Error
	host, renew := s.Audit.HostID(), false
	for _, r := range turns {
		left := time.Until(r.LeaseUntil.Time())
		if t := s.localTurn(r.TurnID); t != nil {
			renew = renew || s.DB.Shared() && left < leaseTime*2/3
			if r.Cancelling {
				t.abort(errCancelled)
			} else if r.Noticed {
				t.journal.notice()
			}
		} else if r.HostID == host || !s.DB.Shared() || left < 0 {
			err = errors.Join(err, s.interrupt(ctx, r))
		}
	}
	if renew {
		_, failure := s.change(`UPDATE conversations SET lease_until = $1 WHERE running = TRUE AND host_id = $2`, int64(leaseEnd()), host)
		err = errors.Join(err, failure)
	}
	return err
}

// interrupt ends a turn whose host will not.
func (s *Service) interrupt(ctx context.Context, r runningTurn) error {
	var c conversation
	var row storedTurn
	db := s.DB.Read(ctx)
	err := errors.Join(
		db.Where("id = ?", r.ID).Find(&c).Error,
		db.Select("input_tokens", "output_tokens").Where("conversation_id = ? AND id = ?", r.ID, r.TurnID).Find(&row).Error)
	if err != nil || !c.Running || c.TurnID != r.TurnID {
		return err
	}
	var usage Usage
	usage.add(sdk.Usage{InputTokens: row.InputTokens, OutputTokens: row.OutputTokens})
	end := endOf(r.TurnID, usage, errInterrupted)
	err = s.Audit.Commit(ctx, func(tx *store.Tx) error {
		if err := endTurn(tx, c.end(), []Event{end.event()}, end); err != nil {
			return err
		}
		// The stream died with its host, which sends events as soon as they are stored.
		_, err := execute(tx, `UPDATE conversations SET delivered = $1, broken_at = $2 WHERE id = $3 AND broken_at = 0 AND watched_until < $2`,
			c.LastSequence, int64(store.Now()), c.ID)
		return err
	}, end.entry(c.TenantID, c.ActorID, c.ID))
	if errors.Is(err, errMoved) {
		return nil
	}
	return err
}

// expire removes some of the conversations that have been idle for longer than the retention.
func (s *Service) expire(ctx context.Context) (more bool, err error) {
	before := store.TimeOf(time.Now().Add(-s.Config.Load().Chat.Retention))
	var old []conversation
	err = s.DB.Read(ctx).Select("id", "turn_id").Where("running = FALSE AND active_at < ?", before).Limit(expiredAtOnce).Find(&old).Error
	if err != nil || len(old) == 0 {
		return false, err
	}
	err = s.DB.Write(func(tx *store.Tx) error {
		for _, c := range old {
			if _, err := remove(tx, &c); err != nil {
				return err
			}
		}
		_, err := execute(tx, `DELETE FROM chat_usage WHERE day < $1`, time.Now().UTC().AddDate(0, 0, -usageDays).Format(time.DateOnly))
		return err
	})
	return err == nil && len(old) == expiredAtOnce, err
}
