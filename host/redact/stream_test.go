package redact_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/redact"
)

// streamed sends text through a stream in pieces of up to size bytes.
func streamed(r *redact.Redactor, text string, size int, random *rand.Rand) string {
	var out strings.Builder
	stream := r.Stream()
	for text != "" {
		n := min(1+random.IntN(size), len(text))
		out.WriteString(stream.Write(text[:n]))
		text = text[n:]
	}
	return out.String() + stream.Flush()
}

func TestProseFlowsWordByWord(t *testing.T) {
	for _, r := range []*redact.Redactor{newRedactor(t, redact.Rules{}), newRedactor(t, tenantRules)} {
		stream := r.Stream()
		const prose = "The activity failed since the token for the mail server has expired. The key is to renew it, and the password is stored elsewhere.\n"
		pieces := slices.Concat(strings.SplitAfter(prose, " "), strings.Split("工作流失败了。", ""))
		for _, word := range pieces {
			if got := stream.Write(word); got != word {
				t.Errorf("wrote %q, got %q", word, got)
			}
		}
	}
}

// checkProperties checks what must hold for any text.
func checkProperties(t *testing.T, r *redact.Redactor, text string, random *rand.Rand) {
	t.Helper()
	once := r.Text(text)
	if twice := r.Text(once); twice != once {
		t.Errorf("%q\n once %q\ntwice %q", text, once, twice)
	}
	for _, size := range []int{1, 9} {
		if got := streamed(r, text, size, random); got != once {
			t.Errorf("%q\nstreamed %q\n   whole %q", text, got, once)
		}
	}
	quoted, _ := json.Marshal(map[string]string{"message": text, "token": text})
	for _, data := range [][]byte{[]byte(text), quoted} {
		once := r.JSON(data)
		if json.Valid(data) && !json.Valid(once) {
			t.Errorf("%q became invalid: %q", data, once)
		}
		if twice := r.JSON(once); string(twice) != string(once) {
			t.Errorf("%q\n once %q\ntwice %q", data, once, twice)
		}
	}
}

func TestPropertiesOnSplicedSamples(t *testing.T) {
	samples, random := slices.Concat(corpus(t, "corpus.txt"), corpus(t, "varied.txt")), rand.New(rand.NewPCG(3, 4))
	redactors := []*redact.Redactor{newRedactor(t, redact.Rules{}), newRedactor(t, tenantRules)}
	var all []string
	for _, s := range samples {
		checkProperties(t, redactors[0], s.text, random)
		all = append(all, s.text)
	}
	checkProperties(t, redactors[0], strings.Join(all, "\n"), random)
	all = append(all, "see ACME  123456 or badge B1, two words, c0nfigured/key+1 密码 hunter2 contraseña: abc123")
	for i := 0; i < 1500 && !t.Failed(); i++ {
		var text strings.Builder
		for range 2 + random.IntN(3) {
			s := all[random.IntN(len(all))]
			from := random.IntN(len(s)) * random.IntN(2)
			text.WriteString(s[from:from+1+random.IntN(len(s)-from)] + []string{"", "", " ", "\n"}[random.IntN(4)])
		}
		checkProperties(t, redactors[i%8/7], text.String(), random)
	}
}

func FuzzProperties(f *testing.F) {
	for i, s := range corpus(f, "corpus.txt") {
		f.Add(s.text, uint64(i))
	}
	r := newRedactor(f, tenantRules)
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		checkProperties(t, r, text, rand.New(rand.NewPCG(seed, 0)))
	})
}
