package view

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/weaver/weaver/sdk"
)

const hashDigits = 12

var incidentID = regexp.MustCompile(fmt.Sprintf(`(?s)^(.+)~[0-9a-f]{%d}$`, hashDigits))

// InstanceOf returns the run that an incident id belongs to.
func InstanceOf(id string) (instanceID string, ok bool) {
	match := incidentID.FindStringSubmatch(id)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// incidentIDs names the raw incidents of a run. An id does not depend on an incident's position,
// since Elsa removes handled ones. No message is hashed, so an id survives a change of the
// redaction rules and cannot confirm a guess at a secret; messages only order incidents that are
// otherwise the same.
func incidentIDs(instanceID string, incidents []sdk.Incident) []string {
	order := make([]int, len(incidents))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(incidents[a].Message, incidents[b].Message) })
	ids := make([]string, len(incidents))
	twins := map[string]int{}
	for _, i := range order {
		identity := fmt.Sprintf("%q %q %d", instanceID, incidents[i].ActivityID, incidents[i].Timestamp.UnixNano())
		twins[identity]++
		ids[i] = instanceID + "~" + shortHash(fmt.Sprint(identity, " ", twins[identity]))
	}
	return ids
}

// variablePart finds what differs between occurrences of one fault: hidden values, mail addresses, temporary files,
// and words with a digit in them together with the names of days and months beside them.
var variablePart = regexp.MustCompile(`(?:(?:Bearer|Basic) )?\[REDACTED[^\]]*\]|[\w.+-]+@[\w.-]+|\btmp\w+\.tmp\b` +
	`|(?:\b` + calendarWord + `,? )*[\w-]*\d[\w-]*(?:,? ` + calendarWord + `\b)*|\b[0-9a-f]{12,}\b`)

var longWord = regexp.MustCompile(`[\w!#$%*+@^~-]{10,}`)

const calendarWord = `(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?` +
	`|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AP]M)`

// fingerprint is the same for redacted incidents that differ only in ids, numbers, times and hidden values.
func fingerprint(incident *sdk.Incident) string {
	exceptionType, _, _ := strings.Cut(incident.ExceptionType, ",") // less the assembly
	message := variablePart.ReplaceAllLiteralString(cmp.Or(incident.ExceptionMessage, incident.Message), " ")
	message = longWord.ReplaceAllStringFunc(message, withoutRandomID)
	words := strings.FieldsFunc(message, func(r rune) bool { return !unicode.IsLetter(r) })
	return shortHash(exceptionType + "\n" + strings.Join(words, " "))
}

// withoutRandomID drops a word that ends in an id which happens to have no digit: no name has so many capitals among small letters.
func withoutRandomID(word string) string {
	id, capitals := word[strings.LastIndexAny(word, "_-")+1:], 0
	for _, r := range id {
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	if len(id) >= 12 && capitals*3 > len(id) && capitals < len(id) {
		return ""
	}
	return word
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:hashDigits/2])
}
