package redact_test

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/workflow"
)

// expect checks texts in which «…» marks what is to be hidden.
func expect(t *testing.T, redactText func(string) string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		got := redactText(strings.NewReplacer("«", "", "»", "").Replace(text))
		if want := marked.ReplaceAllString(text, redact.Marker); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func asJSON(r *redact.Redactor) func(string) string {
	return func(s string) string { return string(r.JSON([]byte(s))) }
}

var tenantRules = redact.Rules{
	Keys:     []string{"social security", "contraseña"},
	Patterns: []string{`ACME\s+\d{6}\b`, `badge (?P<secret>B\d+)`},
	Values:   []string{"c0nfigured/key+1", "two words", "hunter2", "password", "author"},
}

func TestTenantRules(t *testing.T) {
	r := newRedactor(t, tenantRules)
	expect(t, r.Text,
		"social_security=«123-45-6789» antisocial_security=1234", "Contraseña: «abcd1234»",
		"see «ACME\n123456», badge «B77» and ACME 1234567",
		"x«c0nfigured/key+1»x «c0nfigured%2Fkey%2B1» «two+words» «hunter2», not hunter22", "the author lost a password")
	expect(t, asJSON(r), `{"userSocialSecurity":"«123»","note":"«c0nfigured\/key\u002B1»","id":"hunter2"}`)
}

func TestBadRulesAreRefused(t *testing.T) {
	for want, rules := range map[string]redact.Rules{
		"pattern 2: error parsing regexp": {Patterns: []string{"a", "("}},
		"matches empty text":              {Patterns: []string{"a*"}},
		`key "-" has no letter`:           {Keys: []string{"-"}},
	} {
		if _, err := redact.New(rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFingerprintFollowsTheRules(t *testing.T) {
	seen := map[string]bool{}
	for _, rules := range []redact.Rules{{}, {Keys: []string{"a"}}, {Patterns: []string{"a"}}, {Values: []string{"abcdef"}}, {Values: []string{"abcdeg"}}} {
		fingerprint := newRedactor(t, rules).Fingerprint()
		if seen[fingerprint] || fingerprint != newRedactor(t, rules).Typed().Knowing("another").Fingerprint() {
			t.Errorf("%v: the fingerprint must depend on the rules, and on nothing else", rules)
		}
		seen[fingerprint] = true
	}
}

func TestLearnHidesASecretWhereverElseItAppears(t *testing.T) {
	base := newRedactor(t, redact.Rules{})
	long := strings.Repeat("0123456789abcdef", 3) + strings.Repeat("ZYXWVUTSRQponmlk", 9)
	r := base.Learn(parse(t, `{"db":"Host=db;Password=p%40ss\"w0rd","Authorization":"Bearer tok-12345-x","pin":482913,"secret":"Order","token":"`+long+`"}`), nil)
	expect(t, r.Text, `refused «p@ss"w0rd» and «tok-12345-x»`, "cut «"+long[:64]+"»...", "Host=db, Bearer and Orders stay")
	expect(t, asJSON(r), `{"type":"Order","name":"Order","text":"«Order» 7","correlationId":"«tok-12345-x»"}`)
	expect(t, asJSON(r.Knowing("plain-finch-marble")), `[{"name":"Pay with «plain-finch-marble»"},{"name":"Order total"}]`)
	if got := asJSON(r)(`[482913,4829130]`); got != `["[REDACTED]",4829130]` {
		t.Errorf("got %s", got)
	}
	expect(t, base.Text, "tok-12345-x")
}

func TestStateGivesTheValuesOfSensitiveInputs(t *testing.T) {
	r := newRedactor(t, redact.Rules{})
	d := &workflow.Descriptor{Inputs: []workflow.InputDescriptor{{Name: "Login", IsSensitive: true}, {Name: "Url"}}}
	secrets := r.State(parse(t, `{"Login":"Host=db;Pwd=inner-pw","Url":"https://example.com"}`), d)
	if !slices.Equal(secrets, []string{"Host=db;Pwd=inner-pw"}) || r.State(nil, d) != nil || r.State(parse(t, `{}`), nil) != nil {
		t.Errorf("got %q", secrets)
	}
	expect(t, r.Knowing(secrets...).Text, "«Host=db;Pwd=inner-pw» failed: «inner-pw» is wrong for https://example.com")
}

func TestSensitiveInputs(t *testing.T) {
	r := newRedactor(t, redact.Rules{})
	catalog := workflow.NewCatalog(&workflow.Descriptor{TypeName: "T", Version: 1, Inputs: []workflow.InputDescriptor{{Name: "Login", IsSensitive: true}}})
	mask := func(expression string) string {
		d := &workflow.Document{Tree: parse(t, `{"root":{"id":"a","type":"T","login":{"typeName":"String","expression":`+expression+`}}}`)}
		masked := r.Definition(d, catalog).Document.Tree.Get("root", "login", "expression").JSON()
		return regexp.MustCompile(`\[REDACTED:a\.login\.\d[.\w]*]`).ReplaceAllString(string(masked), redact.Marker)
	}
	expect(t, mask,
		`{"type":"Literal","value":"«Any text at all.»"}`,
		`{"type":"Literal","value":"Bearer «x»"}`,
		`{"type":"Object","value":"{\"user\":\"«ana»\",\"more\":{\"list\":[\"«one»\"]}}"}`,
		`{"type":"JavaScript","value":"getEnv() == 'prod' ? '«first»' : '«second»'"}`,
		`{"type":"JavaScript","value":"'Server=db1;Password=' + getVariable('Pw1') + ';'"}`,
		`{"type":"JavaScript","value":"btoa(user + '«p4ss!word»')"}`,
		`{"type":"Liquid","value":"Server=db1;Password={{ Variables.Pw1 }};"}`,
		`{"type":"Liquid","value":"«prefix99»{{ Variables.Rest }}"}`,
		`{"type":"Liquid","value":"«no tags»"}`,
		`{"type":"Secret","value":{"name":"login-1"}}`,
		`{"type":"Variable","value":{"id":"v1","name":"Login","typeName":"String"}}`)
}

func TestMarkersStayAndShelterNothing(t *testing.T) {
	typed := newRedactor(t, redact.Rules{}).Typed()
	got := asJSON(typed)(`{"password":"[REDACTED:mail.password.1]","secret":"[REDACTED]hunter2","token":"[REDACTED hunter2]","pwd":"new"}`)
	if want := `{"password":"[REDACTED:mail.password.1]","secret":"[REDACTED][REDACTED:typed]","token":"[REDACTED:typed]","pwd":"[REDACTED:typed]"}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestJSONReturnsCleanInputAndReadsOtherTextAsText(t *testing.T) {
	r := newRedactor(t, redact.Rules{})
	if clean := []byte(` {"a": [1.50, "b"]} `); &r.JSON(clean)[0] != &clean[0] {
		t.Error("clean input was copied")
	}
	expect(t, asJSON(r), `{"password":"«abc1»",`, "", `{"a":1} {"password":"«abc1»"}`)
}

func TestWriterRedactsWholeLinesWithTheCurrentRules(t *testing.T) {
	var log bytes.Buffer
	current := newRedactor(t, redact.Rules{})
	w := redact.Writer(&log, func() *redact.Redactor { return current })
	current = current.Knowing("later-added-1")
	for _, piece := range []string{"[INFO] db: pass", "word=hun", "ter2 got later-added-1\n{\"token\":", "1234567}\n"} {
		if n, err := w.Write([]byte(piece)); n != len(piece) || err != nil {
			t.Fatal(n, err)
		}
	}
	if want := "[INFO] db: password=[REDACTED] got [REDACTED]\n{\"token\":\"[REDACTED]\"}\n"; log.String() != want {
		t.Errorf("got %s", &log)
	}
}

func TestBase64IsReadThrough(t *testing.T) {
	encode := func(s string) string { return "«" + base64.StdEncoding.EncodeToString([]byte(s)) + "»" }
	r := newRedactor(t, redact.Rules{Values: []string{"plain-finch-marble", "hunter2"}})
	for _, user := range []string{"a", "an", "ana"} {
		expect(t, r.Text, "sent "+encode(user+":plain-finch-marble")+" twice", "?login="+encode(user+":hunter2 again")+"&page=2")
	}
	expect(t, r.Text, "got "+encode("hunter2"), "config "+encode(`{"db":"Host=db;Password=opensesame"}`),
		"twice "+encode(strings.Trim(encode("password=opensesame"), "«»")), "body "+strings.Trim(encode("Your order has shipped."), "«»"))

	header := parse(t, `{"Authorization":"Basic `+strings.Trim(encode("ana:green lantern"), "«»")+`"}`)
	expect(t, r.Learn(header).Text, "ana cannot log in with «green lantern»")
}

func TestWhatFeedsASensitiveInputIsHidden(t *testing.T) {
	r := newRedactor(t, redact.Rules{})
	catalog := workflow.NewCatalog(&workflow.Descriptor{TypeName: "T", Version: 1, Inputs: []workflow.InputDescriptor{{Name: "Login", IsSensitive: true}}})
	mask := func(text string) string {
		masked := r.Definition(&workflow.Document{Tree: parse(t, text)}, catalog).Document.Tree.JSON()
		return regexp.MustCompile(`\[REDACTED:[^\]]+]`).ReplaceAllString(string(masked), redact.Marker)
	}
	reading := func(expression, a, b, input, set string) string {
		return `{"variables":[{"id":"v1","name":"A","value":"` + a + `"},{"id":"v2","name":"B","value":"` + b + `"}],` +
			`"inputs":[{"name":"C","defaultValue":"` + input + `"}],"root":{"id":"s","type":"Elsa.Sequence","activities":[` +
			`{"id":"set","type":"Elsa.SetVariable","variable":{"id":"v1"},"value":{"typeName":"Object","expression":{"type":"Literal","value":"` + set + `"}}},` +
			`{"id":"use","type":"T","login":{"typeName":"String","expression":` + expression + `}}]}}`
	}
	expect(t, mask,
		reading(`{"type":"Variable","value":{"id":"v1","name":"A"}}`, "«opensesame»", "other", "third", "«abracadabra»"),
		reading(`{"type":"JavaScript","value":"'Bearer ' + getB()"}`, "first", "«opensesame»", "third", "fourth"),
		reading(`{"type":"Liquid","value":"{{ Input.C }}"}`, "first", "other", "«opensesame»", "fourth"),
		reading(`{"type":"CSharp","value":"Variables.A + Variables.B"}`, "dbhost", "«open5esame»", "third", "fourth"),
		reading(`{"type":"Secret","value":{"name":"A"}}`, "first", "other", "third", "fourth"))
}
