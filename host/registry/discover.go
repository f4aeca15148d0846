package registry

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/weaver/weaver/sdk"
)

const (
	// rescanInterval catches what notifications miss: network disks, swapped links, new folders.
	rescanInterval = 2 * time.Second
	// settleTime lets a burst of writes end before a file is read.
	settleTime = 50 * time.Millisecond
	// absenceGrace covers the moment between removing a binary and writing its successor.
	absenceGrace = 400 * time.Millisecond
	// patience is how long one slow plugin may hold up the host; it may hold up another plugin for half that.
	patience = 3 * time.Second
)

// file is a plugin binary as last seen. A zero file is none.
type file struct {
	name, path string
	info       fs.FileInfo
}

func (a file) same(b file) bool {
	return a.path == b.path && os.SameFile(a.info, b.info) &&
		a.info.ModTime().Equal(b.info.ModTime()) && a.info.Size() == b.info.Size() && a.info.Mode() == b.info.Mode()
}

// list finds the binaries, oldest first. Of two with one name, that of the earlier folder counts.
func list(dirs []string) []file {
	found := map[string]file{}
	for _, dir := range slices.Backward(dirs) {
		entries, _ := os.ReadDir(dir) // A folder may appear later.
		for _, entry := range entries {
			name, isPlugin := strings.CutPrefix(entry.Name(), BinaryPrefix)
			// Checksums, backups and downloads under way lie beside binaries.
			if !isPlugin || name == "" || strings.ContainsAny(name, ".~") || strings.HasSuffix(name, "-go-tmp-umask") {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				found[name] = file{name, path, info}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b file) int {
		return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(a.name, b.name))
	})
}

// discover makes the first scan, waits for its plugins, and leaves a goroutine to watch the folders.
func (r *Registry) discover() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		r.options.Log.Warn("plugin folders cannot be watched, so they are polled", "error", err)
	} else {
		for _, dir := range r.options.Config.Dirs {
			_ = watcher.Add(dir) // Polling covers a folder that cannot be watched.
		}
	}
	r.mu.Lock()
	for name, kind := range builtInKinds {
		if kind == sdk.KindTools {
			r.add(name, nil)
		}
	}
	for _, external := range r.options.External {
		r.add(external.Name, &external).offer(nil)
	}
	r.mu.Unlock()
	r.scan()
	r.awaitFirstStarts()
	r.running.Go(func() { r.watch(watcher) })
}

// awaitFirstStarts waits until every plugin has been tried, but not for one that lags far behind the others.
func (r *Registry) awaitFirstStarts() {
	plugins := r.Snapshot().Plugins
	finished, pending := make(chan struct{}, len(plugins)), 0
	giveUp := time.NewTimer(patience)
	r.mu.Lock()
	for _, plugin := range plugins {
		if tried := plugin.family.tried; tried != nil {
			pending++
			r.running.Go(func() { <-tried; finished <- struct{}{} })
			if plugin.BuiltIn {
				// On a busy machine, the first to start sets the pace.
				giveUp.Stop()
			}
		} else if plugin.State == Missing {
			r.options.Log.Warn(plugin.Reason, "plugin", plugin.Name, "folders", r.options.Config.Dirs)
		}
	}
	r.mu.Unlock()
	for range pending {
		select {
		case <-finished:
			giveUp.Reset(patience)
		case <-giveUp.C:
			return
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (r *Registry) watch(watcher *fsnotify.Watcher) {
	if watcher == nil {
		watcher = new(fsnotify.Watcher)
	} else {
		defer watcher.Close()
	}
	next := time.NewTimer(rescanInterval)
	for {
		select {
		case <-r.life.Done():
			return
		case err := <-watcher.Errors:
			r.options.Log.Debug("events of a plugin folder were lost; polling makes up for them", "error", err)
		case event := <-watcher.Events:
			if strings.HasPrefix(filepath.Base(event.Name), BinaryPrefix) {
				next.Reset(settleTime)
			}
		case <-next.C:
			next.Reset(r.scan())
		}
	}
}

// CatchUp looks at the folders now, and waits until a plugin's latest binary has been accepted or refused.
func (r *Registry) CatchUp(ctx context.Context, plugin string) {
	r.scan()
	var tried chan struct{}
	r.mu.Lock()
	if f := r.families[plugin]; f != nil {
		tried = f.tried
	}
	r.mu.Unlock()
	if tried != nil {
		await(ctx, tried)
	}
}

// scan acts on what has changed in the folders, and says when to look again.
func (r *Registry) scan() (next time.Duration) {
	r.scanning.Lock()
	defer r.scanning.Unlock()
	files := list(r.options.Config.Dirs)
	r.mu.Lock()
	defer r.mu.Unlock()
	present := map[string]bool{}
	for _, found := range files {
		present[found.name] = true
		if r.families[found.name] == nil {
			r.add(found.name, nil)
		}
	}
	// Where two vendors' plugins want one name, the older file gets it, however fast each starts.
	var elders []<-chan struct{}
	for _, found := range files {
		f := r.families[found.name]
		f.absentSince = time.Time{}
		if f.external != nil || f.file.same(found) {
			continue
		}
		f.file = found
		if f.builtIn() {
			f.offer(nil)
		} else {
			f.offer(elders)
			elders = append(elders, f.tried)
		}
	}
	next = rescanInterval
	for name, f := range r.families {
		switch {
		case present[name] || f.file.path == "":
		case f.absentSince.IsZero():
			f.absentSince, next = time.Now(), absenceGrace
		case time.Since(f.absentSince) < absenceGrace:
			next = absenceGrace
		default:
			f.remove()
		}
	}
	return next
}
