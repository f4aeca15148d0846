package redact_test

import (
	"slices"
	"testing"

	"github.com/weaver/weaver/host/redact"
)

func TestVocabulary(t *testing.T) {
	v := redact.NewVocabulary(parse(t, `{"id":"charge-card","url":"https://pay.example.com/v2/charges"}`))
	for _, line := range []string{
		"Response status code does not indicate success: 503 (Service Unavailable).",
		"Object reference not set to an instance of an object.",
		"The request was canceled due to the configured HttpClient.Timeout of 100 seconds elapsing.",
		"System.Net.Sockets.SocketException (0x80004005): No connection could be made because the target machine actively refused it.",
		"charge-card stopped at 2026-03-01T10:00:00Z: https://pay.example.com/v2/charges closed the connection",
		"Server=db;Password=[REDACTED];",
		"No such host is known. (smtp-relay.example.org:587) Tried 10.0.4.17 for ops@example.org",
		"Order ORD-2026-00417 of customer-88 (3f2504e0-4f89-41d3-9a0c-0305e82c3301) is read-only: ERR_CARD_DECLINED",
		"Die Größe ist ungültig: ReferenceError at shippingAddress, System.Int32, utf-8, 1500.25",
		"Refused '«hunter22»', «my-secret-value», «xKqPzLmWvBnRtYhG» and («Summer!day»).",
		"Sent «https://pay.example.com/v2/charges?k=q7Kz» with «ab/9Zq4=»",
	} {
		text, want := marked.ReplaceAllStringFunc(line, func(s string) string { return s[len("«") : len(s)-len("»")] }), marked.ReplaceAllString(line, redact.Marker)
		if got := v.Text(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	tree := parse(t, `{"childInstanceId":"8e9ee93a87fc8220","nonce":"8e9ee93a87fc8221","count":1500,"q7Kz9":true}`)
	v.Tree(tree)
	if got, want := string(tree.JSON()), `{"childInstanceId":"8e9ee93a87fc8220","nonce":"[REDACTED]","count":1500,"[REDACTED]":true}`; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestGivenLeavesTheOutlineOfAChange(t *testing.T) {
	got := redact.Given(parse(t, `[{"op":"setInput","activityId":"a","input":"Pin","value":417},
		{"variables":[{"name":"Word","type":"String","value":"one"}],"inputs":[{"name":"Login","type":"String"}],"activities":[
			{"id":"a","type":"Bank.Pay","outputs":{"result":"Word"},"inputs":{"to":"two","name":{"id":["three"]},"b":{"syntax":"Variable","expression":"Word"}}},
			{"id":"b","signature":{"typeName":"String","expression":{"type":"Literal","value":"four"}}}]}]`))
	if want := []string{"417", "one", "two", "three", "four"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
