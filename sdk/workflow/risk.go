package workflow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

// Risk is something in a change that a reviewer should weigh.
type Risk struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	ActivityID string `json:"activityId,omitzero"`
}

// The codes of the risks that two documents show by themselves.
const (
	RiskAuthorizationRemoved = "authorization-removed"
	RiskTriggerChanged       = "trigger-changed"
	RiskOutboundHost         = "new-outbound-host"
	RiskScript               = "new-script"
	RiskInterfaceChanged     = "interface-changed"
)

// Assess returns what [Compare] does, and what a reviewer should weigh in that change, gravest kinds first.
func Assess(before, after *Document, c *Catalog, renames map[string]string) (*Diff, []Risk) {
	r := riskFinder{comparison: newComparison(before, after, c, renames), found: []Risk{}}
	r.authorization()
	r.triggers()
	r.outboundHosts()
	r.scripts()
	r.contract()
	return r.diff(), r.found
}

type riskFinder struct {
	*comparison
	found []Risk
}

func (r *riskFinder) add(code, activityID, format string, args ...any) {
	r.found = append(r.found, Risk{Code: code, ActivityID: activityID, Message: fmt.Sprintf(format, args...)})
}

// input returns an input's compact value. A nil part has none.
func (p *part) input(key string) *jsontree.Node {
	if p == nil {
		return nil
	}
	return p.compact.Get("inputs", key)
}

func (p *part) starts() bool { return p != nil && p.compact.Get("canStartWorkflow").True() }

func (p *part) expressions() []Expression {
	if p == nil {
		return nil
	}
	return (&Activity{Node: p.stored}).Expressions()
}

func (p *part) route() string {
	return strings.ToLower(strings.Trim(strings.TrimSpace(p.input("path").Str()), "/"))
}

func (r *riskFinder) authorization() {
	guarded := map[string]*part{} // by route, to catch an endpoint that is removed and added again
	for _, p := range r.oldParts {
		if p.typeName() == httpEndpointType && !isOff(p.input("authorize")) {
			guarded[p.route()] = p
		}
	}
	for _, p := range r.newParts {
		old := r.former[p]
		if !isEmpty(old.input("authorization")) && isEmpty(p.input("authorization")) {
			r.add(RiskAuthorizationRemoved, p.id, "Activity %q no longer sends its authorization.", p.id)
		}
		if p.typeName() != httpEndpointType {
			continue
		}
		if isOff(old.input("authorize")) {
			old = guarded[p.route()]
		}
		switch now := p.input("authorize"); {
		case old == nil:
		case isOff(now):
			r.add(RiskAuthorizationRemoved, p.id, "Endpoint %q no longer requires authorization, so anyone who can reach it can call it.", p.id)
		case !now.True() && !now.Equal(old.input("authorize")):
			r.add(RiskAuthorizationRemoved, p.id, "A new expression decides whether endpoint %q requires authorization.", p.id)
		case !isEmpty(old.input("policy")) && !old.input("policy").Equal(p.input("policy")):
			r.add(RiskAuthorizationRemoved, p.id, "Endpoint %q no longer requires the policy %s.", p.id, old.input("policy").JSON())
		}
	}
}

func isOff(value *jsontree.Node) bool { return !value.True() && !value.Is(jsontree.Object) }

func (r *riskFinder) triggers() {
	for _, p := range r.newParts {
		switch old := r.former[p]; {
		case p.starts() && (!old.starts() || old.typeName() != p.typeName()):
			how := "."
			if p.typeName() == httpEndpointType {
				if path := p.input("path").Str(); path != "" {
					how = " at the path " + path + "."
				}
				if isOff(p.input("authorize")) {
					how += " It requires no authorization."
				}
			}
			r.add(RiskTriggerChanged, p.id, "Once published, %s %q starts the workflow%s", p.typeName(), p.id, how)
		case p.starts():
			var names []string
			for _, change := range valueChanges(old.compact.Get("inputs"), p.compact.Get("inputs")) {
				names = append(names, change.Name)
			}
			if len(names) > 0 {
				r.add(RiskTriggerChanged, p.id, "Trigger %q changes its %s, which affects when the workflow starts.", p.id, strings.Join(names, ", "))
			}
		}
	}
	for _, old := range r.oldParts {
		if now := r.counterpart[old]; old.starts() && (!now.starts() || now.typeName() != old.typeName()) {
			r.add(RiskTriggerChanged, old.id, "%s %q no longer starts the workflow.", old.typeName(), old.id)
		}
	}
}

var (
	// urlHost skips the user information that can make one host look like another.
	urlHost    = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+]*://(?:[^\s/?#\\"'` + "`" + `]*@)?(\[[0-9a-f:.]+\]|[\pL\pN_.-]+)`)
	mailDomain = regexp.MustCompile(`@([\pL\pN-]+(?:\.[\pL\pN-]+)+)`)
)

func namesAddress(input string) bool {
	input = strings.ToLower(input)
	return slices.ContainsFunc([]string{"url", "uri", "endpoint", "host", "address", "webhook"}, func(word string) bool {
		return strings.Contains(input, word)
	})
}

func namesRecipient(input string) bool { return hasFold([]string{"to", "cc", "bcc"}, input) }

func hostsIn(pattern *regexp.Regexp, value *jsontree.Node) []string {
	text := value.Str()
	if data := DecodedValue(value); isComposite(data) {
		text = string(data.JSON())
	}
	if !strings.Contains(text, "://") && !strings.Contains(text, "@") {
		return nil
	}
	var hosts []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		hosts = append(hosts, strings.ToLower(match[1]))
	}
	return hosts
}

// destinations visits the hosts and mail domains that a workflow's addresses, scripts and variables name.
func destinations(workflow *jsontree.Node, parts []*part, visit func(activityID, how, host string)) {
	each := func(activityID, how string, hosts []string) {
		for _, host := range hosts {
			visit(activityID, how, host)
		}
	}
	variables := slices.Clone(workflow.Get("variables").List())
	for _, p := range parts {
		variables = append(variables, p.compact.Get("variables").List()...)
		for _, e := range p.expressions() {
			if namesRecipient(e.Input) {
				each(p.id, "sends mail to", hostsIn(mailDomain, e.Value))
			} else if namesAddress(e.Input) || e.isCode() || p.typeName() == "Elsa.SetVariable" {
				each(p.id, "may contact", hostsIn(urlHost, e.Value))
			}
		}
	}
	for _, v := range variables {
		each("", "may contact", hostsIn(urlHost, v.Get("value")))
	}
}

func (r *riskFinder) outboundHosts() {
	known := map[[2]string]bool{}
	destinations(r.before, r.oldParts, func(_, how, host string) { known[[2]string{how, host}] = true })
	destinations(r.after, r.newParts, func(activityID, how, host string) {
		if key := [2]string{how, host}; !known[key] {
			known[key] = true
			r.add(RiskOutboundHost, activityID, "The workflow now %s %s.", how, host)
		}
	})
	for _, p := range r.newParts {
		for _, in := range p.compact.Get("inputs").Fields() {
			if in.Value.Get("syntax") != nil && (namesAddress(in.Key) || namesRecipient(in.Key)) && !in.Value.Equal(r.former[p].input(in.Key)) {
				r.add(RiskOutboundHost, p.id, "Activity %q computes its %q when it runs, so the destination cannot be known in advance.", p.id, in.Key)
			}
		}
	}
}

// scripts leaves out Liquid, which only fills in templates.
func (r *riskFinder) scripts() {
	for _, p := range r.newParts {
		known := map[[2]string]bool{}
		if old := r.former[p]; old != nil && old.typeName() == p.typeName() {
			for _, e := range old.expressions() {
				known[[2]string{p.language(e), e.Value.Str()}] = true
			}
		}
		var places []string
		for _, e := range p.expressions() {
			language := p.language(e)
			where := language + " in " + e.Input
			if language != "" && e.Value.Str() != "" && !known[[2]string{language, e.Value.Str()}] && !slices.Contains(places, where) {
				places = append(places, where)
			}
		}
		if len(places) > 0 {
			r.add(RiskScript, p.id, "Activity %q runs new or changed script: %s.", p.id, strings.Join(places, ", "))
		}
	}
}

// language returns "" for an expression that is no script.
func (p *part) language(e Expression) string {
	switch {
	case !e.isCode() || e.Syntax == "Liquid" && !strings.EqualFold(e.Input, "script"):
		return ""
	case e.IsLiteral():
		return cmp.Or(strings.TrimPrefix(p.typeName(), "Elsa.Run"), "script")
	default:
		return e.Syntax
	}
}

// contract finds what would break a caller of the workflow.
func (r *riskFinder) contract() {
	for _, list := range []string{"inputs", "outputs"} {
		for _, change := range declarationChanges(r.before.Get(list), r.after.Get(list)) {
			sameType := change.Before.Get("type").Equal(change.After.Get("type")) && change.Before.Get("isArray").Equal(change.After.Get("isArray"))
			if change.Before != nil && (change.After == nil || !sameType) {
				r.add(RiskInterfaceChanged, "", "Workflow %s %q is removed or changes its type, which can break callers.", strings.TrimSuffix(list, "s"), change.Name)
			}
		}
	}
	for _, outcome := range r.before.Get("outcomes").List() {
		if !slices.ContainsFunc(r.after.Get("outcomes").List(), outcome.Equal) {
			r.add(RiskInterfaceChanged, "", "Outcome %q is removed, which can break callers.", outcome.Str())
		}
	}
	if r.before.Get("options", "usableAsActivity").True() &&
		(!r.after.Get("options", "usableAsActivity").True() || !r.before.Get("name").Equal(r.after.Get("name"))) {
		r.add(RiskInterfaceChanged, "", "The workflow is no longer an activity of the same name, which breaks the workflows that use it as one.")
	}
}
