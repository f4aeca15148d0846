package config

import (
	"fmt"
	"net/url"
	"strings"
)

// Gateway lets Elsa Studio reach both Weaver and Elsa at Weaver's address.
type Gateway struct {
	// Disabled stops Weaver from passing requests on to Elsa.
	Disabled bool `yaml:"disabled"`
	// Origins are the web origins whose pages may call Weaver.
	Origins []string `yaml:"origins"`
	// Hosts maps a host name of Weaver to the tenant whose Elsa server it stands for. It is needed with several servers.
	Hosts map[string]string `yaml:"hosts"`
}

func (g Gateway) check(c *checker, tenants map[string]Tenant) {
	for i, origin := range g.Origins {
		at := fmt.Sprintf("gateway.origins[%d]", i)
		c.webURL(origin, at)
		u, err := url.Parse(origin)
		c.require(err != nil || u.Path == "" && !strings.Contains(origin, "*"), "%s must be one origin, such as https://studio.example.com, with no path or wildcard", at)
	}
	for host, tenant := range g.Hosts {
		c.require(tenants[tenant].Source.Elsa.URL != "", "gateway.hosts.%s must name a tenant whose source is an Elsa server", host)
	}
}
