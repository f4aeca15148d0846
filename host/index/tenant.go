package index

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"gorm.io/gorm"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/view"
)

// DefaultInterval is how often a server is asked for changes unless Options say otherwise.
const DefaultInterval = 2 * time.Second

// Options say how a tenant's index follows its source.
type Options struct {
	// History is how long after its last update a run stays in the index. Zero keeps all runs.
	History time.Duration
	// Interval is the pause between looks at a source that does not report its changes.
	Interval time.Duration
	// Identity stands for the source's location and the redaction rules.
	// Rows that were written under another identity are never read, and are deleted.
	Identity string
	Log      hclog.Logger
}

// Tenant is one tenant's part of the index. It is safe for concurrent use.
//
// Its queries never touch the source and never wait for a sync. A page holds Take items, or 25 if Take is zero.
type Tenant struct {
	index   *Index
	name    string
	key     int64  // in the tenant column of every row
	holder  string // names this Tenant in the lease
	src     source.Source
	view    *view.View
	options Options

	definitions, instances *follower
	// workflowsMu spans reading workflows from the source and storing them, so that an older read never wins.
	workflowsMu sync.Mutex

	fillings map[string]int        // writes of the first sync, by the tables they fill; under writeMu
	writeMu  sync.Mutex            // keeps state in the order of the writes
	state    atomic.Pointer[state] // as last read
	routes   atomic.Pointer[routeCache]
}

// state is a tenant's row in index_tenants.
type state struct {
	// ScanCursor resumes the scan of instances under the window History.
	ScanCursor string
	History    time.Duration
	// Sensitivity is that of the view when the stored runs were read.
	Sensitivity string
	// AuditAt is when all runs are next compared with the source.
	AuditAt int64
	// DefinitionsAt and InstancesAt are when the last complete sync began.
	DefinitionsAt, InstancesAt int64
	// Edition changes whenever a definition does.
	Edition int64
}

// Tenant returns a tenant's index. It answers from the rows that are there; Run keeps them current.
func (x *Index) Tenant(name string, src source.Source, v *view.View, options Options) *Tenant {
	options.Interval = cmp.Or(options.Interval, DefaultInterval)
	options.Log = cmp.Or(options.Log, hclog.NewNullLogger())
	t := &Tenant{
		index: x, name: name, key: hash64(name + "\x00" + options.Identity), holder: rand.Text(),
		src: src, view: v, options: options, fillings: map[string]int{},
		definitions: newFollower(source.Definitions), instances: newFollower(source.Instances),
	}
	t.state.Store(&state{})
	return t
}

// Freshness says how current a tenant's index is.
type Freshness struct {
	Definitions, Instances Progress
	// History is how far back runs are kept; zero means all.
	History time.Duration
}

// Progress is the state of the sync for one kind of data.
type Progress struct {
	// FirstSync says that no sync has finished yet, so rows may be missing.
	FirstSync bool
	// SyncedAt is a time up to which all changes are in the index.
	SyncedAt time.Time
	// Failing says that this host's last attempt to sync failed.
	Failing bool
	// Incomplete says that this host's last sync could not read some workflows, or the incidents of some runs.
	Incomplete bool
}

// Freshness answers from memory.
func (t *Tenant) Freshness() Freshness {
	s := t.state.Load()
	progress := func(f *follower, at int64) Progress {
		return Progress{FirstSync: at == 0, SyncedAt: timeOf(at), Failing: f.failing.Load(), Incomplete: f.incomplete.Load()}
	}
	return Freshness{progress(t.definitions, s.DefinitionsAt), progress(t.instances, s.InstancesAt), t.options.History}
}

// WaitReady waits until Run's first sync of definitions and of instances has finished or failed.
// Its only error is that of ctx.
func (t *Tenant) WaitReady(ctx context.Context) error {
	return cmp.Or(t.definitions.waitSettled(ctx), t.instances.waitSettled(ctx))
}

// loadState reads the tenant's row, which another host may have changed.
func (t *Tenant) loadState(ctx context.Context) (*state, error) {
	s, before := &state{}, t.state.Load()
	err := t.index.read(ctx, func(db *gorm.DB) error { return t.stateRow(db).Limit(1).Find(s).Error })
	if err == nil {
		t.state.CompareAndSwap(before, s) // A write that came between knows better.
	}
	return s, err
}

func (t *Tenant) stateRow(db *gorm.DB) *gorm.DB {
	return db.Table("index_tenants").Where("tenant = ?", t.key)
}

// write runs a transaction that holds the lock on the tenant's row. Counts are derived from rows read
// under that lock, so they stay right even if two hosts sync at once; the lease only saves work.
func (t *Tenant) write(ctx context.Context, run func(tx *gorm.DB) error) error {
	t.writeMu.Lock()
	defer t.writeMu.Unlock()
	s := &state{}
	err := t.index.write(ctx, func(tx *gorm.DB) error {
		err := tx.Exec(`INSERT INTO index_tenants VALUES (?, ?, '', ?, '', 0, '', 0, 0, 0, 0)
			ON CONFLICT (tenant) DO UPDATE SET name = excluded.name`, t.key, t.name, time.Now().UnixNano()).Error
		if err != nil {
			return err
		}
		if err := run(tx); err != nil {
			return err
		}
		return t.stateRow(tx).Take(s).Error
	})
	if err == nil {
		t.state.Store(s)
	}
	return err
}

// filled is called within a write that added rows to tables. During a first sync it renews PostgreSQL's
// statistics each time they double: plans made for empty tables would scan them whole for every batch.
func (t *Tenant) filled(tx *gorm.DB, tables string) error {
	if !t.index.postgres || t.state.Load().InstancesAt != 0 {
		return nil
	}
	t.fillings[tables]++
	if writes := t.fillings[tables]; writes&(writes-1) != 0 {
		return nil
	}
	return tx.Exec("ANALYZE (SKIP_LOCKED) " + tables).Error
}

// setState changes one column of the tenant's row.
func (t *Tenant) setState(ctx context.Context, column string, value any) error {
	return t.write(ctx, func(tx *gorm.DB) error { return t.stateRow(tx).Update(column, value).Error })
}

// hash64 is for keys and stamps: it cannot be steered into a collision.
func hash64(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
