package elsatest

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/source/folder"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

// AllTenants is the tenant whose rows every tenant sees, from 3.6 on.
const AllTenants = "*"

// Tenancy says how the server finds a request's tenant. The first resolver to answer wins, and
// a request that none answers for, or whose tenant is unknown, is served as the default tenant.
type Tenancy struct {
	// ByClaim reads the token's claim, ByUser the tenant stored with the user or API key, and ByHeader X-Tenant-Id.
	ByClaim, ByUser, ByHeader bool
	// Unfiltered shows each tenant the rows of all, as Elsa's in-memory stores do.
	Unfiltered bool
}

// Tenant is one tenant's data. Its methods change that directly, as Studio and the engine would.
type Tenant struct {
	server *Server
	id     string

	activities *jsontree.Node
	catalog    *workflow.Catalog
	generated  generated
}

// store holds the rows of all tenants.
type store struct {
	// definitions are in the order of their creation.
	definitions []*definition
	instances   map[instanceKey]*instance
	labels      []label
}

func newStore() store { return store{instances: map[instanceKey]*instance{}} }

// SetTenancy changes how tenants are resolved.
func (s *Server) SetTenancy(tenancy Tenancy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenancy = tenancy
}

// AddTenant returns the tenant with an id, making it if need be. One that was removed gets its rows back.
func (s *Server) AddTenant(id string) *Tenant {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenants[id] == nil {
		s.tenants[id] = &Tenant{server: s, id: id}
	}
	return s.tenants[id]
}

// RemoveTenant makes a tenant unknown, so that its requests are served as the default tenant's.
func (s *Server) RemoveTenant(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tenants, id)
}

func (s *Server) resolveTenant(c *call) *Tenant {
	var id string
	hasClaims := strings.HasPrefix(c.Header.Get("Authorization"), "Bearer ")
	if c.caller != nil && (s.tenancy.ByUser || s.tenancy.ByClaim && hasClaims) {
		id = c.caller.Tenant
	}
	if id == "" && s.tenancy.ByHeader {
		id = c.Header.Get("X-Tenant-Id")
	}
	if tenant := s.tenants[id]; tenant != nil {
		return tenant
	}
	return s.Tenant
}

// sees reports whether the tenant is served a row of owner.
func (t *Tenant) sees(owner string) bool {
	return owner == t.id || t.server.tenancy.Unfiltered || owner == AllTenants && t.server.version >= V36
}

// stampTenant writes a row's tenant. The default tenant is null, and so left out, before 3.6.
func (s *Server) stampTenant(row *jsontree.Node, owner string) *jsontree.Node {
	row.Delete("tenantId")
	if owner != "" || s.version >= V36 {
		row.Set("tenantId", jsontree.NewString(owner))
	}
	return row
}

// Load adds what a folder source holds. Of files that clash over a version it takes the one that comes first.
func (t *Tenant) Load(dir string) {
	t.server.t.Helper()
	if data, err := os.ReadFile(filepath.Join(dir, folder.ActivitiesFile)); err == nil {
		t.SetActivities(data)
	}
	files := folder.Open(dir, hclog.NewNullLogger())
	if heads, err := files.Versions(t.server.t.Context()); err == nil {
		versions, err := files.Definitions(t.server.t.Context(), heads)
		t.must(err)
		for _, d := range slices.Backward(versions) {
			t.PutDefinition(d.Document.Tree.JSON())
		}
	}
	err := filepath.WalkDir(filepath.Join(dir, folder.InstancesDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".json" {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil {
			t.PutInstance(data)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		t.must(err)
	}
}

// SetActivities installs the activities in a reply to GET /descriptors/activities.
// A tenant without any of its own has those of the default tenant.
func (t *Tenant) SetActivities(data []byte) {
	t.server.t.Helper()
	catalog, err := workflow.ParseCatalog(data)
	t.must(err)
	tree := t.parse(data)
	defer t.lock()()
	t.activities, t.catalog = cmp.Or(tree.Get("items"), tree), catalog
}

// installed returns the tenant whose activities t has.
func (t *Tenant) installed() *Tenant {
	if t.catalog == nil {
		return t.server.Tenant
	}
	return t
}

func listActivities(c *call) reply { return unpaged(c.tenant.installed().activities.List()) }

// Syntaxes are the expression types that the server has.
var Syntaxes = []string{"Literal", "Object", "Json", "Delegate", "Variable", "Input", "JavaScript", "Liquid", "CSharp", "Python", "Secret"}

func listSyntaxes(*call) reply {
	return unpaged(mapped(Syntaxes, func(name string) object {
		return object{"type": name, "displayName": name, "isSerializable": true, "isBrowsable": true, "properties": object{}}
	}))
}

// lock takes the server's lock and returns its release.
func (t *Tenant) lock() (unlock func()) {
	t.server.mu.Lock()
	return t.server.mu.Unlock
}

func (t *Tenant) parse(data []byte) *jsontree.Node {
	t.server.t.Helper()
	tree, err := jsontree.ParseFile(data)
	t.must(err)
	return tree
}

func (t *Tenant) must(err error) {
	t.server.t.Helper()
	if err != nil {
		t.server.t.Fatalf("elsatest: %v", err)
	}
}

func newID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}
