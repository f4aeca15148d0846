package chat

import (
	"context"
	"slices"
	"time"

	"github.com/weaver/weaver/host/auth"
	"github.com/weaver/weaver/host/store"
)

const (
	// pollInterval is how often the database is asked about a turn that runs on another host.
	pollInterval = 50 * time.Millisecond
	eventsAtOnce = 100
)

// Stream is one client's reading of a conversation. It pulls events at its own pace, so it holds up nobody.
// [Stream.Follow] must be called, once.
type Stream struct {
	service        *Service
	caller         *auth.Caller
	id             string
	conversationID string
	// after is the last sequence that the client has been sent.
	after int64
	// oneTurn ends the stream with the first turn that ends in it.
	oneTurn bool
	// delivers says that the conversation's row names this stream, which must then record where it broke.
	delivers bool

	// turn is the running turn, if it runs on this host.
	turn *turn
	// vouched is when another host was last told that its turn has a reader.
	vouched time.Time
}

// Events opens the events after lastEventID, or all of them if that is nil. The stream ends when no turn is running.
func (s *Service) Events(ctx context.Context, caller *auth.Caller, id string, lastEventID *int64) (*Stream, error) {
	return s.openStream(caller, func(stream *Stream) error {
		c, err := s.find(ctx, caller, id)
		if err != nil {
			return err
		}
		stream.conversationID = c.ID
		if err := s.streamNotices(ctx, c); err != nil || lastEventID == nil {
			return err
		}
		return stream.resume(c, *lastEventID)
	})
}

// openStream counts a stream against its tenant's limits, and has position say where it reads.
func (s *Service) openStream(caller *auth.Caller, position func(*Stream) error) (*Stream, error) {
	if err := caller.Require(auth.Chat); err != nil {
		return nil, err
	}
	if err := s.Gate.Throttle(caller); err != nil {
		return nil, err
	}
	stream := &Stream{service: s, caller: caller, id: store.NewID()}
	s.mu.Lock()
	err := s.count(&s.loadOf(caller.Tenant).streams, "open streams")
	if err == nil {
		s.streams[stream.id] = stream
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if err := position(stream); err != nil {
		stream.close()
		return nil, err
	}
	return stream, nil
}

func (st *Stream) close() {
	s := st.service
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, st.id)
	s.loadOf(st.caller.Tenant).streams--
}

// Follow passes events to send until the stream ends, and no events when a heartbeat is due.
// An error from send, or the end of ctx, breaks the stream; the turn goes on for the grace window.
func (st *Stream) Follow(ctx context.Context, send func([]Event) error) error {
	defer st.close()
	err := st.follow(ctx, send)
	if st.turn != nil {
		st.turn.leave()
	}
	if err != nil && st.delivers {
		st.recordBreak()
	}
	return err
}

func (st *Stream) follow(ctx context.Context, send func([]Event) error) error {
	interval := st.service.Config.Load().Chat.Heartbeat
	heartbeat := time.NewTimer(interval)
	defer heartbeat.Stop()
	for {
		events, over, changed, err := st.next(ctx)
		if err == nil && len(events) > 0 {
			if err = ctx.Err(); err == nil {
				err = send(events)
			}
			if err == nil {
				st.after = events[len(events)-1].Sequence
				heartbeat.Reset(interval)
			}
		}
		if err != nil || over {
			return err
		}
		if len(events) > 0 {
			continue
		}
		// A turn on this host always ends before the host does.
		var poll <-chan time.Time
		var stopping <-chan struct{}
		if changed == nil {
			poll, stopping = time.After(pollInterval), st.service.life.Done()
		}
		select {
		case <-changed:
		case <-poll:
		case <-stopping:
			return errStopping
		case <-ctx.Done():
			return ctx.Err()
		case <-heartbeat.C:
			heartbeat.Reset(interval)
			if err := send(nil); err != nil {
				return err
			}
		}
	}
}

// next returns the events that are ready, from memory if it can. changed is nil if they came from the database.
func (st *Stream) next(ctx context.Context) (events []Event, over bool, changed <-chan struct{}, err error) {
	if st.turn != nil {
		if events, over, changed = st.turn.journal.since(st.after); changed != nil {
			return events, over, changed, nil
		}
	}
	// The row is read first: if it says that no turn is running, the events that follow are all there are.
	s := st.service
	c, err := s.find(ctx, st.caller, st.conversationID)
	if err != nil {
		return nil, false, nil, err
	}
	if c.Running && st.turn == nil {
		if t := s.localTurn(c.TurnID); t != nil {
			st.watch(t)
		} else {
			st.vouch()
		}
	}
	if c.LastSequence > st.after {
		err = s.DB.Read(ctx).Where("conversation_id = ? AND sequence > ?", c.ID, st.after).Order("sequence").Limit(eventsAtOnce).Find(&events).Error
	}
	if end := slices.IndexFunc(events, func(e Event) bool { return e.Type.EndsTurn() }); end >= 0 && st.oneTurn {
		return events[:end+1], true, nil, nil
	}
	return events, !c.Running && len(events) < eventsAtOnce, nil, s.DB.Failed(err)
}
