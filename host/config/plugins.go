package config

import "time"

// Plugins says where plugins are and how they run.
type Plugins struct {
	// Dirs defaults to the folder of the weaver executable.
	Dirs []string `yaml:"dirs" path:"true"`
	// Timeout bounds one tool call.
	Timeout time.Duration `yaml:"timeout"`
}

func defaultPlugins() Plugins { return Plugins{Timeout: 30 * time.Second} }

func (p Plugins) check(c *checker) {
	c.require(p.Timeout > 0, "plugins.timeout must be positive")
}
