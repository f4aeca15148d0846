package validate

import (
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// Excuse returns found with each Error that the baseline already had turned into a
// Warning, so that an old fault blocks no unrelated edit. Renames maps the baseline's
// activity ids to their new ones.
//
// A fault is the same if it has the same code, activity, property and faulty value,
// wherever the activity has moved. Each old fault excuses one finding.
func Excuse(found, baseline []workflow.Diagnostic, renames map[string]string) []workflow.Diagnostic {
	taken := make(map[string]bool, len(renames))
	for _, id := range renames {
		taken[id] = true
	}
	current := func(id string) string {
		if renamed, ok := renames[id]; ok {
			return renamed
		}
		if taken[id] {
			return "\x00" // Another activity has this id now, so its first owner is gone.
		}
		return id
	}
	old := map[fault]int{}
	for _, d := range baseline {
		if d.Severity == workflow.Error {
			f := faultOf(d)
			f.activityID, f.subject.OtherActivityID = current(f.activityID), current(f.subject.OtherActivityID)
			old[f]++
		}
	}
	excused := slices.Clone(found)
	for i, d := range excused {
		if f := faultOf(d); d.Severity == workflow.Error && old[f] > 0 {
			old[f]--
			excused[i].Severity = workflow.Warning
			excused[i].Message += " The workflow had this fault before the change."
		}
	}
	return excused
}

type fault struct {
	code, activityID string
	subject          workflow.Subject
}

func faultOf(d workflow.Diagnostic) fault {
	f := fault{code: d.Code, activityID: d.ActivityID, subject: d.Subject}
	if f.subject.Text == "" { // Not from Check: the path's last name and the message are all that is known.
		property, _, _ := strings.Cut(d.Path[strings.LastIndexByte(d.Path, '.')+1:], "[")
		f.subject.Text = property + "\x00" + d.Message
	}
	return f
}
