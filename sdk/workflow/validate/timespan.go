package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/workflow"
)

const (
	maxTimeSpanDays = 10675199
	timeSpanForm    = `Write [days.]hours:minutes:seconds, such as "00:05:00" for five minutes or "2.00:00:00" for two days.`
)

var (
	// clockSpan matches [d.]h:m[:s[.f]] and d:h:m:s[.f].
	clockSpan = regexp.MustCompile(`^-?(?:(\d+)\.)?(\d+):(\d+)(?::(\d+)(?::(\d+))?(?:\.\d{1,7})?)?$`)
	// spokenSpan matches one part of "1h 30m", "5 minutes" or "PT1H30M".
	spokenSpan = regexp.MustCompile(`(\d{1,6}) ?(?:(w)(?:eeks?)?|(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:inutes?|ins?)?|(s)(?:econds?|ecs?)?)`)
	spanUnits  = []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second}
)

// checkTimeSpan follows .NET's TimeSpan.Parse, and warns where that reads days that look like something else.
func checkTimeSpan(value *jsontree.Node) finding {
	text := strings.TrimSpace(value.Str())
	invalid := finding{code: CodeInvalidTimeSpan, message: "is not a time span that .NET can read.", fix: timeSpanForm}
	if value.Is(jsontree.String) && isBetween(strings.TrimPrefix(text, "-"), 0, maxTimeSpanDays) {
		if text == "0" {
			return finding{}
		}
		return finding{code: CodeInvalidTimeSpan, severity: workflow.Warning, message: "is a bare number, which .NET reads as days.", fix: timeSpanForm}
	}
	match := clockSpan.FindStringSubmatch(text)
	if match == nil {
		invalid.fix = didYouMean(respell(text), timeSpanForm)
		return invalid
	}
	days, hours, minutes, seconds := match[1], match[2], match[3], cmp.Or(match[4], "0")
	switch {
	case match[5] != "" && days != "":
		return invalid
	case match[5] != "":
		days, hours, minutes, seconds = match[2], match[3], match[4], match[5]
	case days == "" && match[4] != "" && isBetween(hours, 24, maxTimeSpanDays) && isBetween(minutes, 0, 23) && isBetween(seconds, 0, 59):
		return finding{
			code: CodeInvalidTimeSpan, severity: workflow.Warning,
			message: "begins with a number above 23, which .NET reads as days, not hours.",
			fix:     didYouMean(respell(hours+"h"+minutes+"m"+seconds+"s"), timeSpanForm),
		}
	}
	if isBetween(cmp.Or(days, "0"), 0, maxTimeSpanDays) && isBetween(hours, 0, 23) && isBetween(minutes, 0, 59) && isBetween(seconds, 0, 59) {
		return finding{}
	}
	invalid.fix = didYouMean(respell(cmp.Or(days, "0")+"d"+hours+"h"+minutes+"m"+seconds+"s"), timeSpanForm)
	return invalid
}

// respell writes a duration in words, or in ISO 8601, as a time span. It returns "" for other text.
func respell(text string) string {
	text = strings.ToLower(text)
	isMonths := strings.HasPrefix(text, "p") && strings.Contains(strings.Split(text, "t")[0], "m")
	if isMonths || strings.Trim(spokenSpan.ReplaceAllString(text, ""), "pt ,") != "" {
		return ""
	}
	var total int64 // seconds
	for _, part := range spokenSpan.FindAllStringSubmatch(text, len(spanUnits)) {
		count, _ := strconv.ParseInt(part[1], 10, 64) // The pattern admits only digits.
		for i, unit := range spanUnits {
			if part[i+2] != "" {
				total += count * int64(unit/time.Second)
			}
		}
	}
	clock := fmt.Sprintf("%02d:%02d:%02d", total/3600%24, total/60%60, total%60)
	switch days := total / 86400; {
	case total == 0:
		return ""
	case days > 0:
		return fmt.Sprintf("%d.%s", days, clock)
	default:
		return clock
	}
}
