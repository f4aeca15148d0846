package elsa

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/weaver/weaver/sdk/jsontree"
)

// sharedTenant marks rows that every tenant sees, which prove nothing.
const sharedTenant = "*"

// tenantError says why Elsa's answers cannot be taken for this tenant's.
type tenantError struct{ reason string }

func (e *tenantError) Error() string { return e.reason }

var errForeignData = &tenantError{"Elsa answers with another tenant's data, so Weaver shows none. " +
	"Check that the tenant exists in Elsa under this exact name, that Elsa's tenant resolver and a store that " +
	"filters by tenant are on, and that the credential under source.elsa belongs to this tenant."}

// proof is the evidence that Elsa serves this tenant.
type proof struct {
	// how says what the evidence is.
	how string
	// witness is the id of a workflow version that only this tenant sees, if it has any.
	witness string
	grant   *grant
}

// checkRow refuses a row that names another tenant. Most rows name none.
func (s *Source) checkRow(row *jsontree.Node) error {
	if owner := row.Get("tenantId"); !owner.Is(jsontree.Null) && owner.Str() != s.client.tenant && owner.Str() != sharedTenant {
		return errForeignData
	}
	return nil
}

// confirmTenant looks for positive evidence, because Elsa silently serves its default tenant when it
// cannot resolve one. A claim is evidence only if no export contradicts it: the server may ignore claims.
func (s *Source) confirmTenant(ctx context.Context) (proof, error) {
	witness, err := s.findWitness(ctx)
	forbidden := statusOf(err) == http.StatusForbidden
	if err != nil && !forbidden {
		return proof{}, err
	}
	g, err := s.credential.get(ctx, nil)
	if err != nil {
		return proof{}, err
	}
	p := proof{witness: witness, grant: g}
	switch {
	case s.client.tenant == "":
		p.how = "the absence of any other tenant's id in its answers"
	case witness != "":
		p.how = "the tenant id in an exported workflow"
	case forbidden:
		return proof{}, &tenantError{"Weaver cannot confirm that Elsa serves this tenant, because its credential lacks the permission " + readDefinitions + ". Grant it in Elsa."}
	case s.credential.claimedTenant(g) == s.client.tenant:
		p.how = "the tenant claim in the service token"
	default:
		return proof{}, &tenantError{"Weaver cannot confirm that Elsa serves this tenant: the credential names no tenant, and there is no " +
			"workflow of the tenant's own to export. Create one in Elsa, or configure the username and password of one of its users."}
	}
	return p, nil
}

// findWitness exports the newest workflows, since only an export says whose a workflow is. It looks
// at several, because a store that does not filter by tenant mixes them.
func (s *Source) findWitness(ctx context.Context) (string, error) {
	const candidates, enough = 50, 3
	summaries, _, err := s.rows(ctx, listDefinitions(url.Values{
		"versionOptions": {"Latest"}, "orderBy": {"Created"}, "orderDirection": {"Descending"},
	}, candidates))
	if err != nil {
		return "", err
	}
	var witness string
	var owned int
	for _, summary := range summaries {
		owner, found, err := s.ownerOf(ctx, summary)
		switch {
		case err != nil:
			return "", err
		case !found || owner == sharedTenant:
			continue
		case owner != s.client.tenant:
			return "", errForeignData
		}
		witness = summary.Get("id").Str()
		if owned++; owned == enough {
			break
		}
	}
	return witness, nil
}

// ownerOf returns the tenant of a workflow version, unless that has been deleted or cannot be exported.
func (s *Source) ownerOf(ctx context.Context, summary *jsontree.Node) (tenant string, found bool, err error) {
	definitionID := summary.Get("definitionId").Str()
	if !addressable(definitionID) {
		return "", false, nil
	}
	export, err := s.get(ctx, request{
		path:       "/workflow-definitions/" + url.PathEscape(definitionID) + "/export",
		query:      url.Values{"versionOptions": {strconv.Itoa(summary.Get("version").Int())}},
		permission: readDefinitions,
	})
	if statusOf(err) == http.StatusNotFound || isBrokenRow(err) {
		return "", false, nil
	}
	return export.Get("tenantId").Str(), err == nil, err
}

// stillHolds reports whether what was just read can be trusted on the strength of an earlier proof.
// A tenant can vanish between two requests without any error, so each read asks for the witness again.
func (s *Source) stillHolds(ctx context.Context, p proof) bool {
	switch {
	case p.grant != s.credential.current.Load():
		return false
	case s.client.tenant == "":
		return true // The fallback is this very tenant.
	case p.witness == "":
		return false
	}
	rows, _, err := s.rows(ctx, listDefinitions(url.Values{"ids": {p.witness}}, 1))
	return err == nil && len(rows) == 1 && rows[0].Get("id").Str() == p.witness
}
