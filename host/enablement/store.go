// Package enablement keeps what each tenant's admins have switched on, approved and set.
package enablement

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm/clause"

	"github.com/weaver/weaver/host/audit"
	"github.com/weaver/weaver/host/store"
	"github.com/weaver/weaver/sdk/jsontree"
)

// pollInterval is how soon a change made through another host takes effect here.
const pollInterval = time.Second

// Store holds every tenant's decisions, in the database and in memory.
type Store struct {
	db     *store.DB
	audit  *audit.Log
	cipher cipher.AEAD

	loading sync.Mutex
	state   atomic.Pointer[state]
}

// state is the whole table. It is never modified.
type state struct {
	// tenants has decisions by tenant and plugin.
	tenants map[string]map[string]decision
	// revision is the sum of the rows' revisions, which every change raises.
	revision int64
}

// decision is what a tenant's admins have said about one plugin.
type decision struct {
	// Enabled is nil while the configuration decides.
	Enabled *bool `json:"enabled,omitzero"`
	// Tools are single tools that are switched on or off, whatever the plugin is.
	Tools    map[string]bool `json:"tools,omitempty"`
	Approved *approval       `json:"approved,omitzero"`

	settings   settings
	unreadable bool
}

type row struct {
	TenantID string
	Plugin   string
	Revision int64
	Decision string
	// Settings are encrypted as a whole, so a secret that the schema does not mark is safe too.
	Settings string
}

func (row) TableName() string { return "plugin_decisions" }

// Open loads the decisions. The key, of 32 bytes, encrypts settings.
func Open(ctx context.Context, db *store.DB, log *audit.Log, key []byte) (*Store, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, audit: log}
	if s.cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return nil, err
	}
	return s, s.load(ctx)
}

// Run follows the changes that other hosts make in a shared database, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	if !s.db.Shared() {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
			_ = s.refresh(ctx) // The database logs its failure, and the next round tries again.
		}
	}
}

// Tenant returns a tenant's grants, given the plugins that its configuration enables.
func (s *Store) Tenant(name string, enable []string) *Grants {
	return &Grants{decisions: s.state.Load().tenants[name], enable: enable}
}

func (s *Store) refresh(ctx context.Context) error {
	var revision int64
	err := s.db.Read(ctx).Model(row{}).Select("CAST(COALESCE(SUM(revision), 0) AS BIGINT)").Scan(&revision).Error
	if err != nil || revision == s.state.Load().revision {
		return s.db.Failed(err)
	}
	return s.load(ctx)
}

func (s *Store) load(ctx context.Context) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	var rows []row
	if err := s.db.Read(ctx).Find(&rows).Error; err != nil {
		return s.db.Failed(err)
	}
	next := &state{tenants: map[string]map[string]decision{}}
	for _, r := range rows {
		d, err := s.decode(r)
		if err != nil {
			return s.db.Failed(err)
		}
		if next.tenants[r.TenantID] == nil {
			next.tenants[r.TenantID] = map[string]decision{}
		}
		next.tenants[r.TenantID][r.Plugin] = d
		next.revision += r.Revision
	}
	s.state.Store(next)
	return nil
}

// edit changes one tenant's decision about one plugin.
type edit struct {
	tenant, plugin string
	// change may return new settings.
	change func(*decision) (*settings, error)
}

// commit makes edits with their audit records. They are in force when it returns.
func (s *Store) commit(ctx context.Context, edits []edit, entries ...audit.Entry) error {
	err := s.audit.Commit(ctx, func(tx *store.Tx) error {
		for _, e := range edits {
			if err := s.apply(tx, e); err != nil {
				return err
			}
		}
		return nil
	}, entries...)
	if err != nil {
		return err
	}
	return s.load(context.WithoutCancel(ctx))
}

// claim raises a row's revision, which also locks it, so hosts that change it at once take turns.
func claim(tx *store.Tx, tenant, plugin string) (r row, err error) {
	err = tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "tenant_id"}, {Name: "plugin"}},
		DoUpdates: clause.Set{{Column: clause.Column{Name: "revision"}, Value: clause.Expr{SQL: "plugin_decisions.revision + 1"}}},
	}).Create(&row{TenantID: tenant, Plugin: plugin, Revision: 1, Decision: "{}"}).Error
	if err == nil {
		err = tx.Take(&r, "tenant_id = ? AND plugin = ?", tenant, plugin).Error
	}
	return r, err
}

func (s *Store) apply(tx *store.Tx, e edit) error {
	r, err := claim(tx, e.tenant, e.plugin)
	if err != nil {
		return err
	}
	d, err := s.decode(r)
	if err != nil {
		return err
	}
	changed, err := e.change(&d)
	if err != nil {
		return err
	}
	if changed != nil {
		plain, err := jsontree.Encode(changed)
		if err != nil {
			return err
		}
		r.Settings = base64.StdEncoding.EncodeToString(s.cipher.Seal(nil, nil, plain, r.owner()))
	}
	encoded, err := jsontree.Encode(d)
	if err != nil {
		return err
	}
	return tx.Exec("UPDATE plugin_decisions SET decision = ?, settings = ? WHERE tenant_id = ? AND plugin = ?",
		string(encoded), r.Settings, r.TenantID, r.Plugin).Error
}

// owner binds encrypted settings to their row, so they cannot be moved to another tenant or plugin.
func (r row) owner() []byte { return fmt.Appendf(nil, "%q %q", r.TenantID, r.Plugin) }

func (s *Store) decode(r row) (d decision, err error) {
	if r.Settings != "" {
		sealed, _ := base64.StdEncoding.DecodeString(r.Settings) // What is not base64 does not decrypt either.
		plain, err := s.cipher.Open(nil, nil, sealed, r.owner())
		d.unreadable = err != nil || jsontree.Decode(plain, &d.settings) != nil
	}
	return d, jsontree.Decode([]byte(r.Decision), &d)
}
