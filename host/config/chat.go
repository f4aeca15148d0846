package config

import "time"

// Model selects a provider plugin and a model.
type Model struct {
	Provider string `yaml:"provider"`
	Name     string `yaml:"name"`
	// Settings belong to the provider.
	Settings map[string]any `yaml:"settings"`
}

// Chat configures conversations.
type Chat struct {
	ReconnectGrace time.Duration `yaml:"reconnectGrace"`
	Retention      time.Duration `yaml:"retention"`
}

func defaultChat() Chat {
	return Chat{ReconnectGrace: 5 * time.Minute, Retention: 720 * time.Hour}
}

// models returns every configured model, for finding their credentials.
func (c *Config) models() []Model { return []Model{c.Model} }

func (chat Chat) check(c *checker) {
	c.require(chat.ReconnectGrace >= 0, "chat.reconnectGrace cannot be negative")
	c.require(chat.Retention > 0, "chat.retention must be positive")
}
