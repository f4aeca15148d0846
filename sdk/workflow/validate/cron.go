package validate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/workflow"
)

// Elsa parses cron with Cronos (with seconds) or, if that module is installed, with
// Quartz. Go's cron libraries know neither dialect's L, W, # or reversed ranges.

type cronField struct {
	name     string
	min, max int
	names    []string // from min up
}

var cronFields = []cronField{
	{name: "second", max: 59},
	{name: "minute", max: 59},
	{name: "hour", max: 23},
	{name: "day of month", min: 1, max: 31},
	{name: "month", min: 1, max: 12, names: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")},
	{name: "day of week", max: 7, names: strings.Fields("SUN MON TUE WED THU FRI SAT")},
	{name: "year", min: 1970, max: 2199},
}

const (
	dayOfMonth = 3
	dayOfWeek  = 5
	cronForm   = `Write six fields: second, minute, hour, day of month, month, day of week. "0 30 9 * * MON-FRI" is 09:30 UTC on weekdays.`
)

var cronMacros = foldSet{"@every_second", "@every_minute", "@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}

func checkCron(expression string) finding {
	fields := strings.Fields(strings.ToUpper(expression))
	switch {
	case len(fields) == 1 && cronMacros.has(fields[0]):
		return finding{}
	case len(fields) == 5 && firstBadCronField(append([]string{"0"}, fields...)) < 0:
		return finding{
			code: CodeInvalidCron, message: "has five fields, but Elsa's cron expressions begin with a sixth, for seconds.",
			fix: "Did you mean " + quote("0 "+strings.Join(strings.Fields(expression), " ")) + "?",
		}
	case len(fields) != 6 && len(fields) != 7:
		return finding{code: CodeInvalidCron, message: "is not a cron expression, so Elsa refuses to publish the workflow.", fix: cronForm}
	}
	if i := firstBadCronField(fields); i >= 0 {
		field := cronFields[i]
		return finding{
			code: CodeInvalidCron, fix: cronForm,
			message: "is a cron expression with a bad " + field.name + " (field " + strconv.Itoa(i+1) + ", " +
				strconv.Itoa(field.min) + " to " + strconv.Itoa(field.max) + ").",
		}
	}
	if len(fields) == 7 {
		return finding{
			code: CodeInvalidCron, severity: workflow.Warning,
			message: "has a year field, which only a server with the Quartz scheduler accepts.", fix: "Drop the seventh field.",
		}
	}
	return finding{}
}

func firstBadCronField(fields []string) int {
	for i, text := range fields {
		field := cronFields[i]
		if i == dayOfMonth && field.isMonthEnd(text) || i == dayOfWeek && field.isNthWeekday(text) {
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			if !field.isRange(part) {
				return i
			}
		}
	}
	return -1
}

// isRange accepts *, ?, a value or a range, each with an optional step.
func (f cronField) isRange(text string) bool {
	span, step, stepped := strings.Cut(text, "/")
	if stepped && !isBetween(step, 1, f.max) {
		return false
	}
	from, to, ranged := strings.Cut(span, "-")
	return span == "*" || span == "?" || span == "" && stepped || f.isValue(from) && (!ranged || f.isValue(to))
}

func (f cronField) isValue(text string) bool {
	return isBetween(text, f.min, f.max) || slices.Contains(f.names, text)
}

// isMonthEnd accepts L, L-3, LW, L-3W and 15W.
func (f cronField) isMonthEnd(text string) bool {
	day, nearestWeekday := strings.CutSuffix(text, "W")
	offset, beforeLast := strings.CutPrefix(day, "L-")
	return day == "L" || beforeLast && isBetween(offset, 0, 30) || nearestWeekday && f.isValue(day)
}

// isNthWeekday accepts L, FRIL and FRI#3.
func (f cronField) isNthWeekday(text string) bool {
	if day, nth, ok := strings.Cut(text, "#"); ok {
		return f.isValue(day) && isBetween(nth, 1, 5)
	}
	day, last := strings.CutSuffix(text, "L")
	return last && (day == "" || f.isValue(day))
}

func isBetween(digits string, low, high int) bool {
	n, err := strconv.ParseUint(digits, 10, 31)
	return err == nil && low <= int(n) && int(n) <= high
}
