package elsatest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk/jsontree"
)

// timestampFilter admits the times that compare with [from, to] as its operator says.
type timestampFilter struct {
	column, operator string
	from, to         time.Time
}

var columns = map[string]func(*instance) time.Time{
	"CreatedAt":  func(run *instance) time.Time { return run.CreatedAt },
	"UpdatedAt":  func(run *instance) time.Time { return run.UpdatedAt },
	"FinishedAt": func(run *instance) time.Time { return run.FinishedAt },
}

// operators say whether a time before, within or after the filter's span is admitted.
var operators = map[string][3]bool{
	"Is": {false, true, false}, "IsNot": {true, false, true},
	"LessThan": {true, false, false}, "LessThanOrEqual": {true, true, false},
	"GreaterThan": {false, false, true}, "GreaterThanOrEqual": {false, true, true},
}

// serverZone is not UTC, so that a client cannot get away with sending midnight.
var serverZone = time.FixedZone("", -5*60*60)

func readTimestampFilters(list *jsontree.Node) (filters []timestampFilter, valid bool) {
	for _, item := range list.List() {
		at, err := time.Parse(time.RFC3339, item.Get("timestamp").Str())
		f := timestampFilter{item.Get("column").Str(), item.Get("operator").Str(), at, at}
		if _, known := operators[f.operator]; err != nil || !known || columns[f.column] == nil {
			return nil, false
		}
		if year, month, day := at.Date(); at.Equal(time.Date(year, month, day, 0, 0, 0, 0, at.Location())) {
			f.from = time.Date(year, month, day, 0, 0, 0, 0, serverZone)
			f.to = f.from.AddDate(0, 0, 1).Add(-time.Nanosecond)
		}
		filters = append(filters, f)
	}
	return filters, true
}

func (f timestampFilter) admits(run *instance) bool {
	switch t, admitted := columns[f.column](run), operators[f.operator]; {
	case t.IsZero() && f.column == "FinishedAt":
		return false
	case t.Before(f.from):
		return admitted[0]
	case t.After(f.to):
		return admitted[2]
	default:
		return admitted[1]
	}
}

// isLowerBound reports whether the filter admits exactly the runs from some time on.
func (f timestampFilter) isLowerBound() bool {
	return f.column != "FinishedAt" && strings.HasPrefix(f.operator, "GreaterThan")
}

// fieldFilter returns the test for all filters other than those of time, or nil if there are none.
func fieldFilter(args arguments) func(*instance) bool {
	definitionIDs, versions := args.all("definitionId", "definitionIds"), args.all("version")
	statuses, subStatuses := args.all("status", "statuses"), args.all("subStatus", "subStatuses")
	correlationIDs, hasIncidents := args.all("correlationId"), args.all("hasIncidents")
	name, term := args.one("name"), args.one("searchTerm")
	if len(slices.Concat(definitionIDs, versions, statuses, subStatuses, correlationIDs, hasIncidents))+len(name+term) == 0 {
		return nil
	}
	return func(run *instance) bool {
		return allows(definitionIDs, run.DefinitionID) && allows(versions, strconv.Itoa(run.Version)) &&
			allows(statuses, run.Status) && allows(subStatuses, run.SubStatus) &&
			allows(correlationIDs, run.CorrelationID) && allows(hasIncidents, strconv.FormatBool(run.IncidentCount > 0)) &&
			containsFold(run.Name, name) &&
			(containsFold(run.Name, term) || strings.Contains(run.ID+"\n"+run.DefinitionID+"\n"+run.DefinitionVersionID+"\n"+run.CorrelationID, term))
	}
}

var instanceOrders = map[string]func(a, b *instance) int{
	"Created":   func(a, b *instance) int { return a.CreatedAt.Compare(b.CreatedAt) },
	"UpdatedAt": func(a, b *instance) int { return a.UpdatedAt.Compare(b.UpdatedAt) },
	"Finished":  func(a, b *instance) int { return a.FinishedAt.Compare(b.FinishedAt) },
	"Name":      func(a, b *instance) int { return strings.Compare(a.Name, b.Name) },
}

func (s *Server) listInstances(c *call) reply {
	args := c.arguments()
	orderBy := cmp.Or(args.one("orderBy"), "Created")
	times, valid := readTimestampFilters(args.Get("timestampFilters"))
	if !valid || instanceOrders[orderBy] == nil || slices.Contains(args.all("status", "statuses"), "Faulted") {
		return badRequest(http.StatusBadRequest, "A filter or the order is not valid.")
	}
	fields := fieldFilter(args)
	admits := func(run *instance) bool {
		return (fields == nil || fields(run)) && !slices.ContainsFunc(times, func(f timestampFilter) bool { return !f.admits(run) })
	}
	runs := slices.DeleteFunc(c.tenant.storedInstances(), func(run *instance) bool { return !admits(run) })

	// Generated runs are in the order of their times, so a scan by time makes only those on its page.
	generated, total := &c.tenant.generated, len(runs)
	if fields == nil && orderBy != "Name" && !slices.ContainsFunc(times, func(f timestampFilter) bool { return !f.isLowerBound() }) {
		_, needed := args.window(len(runs) + generated.instances)
		edge, count := generated.edge(admits, needed, args.descending(orderBy), c.tenant.id)
		runs, total = append(runs, edge...), total+count
	} else {
		runs = append(runs, generated.all(admits, c.tenant.id)...)
		total = len(runs)
	}
	sortRows(runs, args.descending(orderBy), instanceOrders[orderBy], func(run *instance) string { return run.ID })
	from, to := args.window(total)
	return paged(mapped(runs[from:to], func(run *instance) *jsontree.Node {
		if s.version < V38 {
			return run.summary()
		}
		return s.stampTenant(run.summary(), run.tenant)
	}), total)
}
