package config

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	defaultContextTokens = 128_000
	minContextTokens     = 1000
)

// Model selects a provider plugin and a model.
type Model struct {
	Provider string `yaml:"provider"`
	Name     string `yaml:"name"`
	// Settings belong to the provider.
	Settings map[string]any `yaml:"settings"`
	// ContextTokens is the size of the model's context window.
	ContextTokens int `yaml:"contextTokens"`
	// Agents gives some agents another model.
	Agents map[string]Model `yaml:"agents"`
}

// Chat configures conversations.
type Chat struct {
	ReconnectGrace time.Duration `yaml:"reconnectGrace"`
	Retention      time.Duration `yaml:"retention"`
	Heartbeat      time.Duration `yaml:"heartbeat"`

	// TurnTimeout, MaxSteps (calls of the model) and MaxTurnTokens bound one turn.
	TurnTimeout   time.Duration `yaml:"turnTimeout"`
	MaxSteps      int           `yaml:"maxSteps"`
	MaxTurnTokens int64         `yaml:"maxTurnTokens"`
	// TokensPerDay is the budget of each tenant that has none of its own; 0 is no budget.
	TokensPerDay int64 `yaml:"tokensPerDay"`
	// MaxStreams bounds a tenant's open streams on one host, and likewise its running turns.
	MaxStreams int `yaml:"maxStreams"`
}

func defaultChat() Chat {
	return Chat{
		ReconnectGrace: 5 * time.Minute, Retention: 720 * time.Hour, Heartbeat: 15 * time.Second,
		TurnTimeout: 10 * time.Minute, MaxSteps: 25, MaxTurnTokens: 1_000_000, MaxStreams: 2000,
	}
}

// ModelFor returns the model of a tenant's agent, where "" is no agent. Without one, its Provider is empty.
func (c *Config) ModelFor(tenant, agent string) Model {
	model := c.Model.with(c.Tenants[tenant].Model)
	model = model.with(model.Agents[agent])
	model.ContextTokens, model.Agents = cmp.Or(model.ContextTokens, defaultContextTokens), nil
	return model
}

// with applies a narrower choice. Settings are replaced whole, so that no key is sent to another's
// address, and a tenant with a model of its own is not led to the host's through an agent.
func (m Model) with(narrower Model) Model {
	if narrower.Provider != "" && narrower.Provider != m.Provider {
		return narrower
	}
	if narrower.Settings != nil {
		m.Settings = narrower.Settings
	}
	if narrower.Name != "" || narrower.Settings != nil || narrower.Agents != nil {
		m.Agents = narrower.Agents
	}
	m.Name, m.ContextTokens = cmp.Or(narrower.Name, m.Name), cmp.Or(narrower.ContextTokens, m.ContextTokens)
	return m
}

// ModelAgents returns "", and then those of a tenant's agents that have a model of their own.
func (c *Config) ModelAgents(tenant string) []string {
	return append([]string{""}, slices.Sorted(maps.Keys(c.Model.with(c.Tenants[tenant].Model).Agents))...)
}

// Models returns every model in use, and every other one that the file names.
func (c *Config) Models() []Model {
	models := slices.AppendSeq([]Model{c.Model}, maps.Values(c.Model.Agents))
	for _, tenant := range slices.Sorted(maps.Keys(c.Tenants)) {
		for _, agent := range c.ModelAgents(tenant) {
			models = append(models, c.ModelFor(tenant, agent))
		}
	}
	return models
}

// TokenBudget returns how many tokens a tenant may use in a day, or 0 for any number.
func (c *Config) TokenBudget(tenant string) int64 {
	return cmp.Or(c.Tenants[tenant].TokensPerDay, c.Chat.TokensPerDay)
}

func (m Model) check(c *checker, at string) {
	c.require(m.ContextTokens == 0 || m.ContextTokens >= minContextTokens, "%s.contextTokens must be at least %d", at, minContextTokens)
	for _, name := range slices.Sorted(maps.Keys(m.Agents)) {
		c.require(m.Agents[name].Agents == nil, "%s.agents.%s cannot have agents of its own", at, name)
		m.Agents[name].check(c, at+".agents."+name)
	}
}

func (chat Chat) check(c *checker) {
	c.require(chat.ReconnectGrace >= 0, "chat.reconnectGrace cannot be negative")
	c.require(min(chat.Retention, chat.Heartbeat, chat.TurnTimeout) > 0, "chat.retention, chat.heartbeat and chat.turnTimeout must be positive")
	c.require(chat.MaxSteps > 0 && chat.MaxTurnTokens > 0 && chat.MaxStreams > 0, "chat.maxSteps, chat.maxTurnTokens and chat.maxStreams must be positive")
	c.require(chat.TokensPerDay >= 0, "chat.tokensPerDay cannot be negative; 0 is no budget")
}
