package chat

import (
	"context"
	"sync"
	"time"

	"github.com/weaver/weaver/host/store"
)

const (
	// noticeTime is how long a repeated message waits for the old stream to be found broken.
	noticeTime = 500 * time.Millisecond
	// vouchInterval is how often a reader tells another host that it is still there.
	vouchInterval = time.Second
)

// reconnect handles a message that repeats the latest one. It resumes that turn if the client says
// where it was, or if its stream broke within the grace window. Otherwise the message is a new one.
func (st *Stream) reconnect(ctx context.Context, c *conversation, lastEventID *int64) (resumed bool, err error) {
	if lastEventID != nil {
		return true, st.resume(c, *lastEventID)
	}
	s, now := st.service, c
	for deadline := time.Now().Add(noticeTime); now.BrokenAt == 0 && time.Now().Before(deadline); time.Sleep(pollInterval / 5) {
		// Asked before the row is read, since a stream records its break before it closes.
		open := s.isOpen(c.StreamID)
		if now, err = s.find(ctx, st.caller, c.ID); err != nil {
			return false, err
		}
		if !open && !now.Running {
			break
		}
	}
	if now.TurnID != c.TurnID || now.BrokenAt == 0 || time.Since(now.BrokenAt.Time()) > s.Config.Load().Chat.ReconnectGrace {
		return false, nil
	}
	if err := st.resume(now, now.Delivered); err != nil || st.delivers {
		return true, err
	}
	return false, errBusy
}

func (s *Service) isOpen(streamID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams[streamID] != nil
}

// resume continues after a sequence, and takes over the delivery unless another stream just has.
func (st *Stream) resume(c *conversation, after int64) (err error) {
	st.conversationID, st.after = c.ID, after
	st.delivers, err = st.service.change(`UPDATE conversations SET stream_id = $1, broken_at = 0 WHERE id = $2 AND stream_id = $3`, st.id, c.ID, c.StreamID)
	return err
}

func (st *Stream) recordBreak() {
	_, err := st.service.change(`UPDATE conversations SET delivered = $1, broken_at = $2 WHERE id = $3 AND stream_id = $4`,
		st.after, int64(store.Now()), st.conversationID, st.id)
	st.service.report(err)
}

// vouch keeps a turn on another host alive.
func (st *Stream) vouch() {
	if time.Since(st.vouched) < vouchInterval {
		return
	}
	st.vouched = time.Now()
	_, err := st.service.change(`UPDATE conversations SET watched_until = $1 WHERE id = $2`, int64(store.TimeOf(st.vouched.Add(2*vouchInterval))), st.conversationID)
	st.service.report(err)
}

// watch counts a turn's readers on its own host, and times the grace window while there are none.
type watch struct {
	mu      sync.Mutex
	readers int
	alone   *time.Timer
	stopped bool
}

func (st *Stream) watch(t *turn) {
	st.turn = t
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.watch.readers++
	t.watch.disarm()
}

func (t *turn) leave() {
	t.watch.mu.Lock()
	defer t.watch.mu.Unlock()
	t.watch.readers--
	t.abandonAfter(t.service.Config.Load().Chat.ReconnectGrace)
}

// abandonAfter needs the watch's lock.
func (t *turn) abandonAfter(wait time.Duration) {
	w := &t.watch
	if w.readers > 0 || w.stopped {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		c, err := t.service.find(t.ctx, t.caller, t.calls.ConversationID)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.alone != timer {
			return
		}
		if err == nil {
			if left := time.Until(c.WatchedUntil.Time().Add(t.service.Config.Load().Chat.ReconnectGrace)); left > 0 {
				t.abandonAfter(left)
				return
			}
		}
		t.abort(errAbandoned)
	})
	w.alone = timer
}

func (w *watch) disarm() {
	if w.alone != nil {
		w.alone.Stop()
		w.alone = nil
	}
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.disarm()
}
