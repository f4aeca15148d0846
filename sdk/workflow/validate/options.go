package validate

import (
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// strategyOptions are the workflow's options that name a .NET type, with Elsa's own.
var strategyOptions = []struct {
	key   string
	types []string
}{
	{"activationStrategyType", []string{
		"Elsa.Workflows.ActivationValidators.AllowAlwaysStrategy, Elsa.Workflows.Core",
		"Elsa.Workflows.Runtime.ActivationValidators.SingletonStrategy, Elsa.Workflows.Runtime",
		"Elsa.Workflows.Runtime.ActivationValidators.CorrelatedSingletonStrategy, Elsa.Workflows.Runtime",
	}},
	{"incidentStrategyType", []string{
		"Elsa.Workflows.IncidentStrategies.FaultStrategy, Elsa.Workflows.Core",
		"Elsa.Workflows.IncidentStrategies.ContinueWithIncidentsStrategy, Elsa.Workflows.Core",
	}},
}

// options only warns, since a server can register any name for a type.
func (c *checker) options() {
	for _, option := range strategyOptions {
		if name := c.doc.Tree.Get("options", option.key).Str(); name != "" && !strings.Contains(name, ".") {
			c.report(site{path: "$.options." + option.key, key: option.key}, finding{
				code: CodeInvalidOption, severity: workflow.Warning, about: name,
				message: fmt.Sprintf("%s takes the full name of a .NET type. Elsa knows a short one only if the server registers it.", quote(option.key)),
				fix:     "Elsa's own include " + listed(option.types) + ".",
			})
		}
	}
}
