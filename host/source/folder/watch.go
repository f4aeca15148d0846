package folder

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleTime gathers the burst of events that one save or checkout makes.
	settleTime = 50 * time.Millisecond
	// rescanEvery catches what sends no event: network drives, the targets of links, a replaced folder.
	rescanEvery = 5 * time.Second
	// idleShare keeps rescans of a large folder to a small share of one core.
	idleShare = 50
)

// Run implements [source.Source].
func (s *Source) Run(ctx context.Context) {
	var events <-chan fsnotify.Event
	var overflows <-chan error
	watch := func(string) {}
	if watcher, err := fsnotify.NewWatcher(); err != nil {
		s.log.Warn("cannot watch the source folder, so changes take some seconds to show", "error", err)
	} else {
		defer watcher.Close()
		events, overflows, watch = watcher.Events, watcher.Errors, s.watchWith(watcher)
	}

	suspects := map[string]bool{}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for due := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			start := time.Now()
			watch(s.dir)
			s.refresh(walk{thorough: true, suspects: suspects, enter: watch})
			suspects, due = map[string]bool{}, false
			timer.Reset(max(rescanEvery, idleShare*time.Since(start)))
			continue
		case event := <-events:
			if name, err := filepath.Rel(s.dir, event.Name); err == nil {
				suspects[filepath.ToSlash(name)] = true
			}
		case err := <-overflows:
			s.log.Debug("file events were lost, so the folder is read again", "error", err)
		}
		if !due {
			due = true
			timer.Reset(settleTime)
		}
	}
}

// watchWith returns a function that watches a folder. A watch ends with its folder, so every pass adds all again.
func (s *Source) watchWith(watcher *fsnotify.Watcher) func(dir string) {
	var warn sync.Once
	return func(dir string) {
		if err := watcher.Add(dir); err != nil {
			warn.Do(func() {
				s.log.Warn("cannot watch a folder, so changes take some seconds to show", "folder", dir, "error", err)
			})
		}
	}
}
