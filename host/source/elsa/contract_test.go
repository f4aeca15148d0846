package elsa_test

import (
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/elsa"
	"github.com/weaver/weaver/host/source/elsatest"
	"github.com/weaver/weaver/host/source/sourcetest"
)

func open(tenant string, cfg config.ElsaSource) *elsa.Source {
	return elsa.New(tenant, cfg, hclog.NewNullLogger())
}

func TestContract(t *testing.T) {
	for _, version := range elsatest.Versions {
		t.Run(string(version)+" default tenant with an API key", func(t *testing.T) {
			sourcetest.Run(t, func(t *testing.T, dir string) (source.Archive, sourcetest.Backend) {
				server := elsatest.Start(t, elsatest.Options{Version: version, Workspace: dir})
				return open(config.DefaultTenant, server.KeyConfig()), server
			})
		})
		t.Run(string(version)+" other tenant with a password", func(t *testing.T) {
			sourcetest.Run(t, func(t *testing.T, dir string) (source.Archive, sourcetest.Backend) {
				server := elsatest.Start(t, elsatest.Options{Version: version, Tenancy: elsatest.Tenancy{ByClaim: true}})
				server.Generate(3, 3)
				acme := server.AddTenant("acme")
				acme.Load(dir)
				return open("acme", acme.UserConfig()), acme
			})
		})
	}
}
