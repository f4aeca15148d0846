package redact_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

// realWorkflows returns the files of real workflows, and their documents.
func realWorkflows(t testing.TB) (files [][]byte, documents []*workflow.Document) {
	err := filepath.WalkDir(testenv.ElsaData(t, "workflows"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".json" {
			return err
		}
		data := testenv.ReadFile(t, path)
		d, err := workflow.Parse(data)
		files, documents = append(files, data), append(documents, d)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files, documents
}

func BenchmarkWorkflows(b *testing.B) {
	r := newRedactor(b, redact.Rules{Values: []string{"a-configured-token-1", "Another+Configured/2"}})
	files, documents := realWorkflows(b)
	var minified [][]byte
	for _, d := range documents {
		minified = append(minified, d.Tree.JSON())
	}
	run := func(name string, inputs [][]byte, each func(i int)) {
		b.Run(name, func(b *testing.B) {
			size := 0
			for _, input := range inputs {
				size += len(input)
			}
			b.SetBytes(int64(size))
			for b.Loop() {
				for i := range inputs {
					each(i)
				}
			}
		})
	}
	run("JSON", files, func(i int) { r.JSON(files[i]) })
	run("JSONMinified", minified, func(i int) { r.JSON(minified[i]) })
	run("Text", files, func(i int) { r.Text(string(files[i])) })
	run("Definition", files, func(i int) { r.Definition(documents[i], nil) })
}

func BenchmarkSmall(b *testing.B) {
	r := newRedactor(b, redact.Rules{Values: []string{"a-configured-token-1"}})
	arguments := []byte(`{"definitionId":"91390522c8674589bf9383e9c8e05447","query":"send an email","take":5}`)
	state := parse(b, `{"Url":"https://example.com/a","Authorization":"Bearer abc123def456","Db":"Host=db;Password=hunter2"}`)
	b.Run("Arguments", func(b *testing.B) {
		for b.Loop() {
			r.Typed().JSON(arguments)
		}
	})
	b.Run("Learn", func(b *testing.B) {
		for b.Loop() {
			r.Learn(state)
		}
	})
	b.Run("StreamWord", func(b *testing.B) {
		stream := r.Stream()
		for b.Loop() {
			stream.Write("workflow ")
		}
	})
}

// BenchmarkHostile repeats the openings of rules. Time is linear if both sizes give the same MB/s.
func BenchmarkHostile(b *testing.B) {
	r := newRedactor(b, redact.Rules{Values: []string{strings.Repeat("a", 5000) + "b"}})
	for _, unit := range []string{
		"a", "key=", "cookie=a;", "password=", "password=$x(", `token:"`, `token="\"`, "password for ", "<password>", "<token a", "://a:", "sk-", "eyJa.",
		"-----BEGIN PRIVATE KEY-----", "[REDACTED", "[REDACTED]pwd=", `\\`, "%25", `{"a":`, `"name":"token",`, "Cookie: a=b;", "'a',", "-p ",
		"login(", `login(\"`, "login('a',", "(password,", "a:B1c@", ":5432:", "$a$", "cGFzc3dvcmQ9", "password: |\n ", "token:\n - a1", `value="`, "echo a|", "пароль=", "a1 ", "key = ",
	} {
		for _, size := range []int{1 << 14, 1 << 17} {
			text := strings.Repeat(unit, size/len(unit))
			inJSON := []byte(`{"token":{"syntax":"JavaScript","expression":` + inDotNetString(text) + `}}`)
			b.Run(fmt.Sprintf("%s/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(3 * len(text)))
				for b.Loop() {
					r.Text(text)
					r.JSON(inJSON)
					streamed(r, text, 1024, rand.New(rand.NewPCG(1, 1)))
				}
			})
		}
	}
}
