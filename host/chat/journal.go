package chat

import (
	"slices"
	"sync"

	"github.com/weaver/weaver/host/store"
)

// maxBacklog is how many events may wait for the disk before deltas are joined.
const maxBacklog = 16

// journal is the events of a running turn. Adding never waits: whatever gathers
// during one commit goes into the next. Readers see an event once it is on disk.
type journal struct {
	db *store.DB
	// failed is told when events cannot be stored.
	failed  func(error)
	flushes sync.WaitGroup

	mu      sync.Mutex
	end     position
	pending []Event
	// held is text that is kept out of a full backlog.
	held heldText
	// speaking says that the latest event is a delta, after which a notice would split the answer.
	speaking bool
	noticed  bool
	flushing bool
	// closed stops all but the turn's last write.
	closed bool

	stored  []Event
	changed chan struct{}
}

type heldText struct {
	messageID string
	text      []byte
}

func (j *journal) add(kind EventType, data any) {
	event := newEvent(kind, data)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.release()
	j.pending, j.speaking = append(j.pending, event), false
	j.wake()
}

func (j *journal) addText(messageID, text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.held, j.speaking = heldText{messageID, append(j.held.text, text...)}, true
	if len(j.pending) < maxBacklog {
		j.release()
	}
	j.wake()
}

func (j *journal) release() {
	if len(j.held.text) > 0 {
		j.pending = append(j.pending, newEvent(AssistantDelta, TextData{j.held.messageID, string(j.held.text)}))
		j.held.text = j.held.text[:0]
	}
}

// notice has the waiting proposal updates streamed as soon as they would not split an answer.
func (j *journal) notice() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.noticed = true; len(j.stored) > 0 {
		j.wake()
	}
}

func (j *journal) wake() {
	if !j.flushing && !j.closed {
		j.flushing = true
		j.flushes.Go(j.flush)
	}
}

func (j *journal) flush() {
	for {
		j.mu.Lock()
		j.release()
		batch, end, notices := j.pending, j.end, j.noticed && !j.speaking
		if j.closed || len(batch) == 0 && !notices {
			j.flushing = false
			j.mu.Unlock()
			return
		}
		j.pending, j.noticed = nil, j.noticed && !notices
		j.mu.Unlock()

		var events []Event
		err := j.db.Write(func(tx *store.Tx) (err error) {
			if events = batch; notices {
				if events, err = withNotices(tx, end.conversationID, batch); err != nil {
					return err
				}
			}
			return end.advance(tx, events)
		})
		if err == nil {
			j.publish(events)
			continue
		}
		j.mu.Lock()
		j.pending, j.closed = slices.Concat(batch, j.pending), true
		j.mu.Unlock()
		j.failed(err)
	}
}

// close returns the events that are not stored yet, and where they belong.
func (j *journal) close() ([]Event, position) {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.flushes.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.release()
	return j.pending, j.end
}

// publish shows stored events to readers.
func (j *journal) publish(events []Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stored = append(j.stored, events...)
	j.end.sequence = j.stored[len(j.stored)-1].Sequence
	close(j.changed)
	j.changed = make(chan struct{})
}

// since returns the events after a sequence, whether the turn is over, and what to wait on for more.
// changed is nil if the journal does not reach back that far.
func (j *journal) since(sequence int64) (events []Event, over bool, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.stored) == 0 || sequence < j.stored[0].Sequence-1 {
		return nil, false, nil
	}
	seen := min(sequence, j.end.sequence) - j.stored[0].Sequence + 1
	return j.stored[seen:], j.stored[len(j.stored)-1].Type.EndsTurn(), j.changed
}
