package source

import (
	"context"
	"errors"
	"slices"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// NameVariables keys an instance's variables by name: from the declarations at hand, and
// where those fall short from the workflow that ran. An error leaves some of them keyed by id.
func NameVariables(ctx context.Context, src Source, instance *sdk.Instance, declarations []*jsontree.Node) error {
	var err error
	if decode.LacksNames(instance.Variables, declarations) {
		var ran *Definition
		if ran, err = definitionOf(ctx, src, instance.InstanceSummary); ran != nil {
			declarations = slices.Concat(ran.Document.Variables(), declarations)
		}
	}
	decode.NameVariables(instance.Variables, declarations)
	return err
}

// definitionOf returns the version that ran, or else the latest, since a variable keeps its id
// across versions. It returns nil if the workflow is gone.
func definitionOf(ctx context.Context, src Source, run sdk.InstanceSummary) (*Definition, error) {
	for _, version := range []int{run.Version, 0} {
		d, err := src.Definition(ctx, sdk.DefinitionRef{DefinitionID: run.DefinitionID, Version: version})
		if !errors.Is(err, sdk.NotFound) {
			return d, err
		}
	}
	return nil, nil
}
