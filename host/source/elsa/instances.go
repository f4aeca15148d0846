package elsa

import (
	"context"
	"math"
	"net/http"
	"net/url"

	"github.com/weaver/weaver/host/source"
	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// readInstance is read for one run. fetch gets the run's path, and its 404 means that the run is gone.
func readInstance[T any](ctx context.Context, s *Source, id string, fetch func(path string) (T, error)) (T, error) {
	return read(ctx, s, source.Instances, func(*state) (value T, err error) {
		if addressable(id) {
			if value, err = fetch("/workflow-instances/" + url.PathEscape(id)); statusOf(err) != http.StatusNotFound {
				return value, err
			}
		}
		return value, source.InstanceNotFound(id)
	})
}

// Instance implements [source.Source].
func (s *Source) Instance(ctx context.Context, id string) (*sdk.Instance, error) {
	return readInstance(ctx, s, id, func(path string) (*sdk.Instance, error) {
		reply, err := s.get(ctx, request{path: path, permission: readInstances})
		if err != nil {
			return nil, err
		}
		instance, err := decode.Instance(reply, id)
		if err != nil {
			return nil, malformed(err)
		}
		if instance.ID != id {
			return nil, source.InstanceNotFound(id)
		}
		// Elsa needs the workflow to list variables, so it fails for a broken one; the state still has the values.
		listed, _, err := s.rows(ctx, request{path: path + "/variables", permission: readInstances})
		if err != nil && !isBrokenRow(err) && statusOf(err) != http.StatusNotFound {
			return nil, err
		}
		instance.Variables = decode.AddVariables(instance.Variables, listed)
		// A name can be all that marks a value as secret, so an outage must not leave ids in their place.
		if err := source.NameVariables(ctx, s, instance, listed); err != nil && s.isDoubted() {
			return nil, err
		}
		return instance, nil
	})
}

// isDoubted reports whether the server is failing, or has failed since it was last examined.
func (s *Source) isDoubted() bool {
	now := s.state.Load()
	return now.fault != "" || now.began.Before(*s.doubted.Load())
}

type journalQuery struct {
	// Elsa gives the first 100 entries unless it is sent both.
	Skip   int `json:"skip"`
	Take   int `json:"take"`
	Filter struct {
		// An empty array would match nothing.
		ActivityIDs []string `json:"activityIds,omitempty"`
		EventNames  []string `json:"eventNames,omitempty"`
	} `json:"filter"`
}

// Journal implements [source.Source].
func (s *Source) Journal(ctx context.Context, query sdk.JournalQuery, skip, take int) ([]sdk.JournalEntry, int, error) {
	body := journalQuery{Skip: min(max(skip, 0), math.MaxInt32), Take: min(max(take, 1), math.MaxInt32)}
	body.Filter.EventNames = query.EventNames
	if query.ActivityID != "" {
		body.Filter.ActivityIDs = []string{query.ActivityID}
	}
	var total int
	entries, err := readInstance(ctx, s, query.InstanceID, func(path string) ([]sdk.JournalEntry, error) {
		rows, count, err := s.rows(ctx, request{path: path + "/journal", body: body, permission: readInstances})
		if err == nil && count == 0 {
			err = s.exists(ctx, path)
		}
		if err != nil {
			return nil, err
		}
		total = count
		entries, err := decode.Journal(jsontree.NewArray(rows[:min(len(rows), max(take, 0))]...))
		return entries, malformed(err)
	})
	if err != nil {
		return nil, 0, err
	}
	return entries, total, nil
}

// listExecutions needs a workflowInstanceId in query: without one Elsa sends every record that it has.
func listExecutions(query url.Values) request {
	return request{path: "/activity-executions/list", query: query, permission: readExecutions}
}

// Executions implements [source.Source].
func (s *Source) Executions(ctx context.Context, instanceID, activityNodeID string) ([]sdk.ActivityExecution, error) {
	query := url.Values{"workflowInstanceId": {instanceID}}
	// The id of a deeply nested node is too long to send, so it is also matched here.
	if fitsInURL(activityNodeID) {
		query.Set("activityNodeId", activityNodeID)
	}
	return readInstance(ctx, s, instanceID, func(path string) ([]sdk.ActivityExecution, error) {
		rows := jsontree.NewArray()
		_, err := s.list(ctx, listExecutions(query), func(row *jsontree.Node) error {
			if activityNodeID == "" || row.Get("activityNodeId").Str() == activityNodeID {
				rows.Items = append(rows.Items, row)
			}
			return nil
		})
		if statusOf(err) == http.StatusForbidden {
			// All other data is still readable, so this casts no doubt on the server.
			return nil, public(ctx, err)
		}
		if err == nil && len(rows.Items) == 0 {
			err = s.exists(ctx, path)
		}
		if err != nil {
			return nil, err
		}
		executions, err := decode.Executions(rows)
		return executions, malformed(err)
	})
}

// exists tells a run without history from an unknown one, for which Elsa also answers with an empty list.
func (s *Source) exists(ctx context.Context, path string) error {
	_, err := s.get(ctx, request{path: path + "/execution-state", permission: readInstances})
	return err
}
