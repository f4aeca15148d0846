package redact_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

func newRedactor(t testing.TB, rules redact.Rules) *redact.Redactor {
	t.Helper()
	r, err := redact.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func parse(t testing.TB, text string) *jsontree.Node {
	t.Helper()
	tree, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return tree
}

// A sample is a line of a corpus, with and without its secrets.
type sample struct {
	text, want string
	wantInText string // A hidden number gets no quotes there.
	isJSON     bool
}

var (
	marked    = regexp.MustCompile(`(?s)«.*?»`)
	generated = regexp.MustCompile(`‹[a-z]\d+›`)
	alphabets = map[byte]string{
		'b': "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
		'l': "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
		'u': "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 'h': "0123456789abcdef", 'd': "0123456789",
	}
)

// corpus reads samples. Tokens are generated, so that no scanner takes the repository for a leak.
func corpus(t testing.TB, name string) (samples []sample) {
	random := rand.New(rand.NewPCG(1, 2))
	for line := range strings.Lines(string(testenv.ReadFile(t, "testdata/"+name))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		line = generated.ReplaceAllStringFunc(strings.ReplaceAll(line, "⏎", "\n"), func(spec string) string {
			spec = strings.Trim(spec, "‹›")
			n, _ := strconv.Atoi(spec[1:])
			token, alphabet := make([]byte, n), alphabets[spec[0]]
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(token)
		})
		s := sample{text: strings.NewReplacer("«", "", "»", "").Replace(line), want: marked.ReplaceAllString(line, redact.Marker)}
		s.wantInText = s.want
		if s.isJSON = json.Valid([]byte(s.text)); s.isJSON && !json.Valid([]byte(s.want)) {
			s.want = marked.ReplaceAllString(line, `"`+redact.Marker+`"`)
		}
		samples = append(samples, s)
	}
	return samples
}

// inDotNetString writes text as a JSON string the way .NET does.
func inDotNetString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\u0022`, "'", `\u0027`, "&", `\u0026`, "+", `\u002B`, "<", `\u003C`, "\n", `\n`).Replace(text) + `"`
}

func TestCorpus(t *testing.T) {
	r := newRedactor(t, redact.Rules{})
	secrets, harmless := 0, 0
	for _, s := range slices.Concat(corpus(t, "corpus.txt"), corpus(t, "varied.txt")) {
		if s.text == s.want {
			harmless++
		} else {
			secrets++
		}
		got := r.Text(s.text)
		if s.isJSON {
			got = string(r.JSON([]byte(s.text)))
			tree := parse(t, s.text)
			if r.Tree(tree); !tree.Equal(parse(t, got)) {
				t.Errorf("Tree gives %s, and JSON %s", tree.JSON(), got)
			}
		}
		if got != s.want {
			t.Errorf("\n got %s\nwant %s", got, s.want)
			continue
		}
		// The same must hold inside a string, and inside JSON inside a string.
		text, want := s.text, s.wantInText
		for range 2 {
			text, want = `{"message":`+inDotNetString(text)+`}`, `{"message":`+inDotNetString(want)+`}`
			if got := string(r.JSON([]byte(text))); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
	if t.Logf("%d lines with secrets, %d look-alikes", secrets, harmless); secrets < 100 || harmless < 100 {
		t.Error("the corpus needs 100 of each")
	}
}
