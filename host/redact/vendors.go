package redact

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// minToken is the length of the shortest token in a vendor's format.
const minToken = 16

// A format is a vendor's kind of token, as gitleaks describes one.
// If its expression has groups, the first that matches is the secret.
type format struct {
	ID, Regex, Path string
	Keywords        []string
	Entropy         float64

	compiled func() *regexp.Regexp
}

// ownFormats add tokens that gitleaks lacks or finds only beside the vendor's name,
// and accept the best-known prefixes at any length, since a log may cut a token short.
var ownFormats = []*format{
	{Keywords: []string{"eyj"}, Regex: `\beyJ[\w-]{7,}=*\.[\w-]*=*\.[\w.-]*[\w-]|\beyJ[\w-]{7,}\.eyJ[\w-]+`},
	{
		Keywords: strings.Fields("sk- sk_ rk_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- hf_ npm_ gsk_ xai- gocspx- ya29. aiza sg. atatt nrak- shpat_ hvs. dckr_pat_"),
		Regex:    `\b((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|npm_|gsk_|xai-|GOCSPX-|ya29\.|AIza|SG\.[\w-]{8,}\.|ATATT|NRAK-|shpat_|hvs\.|dckr_pat_)[\w-]*(?:\d[A-Za-z]|[A-Z]{2}[a-z]|[a-z][A-Z]{2}|[A-Za-z]\d{3})[\w-]*)`,
		Entropy:  3.5,
	},
	{Keywords: []string{"akia", "asia"}, Regex: `\bA[KS]IA[A-Z0-9]{16}\b`, Entropy: 3},
	{Keywords: []string{"key-"}, Regex: `(?:^|[=:])(key-[a-f0-9]{32})\b`},
	{Keywords: []string{"appid="}, Regex: `\bappid=([a-f0-9]{32})\b`},
	{Keywords: []string{"-us"}, Regex: `\b[a-f0-9]{32}-us\d{1,2}\b`},
	{Keywords: []string{":aa"}, Regex: `\d{8,12}:AA[\w-]{30,}`},
	{Keywords: []string{"hooks.slack.com"}, Regex: `hooks\.slack\.com/[a-z]+/([\w/]{16,})`},
	{Keywords: []string{"discord"}, Regex: `discord(?:app)?\.com/api/webhooks/\d+/([\w-]{16,})`},
	{Keywords: []string{"webhook.office.com"}, Regex: `webhook\.office\.com/webhookb2/([\w@/-]{32,})`},
	{Keywords: []string{"hooks.zapier.com"}, Regex: `hooks\.zapier\.com/hooks/catch/\d+/(\w+)`},
	{Keywords: []string{"infura.io", "alchemy.com"}, Regex: `(?:infura\.io|alchemy\.com)/v\d/([\w-]{20,})`},
	{Keywords: []string{"pat-"}, Regex: `\bpat-(?:na|eu)\d-[a-f0-9-]{36}`},
	{Keywords: []string{"re_"}, Regex: `\bre_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b`},
	{Keywords: []string{"sbp_", "sb_secret_", "tvly-", "r8_", "nvapi-", "pcsk_", "figd_", "tskey-"}, Regex: `\b(?:sbp_|sb_secret_|tvly-|r8_|nvapi-|pcsk_|figd_|tskey-)[\w-]{24,}`, Entropy: 3.5},
	{Keywords: []string{"oy2"}, Regex: `\boy2[A-Za-z0-9]{43}\b`},
	{Keywords: []string{"eaa"}, Regex: `^EAA[A-Za-z0-9]{90,}$`, Entropy: 5},
	{Keywords: []string{"aq"}, Regex: `^AQ[\w.-]{90,}$`, Entropy: 5},
	{Keywords: []string{"atatt"}, Regex: `\bATATT[\w-]{16,}=[[:xdigit:]]{8}\b`},
	{Keywords: []string{"jdbc:oracle"}, Regex: `jdbc:oracle:\w+:\w+/(.+)@`},
}

// isUseful leaves out the gitleaks rules that need a file's name or the text around a
// token, which the rules for names cover, and those that would hide more than a secret.
func (f *format) isUseful() bool {
	needsName := strings.Contains(f.Regex, `(?:=|>|:{1,3}=`) || strings.HasPrefix(f.ID, "curl-")
	covered := []string{"jwt", "private-key", "slack-webhook-url", "microsoft-teams-webhook", "flutterwave-public-key"}
	return f.Path == "" && !needsName && !slices.Contains(covered, f.ID)
}

type formatIndex struct {
	keywords  *needles
	byKeyword map[string][]*format
}

// formats reads the rules on first use, and compiles each when its keyword first occurs.
var formats = sync.OnceValue(func() formatIndex {
	var config struct{ Rules []*format }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		panic("redact: the embedded gitleaks rules do not parse: " + err.Error())
	}
	byKeyword := map[string][]*format{}
	for _, f := range slices.Concat(ownFormats, config.Rules) {
		if !f.isUseful() {
			continue
		}
		// In a sentence or a URL, a token may end at any punctuation.
		source := strings.TrimSuffix(f.Regex, `(?:[\x60'"\s;]|\\[nr]|$)`)
		f.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
		for _, keyword := range f.Keywords {
			byKeyword[keyword] = append(byKeyword[keyword], f)
		}
	}
	return formatIndex{newNeedles(slices.Collect(maps.Keys(byKeyword))), byKeyword}
})

// findTokens tries each long run of a token's bytes against the formats whose keyword it holds.
func (sc *scanner) findTokens(from int) {
	for i := from; i+minToken <= len(sc.s); i++ {
		if !is(sc.s[i+minToken-1], tokenChar) {
			i += minToken - 1
			continue
		}
		end := tokenChar.end(sc.s, i)
		if end-i >= minToken {
			sc.begin(i, i)
			for _, f := range formats().candidates(sc.s[i:end]) {
				sc.hideTokens(f, i, end)
			}
			if !sc.fixed {
				sc.findEncoded(i, end)
			}
		}
		i = end
	}
}

// candidates returns the formats that have a keyword at the start of a word in run.
func (index formatIndex) candidates(run string) (found []*format) {
	var folded [maxWord]byte
	for i := 0; i+1 < len(run); i++ {
		// Azure's keyword, "Q~", lies inside a word.
		if i > 0 && is(run[i-1], alnum) && is(run[i], alnum) && run[i+1] != '~' {
			continue
		}
		if !index.keywords.starts.mayHave(uint32(toLower(run[i]))<<8 | uint32(toLower(run[i+1]))) {
			continue
		}
		n := copy(folded[:], run[i:])
		for j := range n {
			folded[j] = toLower(folded[j])
		}
		for keyword := index.keywords.longest(string(folded[:n])); keyword != ""; keyword = index.keywords.longest(keyword[:len(keyword)-1]) {
			for _, f := range index.byKeyword[keyword] {
				if !slices.Contains(found, f) {
					found = append(found, f)
				}
			}
		}
	}
	return found
}

func (sc *scanner) hideTokens(f *format, from, to int) {
	run, re := sc.s[from:to], f.compiled()
	done := 0
	for _, m := range re.FindAllStringSubmatchIndex(run, -1) {
		start, end := m[0], m[1]
		if len(m) > 2 && m[2] >= 0 && re.SubexpNames()[1] == "" {
			start, end = m[2], m[3]
		}
		if end > done && (f.Entropy == 0 || end-start >= minToken && entropy(run[start:end]) > f.Entropy) {
			done = wordChar.end(run, end)
			sc.hide(from+start, from+done)
		}
	}
}

// entropy returns the Shannon entropy of s, in bits per byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
