package conformance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/conformance"
	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
)

func TestEachFaultIsExplained(t *testing.T) {
	type behaviour = registrytest.Behaviour
	writer := []sdk.ToolSpec{{Name: "shop.do", Permissions: []string{sdk.WriteDefinitions}}}
	for name, c := range map[string]struct {
		behaviour
		fault string
	}{
		"sound":            {},
		"sound provider":   {behaviour: behaviour{Provider: true}},
		"declared read":    {behaviour: behaviour{Habit: "instances", Tools: []sdk.ToolSpec{{Name: "shop.do", Permissions: []string{sdk.ReadInstances}}}}},
		"other protocol":   {behaviour{Start: "protocol"}, "protocol version 2"},
		"bad manifest":     {behaviour{Tools: []sdk.ToolSpec{{Name: "undotted"}}}, "must be dotted"},
		"misnamed":         {behaviour{Name: "store"}, "must be named weaver-plugin-store"},
		"restless":         {behaviour{Start: "restless"}, "the manifest changed"},
		"administrative":   {behaviour{Tools: []sdk.ToolSpec{{Name: "shop.do", Mutability: sdk.Administrative}}}, "no host runs"},
		"panic":            {behaviour{Habit: "panic"}, "it panicked on {}"},
		"crash":            {behaviour{Habit: "crash"}, "panic: in a goroutine"},
		"undeclared read":  {behaviour{Habit: "instances"}, "without declaring the permission read:workflow-instances"},
		"read-only writer": {behaviour{Habit: "propose", Tools: writer}, "only a tool with the mutability Proposal"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings, err := conformance.Check(t.Context(), registrytest.Install(t, t.TempDir(), "shop", c.behaviour))
			report := fmt.Sprint(findings)
			if err != nil || len(findings) < 2 || strings.Count(report, "FAIL") != min(len(c.fault), 1) || !strings.Contains(report, c.fault) {
				t.Errorf("want the one fault %q, got %v: %s", c.fault, err, report)
			}
		})
	}
}
