package scope

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weaver/weaver/sdk"
)

var builtInKinds = []string{sdk.AttachDefinition, sdk.AttachInstance, sdk.AttachActivities, sdk.AttachScope, sdk.AttachTimeRange}

// Normalize checks attachments and returns them as plugins and [FenceOf] expect them: built-in
// kinds in their own spelling, and a relative range such as "24h" also as a TimeRange that has
// no end. Other kinds pass through, since they may be a vendor's. It may be applied twice.
func Normalize(attachments []sdk.Attachment, now time.Time) ([]sdk.Attachment, error) {
	normal := slices.Clone(attachments)
	for i := range normal {
		if err := normalize(&normal[i], now); err != nil {
			return nil, err
		}
	}
	if isEmpty(FenceOf(normal).Range) {
		return nil, sdk.Errorf(sdk.InvalidArgument, "The attached time ranges do not overlap. Each one narrows the others, so attach one that covers the whole period.")
	}
	return normal, nil
}

func normalize(a *sdk.Attachment, now time.Time) error {
	a.Kind, a.ReferenceID, a.ActivityID = strings.TrimSpace(a.Kind), strings.TrimSpace(a.ReferenceID), strings.TrimSpace(a.ActivityID)
	if i := slices.IndexFunc(builtInKinds, func(kind string) bool { return strings.EqualFold(kind, a.Kind) }); i >= 0 {
		a.Kind = builtInKinds[i]
	}
	switch a.Kind {
	case "":
		return sdk.Errorf(sdk.InvalidArgument, "An attachment needs a kind, such as %s.", strings.Join(builtInKinds, ", "))
	case sdk.AttachDefinition, sdk.AttachInstance:
		if a.ReferenceID == "" {
			return sdk.Errorf(sdk.InvalidArgument, "A %s attachment needs its id as referenceId.", a.Kind)
		}
	case sdk.AttachActivities:
		if a.ReferenceID == "" && a.ActivityID == "" {
			return sdk.Errorf(sdk.InvalidArgument, "An %s attachment needs a referenceId such as activities:http,email.", a.Kind)
		}
	case sdk.AttachScope:
		if a.ReferenceID = strings.Join(splitIDs(a.ReferenceID), ","); a.ReferenceID == "" && isOpen(a.TimeRange) {
			return sdk.Errorf(sdk.InvalidArgument, "A %s attachment needs definition ids, separated by commas, as referenceId.", a.Kind)
		}
	case sdk.AttachTimeRange:
		if last := parseRelative(a.ReferenceID); last > 0 {
			a.TimeRange = intersect(a.TimeRange, sdk.TimeRange{From: now.Add(-last).UTC()})
		} else if isOpen(a.TimeRange) {
			return sdk.Errorf(sdk.InvalidArgument, "A %s attachment needs a timeRange with from and to, or a referenceId such as 30m, 24h, 7d or 2w.", a.Kind)
		}
	}
	if isEmpty(a.TimeRange) {
		return sdk.Errorf(sdk.InvalidArgument, "The time range of the %s attachment ends before it begins.", a.Kind)
	}
	return nil
}

// Four digits of the longest unit still fit a time.Duration.
var relativeRange = regexp.MustCompile(`(?i)^(?:(?:last|past)[ :_-]*)?(\d{1,4}) *(m|min|minutes?|h|hours?|d|days?|w|weeks?)$`)

var units = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}

// parseRelative reads "24h" or "last 7 days", and gives 0 for anything else.
func parseRelative(text string) time.Duration {
	match := relativeRange.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return time.Duration(count) * units[strings.ToLower(match[2][:1])]
}

func splitIDs(list string) []string {
	var ids []string
	for id := range strings.SplitSeq(list, ",") {
		if id = strings.TrimSpace(id); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
