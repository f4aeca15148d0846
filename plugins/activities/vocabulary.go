package activities

import (
	_ "embed"
	"iter"
	"strings"
)

var (
	//go:embed meanings.txt
	meaningsText string
	//go:embed plainwords.txt
	plainWordsText string
)

// stopWords say nothing about which activity is meant.
var stopWords = setOf(`
	a about activities activity an and any anybody anyone are as at be been but by can could did do does elsa for from given has have how i in into is it its
	just let like me my myself need of on onto or our out please s so some somebody someone something specified step that the their them then there these they
	should able thing this those to up us use used using via want was way we what where will with would you your`)

// faintWords are said of activities of all kinds, so they count for this share only.
var faintWords = func() map[string]float32 {
	shares := map[string]float32{}
	for share, words := range map[float32]string{
		0.4:  "workflow flow when who which all new one instance",
		0.65: "start another other data run get set make open put give show check create add remove delete update change find list statuscode number",
	} {
		for word := range strings.FieldsSeq(words) {
			shares[stem(word)] = share
		}
	}
	return shares
}()

// commonVerbs are the terms with which the names of many activities begin.
var commonVerbs = func() map[string]bool {
	terms := map[string]bool{}
	for verb := range setOf("add create delete remove update modify patch set get retrieve search list send publish produce save upload watch") {
		terms[stem(verb)] = true
	}
	return terms
}()

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// meanings leads from a term to those that it may stand for. idioms are the phrases among its keys.
var meanings, idioms = func() (map[string][]string, map[string]bool) {
	meanings, idioms := map[string][]string{}, map[string]bool{}
	for meant, said := range vocabularyLines(meaningsText) {
		if said == "" {
			said = meant
		}
		for word := range strings.FieldsSeq(said) {
			term := termOf(word)
			if strings.Contains(word, "-") {
				idioms[term] = true
			}
			for other := range strings.FieldsSeq(meant) {
				meanings[term] = append(meanings[term], stem(other))
			}
		}
	}
	return meanings, idioms
}()

// plainWord is something that people say for one of Elsa's own activities.
type plainWord struct {
	token
	weight float32
}

// plainWords are keyed by type name, less "Elsa.".
var plainWords = func() map[string][]plainWord {
	byType := map[string][]plainWord{}
	for types, said := range vocabularyLines(plainWordsText) {
		var words []plainWord
		weight := float32(inPlainWords)
		for word := range strings.FieldsSeq(said) {
			if word == "|" {
				weight = inDescription
			} else {
				words = append(words, plainWord{token{word, termOf(word)}, weight})
			}
		}
		for typeName := range strings.FieldsSeq(types) {
			byType[typeName] = append(byType[typeName], words...)
		}
	}
	return byType
}()

// termOf returns the term of a word, or of a phrase written with hyphens.
func termOf(phrase string) string { return stem(strings.ReplaceAll(phrase, "-", "")) }

// vocabularyLines yields what stands before and after the colon of each line that is no comment.
func vocabularyLines(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(text) {
			if before, after, _ := strings.Cut(line, ":"); !strings.HasPrefix(line, "#") && !yield(before, after) {
				return
			}
		}
	}
}
