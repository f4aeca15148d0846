package doctor

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/chat"
	"github.com/weaver/weaver/host/config"
)

// use is a model with all who use it. It is asked once, as the first of them.
type use struct {
	model         config.Model
	tenant, agent string
	users         []string
}

func (e *exam) modelUses() (uses []*use) {
	for _, tenant := range slices.Sorted(maps.Keys(e.Tenants)) {
		for _, agent := range e.ModelAgents(tenant) {
			model := e.ModelFor(tenant, agent)
			i := slices.IndexFunc(uses, func(u *use) bool { return reflect.DeepEqual(u.model, model) })
			if i < 0 {
				i, uses = len(uses), append(uses, &use{model: model, tenant: tenant, agent: agent})
			}
			uses[i].users = append(uses[i].users, strings.TrimSuffix(tenant+"/"+agent, "/"))
		}
	}
	return uses
}

func (p *plugins) checkModels(ctx context.Context, s *section) {
	running, err := p.open()
	if err != nil {
		s.add(warned, "No model is checked, because no plugin can be started.")
		return
	}
	settled(ctx, running)
	models := &chat.Models{Config: new(config.Live), Registry: running}
	models.Config.Store(p.Config)
	var probes []check
	for _, u := range p.modelUses() {
		probes = append(probes, check{run: func(ctx context.Context, s *section) { u.probe(ctx, s, models) }})
	}
	for _, done := range begin(ctx, probes) {
		s.findings = append(s.findings, (<-done).findings...)
	}
}

func (u *use) probe(ctx context.Context, s *section, models *chat.Models) {
	users := strings.Join(u.users, ", ")
	if u.model.Provider == "" {
		s.add(warned, "There is no model for %s, so chat is off there; tools, proposals and MCP work. To chat, set model.provider, model.name and model.settings.", users)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch err := models.Probe(ctx, u.tenant, u.agent); {
	case err == nil:
		s.add(passed, "The model %s answers through %s, for %s.", u.model.Name, u.model.Provider, users)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		s.add(failed, "The model %s for %s did not answer in %s. Check its server, and the address under model.settings.", u.model.Name, users, patience)
	default:
		s.add(failed, "The model %s for %s cannot be used. %v", u.model.Name, users, err)
	}
}
