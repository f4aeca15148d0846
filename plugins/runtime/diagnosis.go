package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// diagnosis is why a run is in the state it is in.
type diagnosis struct {
	InstanceID       string    `json:"instanceId"`
	DefinitionID     string    `json:"definitionId"`
	WorkflowName     string    `json:"workflowName,omitzero"`
	Version          int       `json:"version"`
	Status           string    `json:"status"`
	SubStatus        string    `json:"subStatus"`
	CorrelationID    string    `json:"correlationId,omitzero"`
	ParentInstanceID string    `json:"parentWorkflowInstanceId,omitzero"`
	UpdatedAt        time.Time `json:"updatedAt,omitzero"`

	// SelectedActivityID is the activity that the person pointed at when attaching the run.
	SelectedActivityID string `json:"selectedActivityId,omitzero"`

	Fault *fault `json:"fault,omitzero"`
	// OtherFaults leaves out incidents that only repeat or pass on Fault; IncidentCount counts them all.
	OtherFaults   []briefFault `json:"otherFaults,omitempty"`
	IncidentCount int          `json:"incidentCount,omitzero"`
	Waiting       []wait       `json:"waiting,omitempty"`
	WaitingCount  int          `json:"waitingCount,omitzero"`
	// Variables are those that the shown expressions name, as last stored.
	Variables *jsontree.Node `json:"variables,omitzero"`
	Path      []step         `json:"path,omitempty"`
	// PathOmitted counts the steps left out after the first.
	PathOmitted int     `json:"pathOmitted,omitzero"`
	Timeline    []event `json:"timeline,omitempty"`
}

// subject is the activity that a fault or a wait is about.
type subject struct {
	ActivityID   string `json:"activityId"`
	ActivityType string `json:"activityType,omitzero"`
	Label        string `json:"label,omitzero"`
	// SubWorkflow is the definition id of the workflow, used as an activity, that holds it.
	SubWorkflow string  `json:"subWorkflow,omitzero"`
	Inputs      []input `json:"inputs,omitempty"`
}

// input sets an expression beside its value. A literal has only the value, and an input that
// was never evaluated only the expression.
type input struct {
	Name       string         `json:"name"`
	Syntax     string         `json:"syntax,omitzero"`
	Expression *jsontree.Node `json:"expression,omitzero"`
	Value      *jsontree.Node `json:"value,omitzero"`
}

type fault struct {
	subject
	// Engine says that the workflow itself failed, and no activity in it.
	Engine           bool      `json:"engineFault,omitzero"`
	Timestamp        time.Time `json:"timestamp,omitzero"`
	ExceptionType    string    `json:"exceptionType,omitzero"`
	ExceptionMessage string    `json:"exceptionMessage,omitzero"`
	ThrownAt         string    `json:"thrownAt,omitzero"`
	// Message is the incident's own, where it differs from the innermost exception's.
	Message    string          `json:"message,omitzero"`
	IncidentID string          `json:"incidentId,omitzero"`
	Recurrence *sdk.Recurrence `json:"recurrence,omitzero"`
}

type briefFault struct {
	ActivityID string `json:"activityId"`
	Message    string `json:"message"`
	Count      int    `json:"count,omitzero"`
}

// wait is an activity at which an unfinished run stands.
type wait struct {
	subject
	Since time.Time `json:"since,omitzero"`
	// For is the bookmark's payload, such as an event's name or a time.
	For *jsontree.Node `json:"for,omitzero"`
	// NoBookmark says that no event, request or timer will resume the activity.
	NoBookmark bool      `json:"noBookmark,omitzero"`
	Child      *childRun `json:"child,omitzero"`
}

type childRun struct {
	InstanceID string      `json:"instanceId"`
	SubStatus  string      `json:"subStatus,omitzero"`
	Fault      *briefFault `json:"fault,omitzero"`
}

// detail says how much of a diagnosis is shown: bytes of a text and of a value, and lengths of lists.
type detail struct{ text, value, inputs, steps, others int }

// details go from all that is useful to the least that still names the fault.
var details = []detail{
	{1000, 600, 12, 20, 4}, {600, 400, 8, 12, 3}, {500, 250, 6, 8, 2}, {400, 150, 5, 6, 1},
	{300, 100, 3, 4, 1}, {200, 60, 2, 3, 1}, {100, 40, 1, 2, 0}, {40, 20, 0, 0, 0},
}

// fit makes the diagnosis the item of a result, in the most detail that keeps the whole within limit bytes.
func (d diagnosis) fit(frame sdk.Result[any], limit int) (result sdk.Result[any], err error) {
	for _, level := range details {
		var trim trimmer
		item, err := jsontree.From(d.reduced(level, &trim))
		if err != nil {
			return result, err
		}
		trim.texts(item, level.text)

		result = frame
		result.Items, result.Warnings = []any{item}, slices.Clone(frame.Warnings)
		for i, warning := range result.Warnings {
			result.Warnings[i] = clip(warning, 2*level.text)
		}
		result = noteCut(result, &trim, "incidents.get, instances.getActivityState and instances.getExecutionHistory have the rest.")
		if data, err := jsontree.Encode(result); err != nil || len(data) <= limit {
			return result, err
		}
	}
	return result, nil
}

func (d diagnosis) reduced(level detail, trim *trimmer) diagnosis {
	if d.Fault != nil {
		f := *d.Fault
		f.subject = f.reduced(level, trim)
		d.Fault = &f
	}
	trim.cut = trim.cut || len(d.OtherFaults) > level.others || len(d.Waiting) > max(level.others, 1)
	d.OtherFaults = first(d.OtherFaults, level.others)
	d.Waiting = slices.Clone(first(d.Waiting, max(level.others, 1)))
	for i, w := range d.Waiting {
		d.Waiting[i].subject, d.Waiting[i].For = w.reduced(level, trim), trim.value(w.For, level.value)
	}
	d.Variables = trim.value(d.Variables, level.value)
	if omitted := len(d.Path) - level.steps; omitted > 0 {
		start := min(level.steps, 1)
		d.Path, d.PathOmitted, trim.cut = slices.Concat(d.Path[:start], d.Path[start+omitted:]), omitted, true
	}
	d.Timeline = d.Timeline[max(0, len(d.Timeline)-2*level.steps):]
	return d
}

func (s subject) reduced(level detail, trim *trimmer) subject {
	trim.cut = trim.cut || len(s.Inputs) > level.inputs
	s.Inputs = slices.Clone(first(s.Inputs, level.inputs))
	for i, in := range s.Inputs {
		s.Inputs[i].Expression, s.Inputs[i].Value = trim.value(in.Expression, level.value), trim.value(in.Value, level.value)
	}
	return s
}

func (s subject) title() string {
	if s.ActivityType == "" {
		return phrase(s.ActivityID)
	}
	return fmt.Sprintf("%s (%s)", phrase(s.ActivityID), phrase(s.ActivityType))
}

// summary states the finding in a sentence or two.
func (d diagnosis) summary() string {
	const longest = 450
	var sentences []string
	if d.Fault != nil {
		sentences = append(sentences, d.Fault.summary())
	}
	switch {
	case len(d.Waiting) > 0:
		sentences = append(sentences, d.Waiting[0].summary(d.SubStatus))
	case d.SubStatus == subStatusFaulted && d.Fault == nil:
		sentences = append(sentences, "The run is Faulted, but no record of the fault was found. The server's log may have it.")
	case d.Fault == nil:
		sentences = append(sentences, fmt.Sprintf("The run has no fault. It is %s%s.", cmp.Or(d.SubStatus, d.Status), since(d.UpdatedAt)))
	case d.SubStatus != subStatusFaulted:
		sentences = append(sentences, fmt.Sprintf("The run went on, and is %s.", cmp.Or(d.SubStatus, d.Status)))
	}
	return clip(strings.Join(sentences, " "), longest)
}

func (f *fault) summary() string {
	who := f.title()
	if f.Engine {
		who = "The workflow engine"
	}
	text := fmt.Sprintf("%s failed: %s.", who, phrase(cmp.Or(f.ExceptionMessage, f.Message)))
	if r := f.Recurrence; r != nil && r.Instances > 1 {
		text += fmt.Sprintf(" The same fault hit %d of %s.", r.Instances, count(r.Runs, "run"))
		if r.BeganWithVersion {
			text += fmt.Sprintf(" It began with version %d.", r.SinceVersion)
		}
	}
	return text
}

func (w wait) summary(subStatus string) string {
	switch {
	case w.NoBookmark && subStatus == subStatusSuspended:
		return fmt.Sprintf("The run is stuck at %s%s, with no bookmark that could resume it.", w.title(), since(w.Since))
	case w.NoBookmark:
		return fmt.Sprintf("The run is %s at %s%s.", subStatus, w.title(), since(w.Since))
	case w.Child != nil && w.Child.SubStatus != "":
		return fmt.Sprintf("The run waits at %s%s for run %s, which is %s.", w.title(), since(w.Since), phrase(w.Child.InstanceID), w.Child.SubStatus)
	}
	return fmt.Sprintf("The run waits at %s%s.", w.title(), since(w.Since))
}

func since(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return " since " + t.UTC().Format(time.RFC3339)
}
