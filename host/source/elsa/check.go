package elsa

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/sdk"
)

// purposes says what each permission lets Weaver do.
var purposes = map[string]string{
	readActivities:       "read the installed activities",
	readSyntaxes:         "check that an expression's syntax is installed",
	readDefinitions:      "read workflows and confirm the tenant",
	writeDefinitions:     "apply proposals",
	readInstances:        "read instances and incidents",
	readExecutions:       "show an activity's evaluated inputs",
	readLabels:           "search workflows by label",
	readDefinitionLabels: "search workflows by label",
}

// Report is what an examination of the server found.
type Report struct {
	// Version is Elsa's, or empty if the server does not tell.
	Version string
	// Faults say why data cannot be read and what to do, apart from the missing permissions.
	Faults []string
	// TenantProof completes "confirmed by", and is empty unless the tenant is confirmed.
	TenantProof string
	// Missing are the permissions that the credential lacks.
	Missing []Permission
	// Untested are those that only a write could test, since an API key does not list its own.
	Untested []Permission
}

// Permission is one that Weaver's credential should have in Elsa.
type Permission struct {
	Name string
	// Purpose completes "Weaver needs it to".
	Purpose string
}

// Check examines the server now, reads its catalog again and updates the status. It writes nothing
// to Elsa, and fails only if ctx ends.
func (s *Source) Check(ctx context.Context) (Report, error) {
	if err := s.examining.acquire(ctx); err != nil {
		return Report{}, sdk.AsError(err)
	}
	now, err := s.examine(ctx, s.state.Load(), true)
	s.examining.release()
	if err != nil {
		return Report{}, sdk.AsError(err)
	}
	// A server that does not tell its version has either shown a fault or works without it.
	version, _ := parse(s.client.send(ctx, request{path: "/package/version", once: true}, ""))
	report := Report{Version: version.Get("packageVersion").Str(), TenantProof: now.proof.how}
	if now.fault != "" {
		report.Faults = []string{now.fault}
		return report, nil
	}

	const nobody = "weaver-permission-check"
	missing := slices.Clone(now.missing)
	missing = appendMissing(missing, s.probeList(ctx, listExecutions(url.Values{"workflowInstanceId": {nobody}})))
	if len(now.labels) > 0 {
		missing = appendMissing(missing, s.probeList(ctx, listLabelsOf(nobody)))
	}
	if claims := now.proof.grant.claims; claims == nil {
		report.Untested = []Permission{{writeDefinitions, purposes[writeDefinitions]}}
	} else if !grants(claims["permissions"], writeDefinitions) {
		missing = append(missing, writeDefinitions)
	}
	faults := maps.Clone(now.faults)
	// Workflows are listed by one route and read by another. No workflow is asked for, so a broken one is not the cause.
	if _, err := s.models(ctx, []source.DefinitionHead{{DefinitionSummary: sdk.DefinitionSummary{ID: nobody}}}); err != nil {
		faults[source.Definitions] = cmp.Or(faults[source.Definitions], "Workflows can be listed but not read. "+err.Error())
	}
	for _, name := range missing {
		report.Missing = append(report.Missing, Permission{name, purposes[name]})
		maps.DeleteFunc(faults, func(_ source.Data, fault string) bool { return fault == lacks(name) })
	}
	report.Faults = slices.Compact(slices.Sorted(maps.Values(faults)))
	return report, nil
}

// grants reads a permissions claim, which is a string if there is one permission and otherwise an array.
func grants(claim any, permission string) bool {
	if several, ok := claim.([]any); ok {
		return slices.ContainsFunc(several, func(one any) bool { return grants(one, permission) })
	}
	return claim == permission || claim == "*"
}
