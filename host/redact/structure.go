package redact

import (
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// A role is what a key means to the rules, apart from naming a secret.
type role uint8

const (
	content  role = iota + 1 // Holds the value that its object wraps or names.
	label                    // Names the content beside it.
	language                 // Gives the syntax of the content beside it.
	identity                 // Is something that other parts of a workflow refer to.
	caption                  // Lists or holds names.
)

var roles = newLexicon(map[role]string{
	content:  "value values $values _items _island expression defaultvalue default currentvalue v item2 oldvalue newvalue originalvalue",
	label:    "name key path attribute input variable header field parameter property setting variablename outputname inputname parametername headername",
	language: "type syntax",
	identity: `id nodeid typename activity port source target sourceport targetport start definitionid activityid
		activitynodeid activitytype storagedrivertypename storagedrivertype missingtypename workflowdefinitionid workflowdefinitionversionid`,
	caption: "label outcomes possibleoutcomes branches expectedstatuscodes connections status substatus eventname initialstate currentstate",
})

var pairParts = wordSet("name key value")

// hints may name the content beside them, though more often they do something else.
var hints = wordSet("id label title displayname k item1")

// secrecyFlags, if true, say that the content beside them is secret.
var secrecyFlags = wordSet("issensitive is_sensitive sensitive issecret is_secret secret ispassword issecure secured masked")

// A dialect is how an expression's text is to be read.
type dialect uint8

const (
	verbatim dialect = iota
	template
	script  // A bare word in it is a variable.
	pointer // The name of a variable, an input or an entry in Elsa's secret store.
)

var dialects = newLexicon(map[dialect]string{
	template: "liquid",
	script:   "javascript csharp python",
	pointer:  "variable input output secret",
})

// A finding is a key, a string or a number with secrets in it.
type finding struct {
	cell
	leaf
	spans []span
}

func secretsOf(findings []finding) (secrets []string) {
	for _, f := range findings {
		for _, sp := range f.spans {
			secrets = append(secrets, f.text[sp.start:sp.end])
		}
	}
	return secrets
}

// maxEmbedding is how many levels of JSON inside strings are read as JSON. Deeper ones are read as text.
const maxEmbedding = 4

// A walker applies the rules to a tape.
type walker struct {
	*Redactor
	*tape
	marks     marks // It is non-nil in a definition.
	embedding int
	findings  []finding
}

func (r *Redactor) findInTree(tree *jsontree.Node, m marks) []finding {
	w := walker{Redactor: r, tape: tapes.Get().(*tape), marks: m}
	defer w.release()
	w.addTree(tree)
	w.value(0, setting{}, m != nil)
	return w.findings
}

// findInJSON returns the tidy spans to hide in s, and whether s is JSON.
func (r *Redactor) findInJSON(s string, in setting, embedding int) (spans []span, ok bool) {
	w := walker{Redactor: r, tape: tapes.Get().(*tape), embedding: embedding}
	defer w.release()
	if w.addJSON(s, 0, 0) != len(s) {
		return nil, false
	}
	w.value(0, in, false)
	for _, f := range w.findings {
		start := int(f.start)
		v := backslashes.undo(view{text: s[start:f.end]})
		for _, sp := range f.spans {
			spans = append(spans, span{start: start + v.source(sp.start), end: start + v.source(sp.end), number: f.kind == jsontree.Number})
		}
	}
	return spans, true
}

// value walks the value at i. Structural says that its ids and types are those of a definition.
func (w *walker) value(i int, in setting, structural bool) {
	if len(w.marks) > 0 {
		in.kind = max(in.kind, w.marks[w.leaves[i].node])
	}
	switch c := &w.cells[i]; c.kind {
	case jsontree.Object:
		w.object(i, in, structural)
	case jsontree.Array:
		previous := ""
		for item := i + 1; item < int(c.next); item = int(w.cells[item].next) {
			itemIn := in
			if previous != "" && in.kind == harmless {
				itemIn.kind = w.kindAfterItem(previous, item == i+2 && w.cells[item].next == c.next)
			}
			w.value(item, itemIn, structural)
			previous = w.cells[item].text
		}
	case jsontree.String:
		w.report(i, w.inValue(c.text, in))
	case jsontree.Number:
		isKnown := len(c.text) >= 6 && len(w.known) > 0 && !in.naming && len(w.inString(c.text, setting{})) > 0
		if isKnown || in.kind >= token && in.kind.isSecret(c.text) {
			w.report(i, []span{{end: len(c.text)}})
		}
	}
}

// kindAfterItem classifies an item by the one before it, as in ["--password", "…"] or the pair ["X-Api-Key", "…"].
func (w *walker) kindAfterItem(previous string, isPair bool) kind {
	switch {
	case previous[0] == '-' && wordChar.covers(previous):
		return w.kindOf(previous)
	case isPair && len(previous) <= maxWord:
		return min(w.kindOf(previous), likely)
	}
	return harmless
}

func (w *walker) report(i int, spans []span) {
	if len(spans) == 0 {
		return
	}
	f := finding{cell: w.cells[i], spans: spans}
	if len(w.leaves) > 0 {
		f.leaf = w.leaves[i]
	}
	w.findings = append(w.findings, f)
}

func (w *walker) object(object int, in setting, structural bool) {
	var contents *setting
	sawOutputs := false
	isSensitiveData := in.kind == sensitive && !w.isWrapper(object)
	for i := object + 1; i < int(w.cells[object].next); i = int(w.cells[i+1].next) {
		key, value := w.cells[i].text, &w.cells[i+1]
		facts := w.factsOf(key)
		if facts.isSecret {
			w.report(i, w.inKey(key))
		}
		if value.kind == jsontree.Null || value.kind == jsontree.Bool {
			continue
		}
		member, r := setting{kind: facts.kind, naming: in.naming}, facts.role
		switch r {
		case content:
			if contents == nil {
				contents = new(w.contentSetting(object, in))
			}
			member = *contents
		case label, language, identity, caption:
			member.naming = value.kind != jsontree.Object || r == caption || in.naming
			member.fixed = structural && (r == identity || r == language) && value.kind == jsontree.String
		default:
			if in.kind >= group && member.kind < token && value.kind == jsontree.String {
				member.kind = max(member.kind, in.kind.ofMember(key))
			}
		}
		if in.kind == authorization && strings.EqualFold(key, "parameter") {
			member = setting{kind: token} // This is how .NET writes the header's credential.
		}
		if isSensitiveData && !strings.EqualFold(key, "$id") && !strings.EqualFold(key, "_type") {
			member = setting{kind: sensitive}
		}
		if len(key) <= len("key") && len(value.text) >= minToken && w.isKeyMaterial(object, key, value.text, in) {
			member.kind = token
		}
		if key == "outputs" && !sawOutputs {
			if sawOutputs = true; w.bindsOutputs(object, i+1) {
				continue
			}
		}
		w.value(i+1, member, structural && (r != content || value.kind == jsontree.Object && !strings.EqualFold(key, "value")))
	}
}

var (
	// keyCompanions stand beside a "key" that is a credential.
	keyCompanions = wordSet("endpoint baseurl region issuer audience iv algorithm deployment deploymentname")
	// privateParts are the secret members of a JSON Web Key.
	privateParts = wordSet("k d p q dp dq qi")
)

// isKeyMaterial reports whether the rest of an object makes a member with a vague name secret.
func (w *walker) isKeyMaterial(object int, key, value string, in setting) bool {
	isKey := strings.EqualFold(key, "key")
	if !isKey && !privateParts.get(key) {
		return false
	}
	for i, n := object+1, 0; i < int(w.cells[object].next) && n < maxWord; i, n = int(w.cells[i+1].next), n+1 {
		if sibling := w.cells[i].text; isKey && keyCompanions.get(sibling) || !isKey && sibling == "kty" {
			return !strings.Contains(value, "/") || isBase64(value) // A file in a bucket has a key and a region too.
		}
	}
	return isKey && in.kind >= group
}

// isWrapper reports whether an object is an input or an expression, as Elsa writes them.
func (w *walker) isWrapper(object int) bool {
	has := func(key string) bool { return w.member(object, key) > 0 }
	return has("expression") || has("typeName") || has("type") && has("value")
}

// inKey returns the tidy spans to hide in a key.
func (w *walker) inKey(key string) []span {
	if len(key) >= minToken && !letter.covers(key) || len(w.known) > 0 || len(w.patterns) > 0 {
		return w.inString(key, setting{naming: true})
	}
	return nil
}

// roleOfKey knows the keys in roles, and the pairs that are called after a label, as settingName and settingValue are.
func roleOfKey(key string) role {
	r := roles.get(key)
	if rest, last := lastWord(key); r == 0 && roles.get(trimName(rest)) == label && pairParts.get(last) {
		return roles.get(last)
	}
	return r
}

// bindsOutputs reports whether outputs belongs to an activity in compact form, and holds only names of variables.
func (w *walker) bindsOutputs(activity, outputs int) bool {
	if w.cells[outputs].kind != jsontree.Object {
		return false
	}
	for _, c := range w.cells[outputs+1 : w.cells[outputs].next] {
		if c.kind != jsontree.String || len(c.text) > 2*maxWord || !wordChar.covers(c.text) || isRandom(c.text, minToken) {
			return false
		}
	}
	return w.member(activity, "type") > 0
}

// contentSetting returns the setting of what an object wraps, such as an
// expression's text, or of what it names, such as a variable's value.
func (w *walker) contentSetting(object int, in setting) setting {
	out := setting{kind: in.kind, naming: in.naming}
	if in.kind == group && w.member(object, "name") > 0 {
		out.kind = token // It is one entry in a list of secrets.
	}
	var ownName, otherName, hinted kind
	var d dialect
	isActivity, value := false, w.member(object, "value")
	for i := object + 1; i < int(w.cells[object].next); i = int(w.cells[i+1].next) {
		switch key := w.cells[i].text; roleOfKey(key) {
		case language:
			if d = max(d, dialects.get(w.cells[i+1].text)); w.cells[i+1].text == "password" {
				otherName = max(otherName, password)
			} else if d == verbatim && len(w.cells[i+1].text) <= maxWord {
				otherName = max(otherName, min(w.kindOf(w.cells[i+1].text), likely))
			}
		case label:
			name := w.nameAt(i + 1)
			if len(name) > 2*maxWord || value > 0 && name == w.cells[value].text {
				continue // An option in a list has its name as its value.
			}
			if strings.EqualFold(key, "name") {
				ownName = w.kindOfName(name, 0)
			} else {
				otherName = max(otherName, w.kindOfName(name, 0))
			}
		default:
			if text := w.cells[i+1].text; hints.get(key) && len(text) <= 2*window {
				hinted = max(hinted, min(w.kindOf(text), group))
				if strings.Contains(text, ".vault.azure.net/secrets/") {
					otherName = max(otherName, password)
				}
			}
			if strings.EqualFold(w.cells[i+1].text, "true") && secrecyFlags.get(key) {
				otherName = sensitive
			}
			isActivity = isActivity || strings.EqualFold(key, "customProperties")
		}
	}
	switch {
	case ownName != harmless && !isActivity:
		out.kind = max(out.kind, ownName, otherName)
	case d == pointer:
		return setting{naming: true}
	default:
		if out.kind = max(out.kind, otherName); !isActivity && w.member(object, "type") <= 0 {
			out.kind = max(out.kind, hinted)
		}
	}
	// Beside a script there may be the value that it gave.
	if value == 0 || w.member(object, "expression") == 0 {
		out.dialect = d
	}
	return out
}

// nameAt returns a name that is given as a string, as a variable or as a literal input.
func (w *walker) nameAt(i int) string {
	if name := w.member(i, "name"); name > 0 {
		return w.cells[name].text
	}
	if expression := w.member(i, "expression"); expression > 0 {
		if value := w.member(expression, "value"); value > 0 {
			return w.cells[value].text
		}
	}
	return w.cells[i].text
}

// inString returns the tidy spans to hide in a string.
func (w *walker) inString(s string, in setting) []span {
	if len(s) < minKnown && in.kind == harmless && len(w.patterns) == 0 {
		return nil
	}
	if looksLikeJSON(s) && w.embedding < maxEmbedding && in.dialect != script {
		if spans, ok := w.findInJSON(s, in, w.embedding+1); ok {
			return spans
		}
	}
	sc := scanner{Redactor: w.Redactor, setting: in}
	sc.scan(s, 0)
	switch {
	case in.kind < group && !in.naming && in.dialect == verbatim && isPlainlyPassword(s[strings.IndexByte(s, ':')+1:]):
		sc.hide(strings.IndexByte(s, ':')+1, len(s))
	case in.kind == harmless:
	case in.dialect == script:
		sc.hideLiterals(in.kind)
	case in.dialect == template && (strings.Contains(s, "{{") || strings.Contains(s, "{%")):
		sc.hideInTemplate(in.kind)
	default:
		sc.hideValue(in.kind, 0, len(s))
	}
	return tidy(s, sc.spans)
}
