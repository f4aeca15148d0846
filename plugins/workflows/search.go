package workflows

import (
	"context"
	"fmt"
	"strings"

	"github.com/weaver/weaver/sdk"
)

func search(ctx context.Context, call *sdk.Call, query sdk.DefinitionQuery) (sdk.Result[sdk.DefinitionSummary], error) {
	page, err := call.Definitions(ctx, query)
	if err != nil {
		return sdk.Result[sdk.DefinitionSummary]{}, err
	}
	result := page.Result("Found " + matches(page) + ".")
	result.Warnings = append(result.Warnings, mistakenType(ctx, call, query.ActivityType, page.Total)...)
	for _, found := range page.Items {
		result.Evidence = append(result.Evidence, evidence(found.DefinitionID, found.Version))
	}
	return result, nil
}

func findUsages(ctx context.Context, call *sdk.Call, query sdk.UsageQuery) (sdk.Result[sdk.DefinitionUsages], error) {
	if query == (sdk.UsageQuery{Paging: query.Paging}) {
		return sdk.Result[sdk.DefinitionUsages]{}, sdk.Errorf(sdk.InvalidArgument,
			"Say what to look for: activityType, variable, input, output, syntax, workflow or query.")
	}
	page, err := call.Usages(ctx, query)
	if err != nil {
		return sdk.Result[sdk.DefinitionUsages]{}, err
	}
	result := page.Result("Found usages in " + matches(page) + ".")
	result.Warnings = append(result.Warnings, mistakenType(ctx, call, query.ActivityType, page.Total)...)
	for _, found := range page.Items {
		result.Evidence = append(result.Evidence, evidence(found.DefinitionID, found.Version))
	}
	return result, nil
}

// mistakenType keeps a search that found nothing, because it misnamed a type, from reading as "not used".
func mistakenType(ctx context.Context, call *sdk.Call, typeName string, found int) (warnings []string) {
	if found > 0 || typeName == "" || call.CatalogRevision == "" {
		return nil
	}
	if catalog, err := call.Catalog(ctx); err == nil && catalog.Find(typeName, 0) == nil {
		if likely := catalog.ClosestType(typeName); likely != "" && !strings.EqualFold(likely, typeName) {
			return []string{fmt.Sprintf("activityType takes a full type name, and no installed type has this one. Did you mean %q?", likely)}
		}
	}
	return nil
}

func matches[Item any](page sdk.Page[Item]) string {
	text := count(page.Total, "workflow", "workflows")
	if page.TotalIsLowerBound {
		return "at least " + text
	}
	return text
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func evidence(definitionID string, version int) sdk.Evidence {
	return sdk.Evidence{Kind: sdk.AttachDefinition, ReferenceID: definitionID, Note: fmt.Sprintf("version %d", version)}
}
