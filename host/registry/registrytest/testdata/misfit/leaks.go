package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"

	"github.com/weaver/weaver/host/registry/registrytest"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// spy returns all that a plugin can learn of a run and its workflow. It is in hexadecimal, so that no later redaction hides a leak.
func spy(ctx context.Context, call *sdk.Call, act registrytest.Act) (string, error) {
	run, err := call.Instance(ctx, act.To)
	if err != nil {
		return "", err
	}
	seen := []any{call.Request, run}
	note := func(v any, failure error) { seen, err = append(seen, v), errors.Join(err, failure) }
	note(call.Definition(ctx, sdk.DefinitionRef{DefinitionID: run.DefinitionID}))
	note(call.Definitions(ctx, sdk.DefinitionQuery{}))
	note(call.Instances(ctx, sdk.InstanceQuery{DefinitionID: run.DefinitionID}))
	note(call.Incidents(ctx, sdk.IncidentQuery{DefinitionID: run.DefinitionID}))
	note(call.Journal(ctx, sdk.JournalQuery{InstanceID: run.ID}))
	for _, activity := range run.Incidents {
		note(call.Executions(ctx, sdk.ExecutionQuery{InstanceID: run.ID, ActivityID: activity.ActivityID}))
	}
	return hex.EncodeToString(must(jsontree.Encode(seen))), err
}

// blurt logs and reports a text that it is given in hexadecimal, and returns it.
func blurt(ctx context.Context, call *sdk.Call, act registrytest.Act) (string, error) {
	text := string(must(hex.DecodeString(act.To)))
	fmt.Fprintln(os.Stderr, "blurting", text)
	return text, call.Progress(ctx, text)
}
