package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
)

const (
	installedActivities = 3000
	surelyGenerated     = installedActivities - 200 // The others may be the sample's.
)

// Generated activities do something to a thing in a service. The peer has nodes for these services too.
var (
	vendorServices = strings.Fields(`Slack Jira Stripe Trello Asana Notion Shopify Zendesk Discord Telegram Airtable Dropbox Twilio Mailchimp Salesforce
		Postgres Redis Gmail Github Gitlab Hubspot Intercom Linear Mattermost Pipedrive Todoist Webflow Wordpress Xero Zoom`)
	vendorThings = strings.Fields("Message Contact Invoice Ticket File Order User Comment Project Payment")
	vendorDeeds  = strings.Fields("Create Update Delete Get List Search Send Archive Upload Watch")
	vendorInputs = strings.Fields("Account Identifier Title Body Labels Owner Folder Locale")
)

func vendorWords(n int) (service, deed, thing string) {
	n %= installedActivities
	services, deeds := len(vendorServices), len(vendorDeeds)
	return vendorServices[n%services], vendorDeeds[n/services%deeds], vendorThings[n/services/deeds]
}

// vendorCatalog is the sample's catalog, filled up with generated activities of three to eight inputs.
func vendorCatalog(b *testing.B) []byte {
	catalog := readTree(b, testenv.Repo(b, "configs", "workspace", "activities.json"))
	items := catalog.Get("items")
	for n := 0; len(items.Items) < installedActivities; n++ {
		service, deed, thing := vendorWords(n)
		var inputs []string
		for _, name := range vendorInputs[:3+n%6] {
			inputs = append(inputs, fmt.Sprintf(`{"name":%[1]q,"displayName":%[1]q,"typeName":"String","uiHint":"singleline","isWrapped":true,"isBrowsable":true,
				"description":"The %[1]s of the %[2]s, as %[3]s shows it."}`, name, thing, service))
		}
		item, err := jsontree.Parse(fmt.Appendf(nil, `{"typeName":"%[1]s.%[2]s%[3]s","namespace":%[1]q,"name":"%[2]s%[3]s","version":1,"category":%[1]q,
			"displayName":"%[2]s %[3]s","description":"%[2]s a %[3]s in the %[1]s account that the workflow is connected to.","kind":"Task","isBrowsable":true,
			"inputs":[%[4]s],"outputs":[{"name":"Result","displayName":"Result","typeName":"Object","description":"The %[3]s."}],"ports":[]}`,
			service, deed, thing, strings.Join(inputs, ",")))
		must(b, err)
		items.Items = append(items.Items, item)
	}
	return catalog.Set("count", jsontree.NewInt(installedActivities)).JSON()
}

// scatter spreads consecutive numbers over a range.
func scatter(n, size int) int { return n * 7919 % size }

// searchWords alternates between a service's name and a request for a step.
func searchWords(n int) (query, service string) {
	service, deed, thing := vendorWords(scatter(n/2, surelyGenerated))
	if n%2 == 0 {
		return strings.ToLower(service), service
	}
	return strings.ToLower(deed + " " + service + " " + thing), service
}

var (
	describeActivity = errand{"activities.getDescriptor", func(n int) (string, string) {
		service, deed, thing := vendorWords(scatter(n, surelyGenerated))
		return `{"typeName":"` + service + "." + deed + thing + `"}`, `"type":"` + service + "." + deed + thing + `"`
	}}
	searchActivities = errand{"activities.search", func(n int) (string, string) {
		query, service := searchWords(n)
		return fmt.Sprintf(`{"query":%q,"take":10}`, query), `"type":"` + service + "."
	}}
	searchNodes = errand{"search_nodes", func(n int) (string, string) {
		query, _ := searchWords(n)
		return fmt.Sprintf(`{"query":%q,"limit":10}`, query), `\"nodeType\"`
	}}
)

// stepsDraft is the nth workflow of a size: an HTTP trigger, and then requests, assignments, scripts and mail in a row.
func stepsDraft(size, n int) string {
	steps := []string{
		`"type":"Elsa.FlowSendHttpRequest","inputs":{"url":"https://example.com/orders/%d","method":"GET"}`,
		`"type":"Elsa.SetVariable","inputs":{"variable":"Order","value":{"syntax":"JavaScript","expression":"getOrder().total + %d"}}`,
		`"type":"Elsa.RunJavaScript","inputs":{"script":"return { total: getOrder().total * %d };"}`,
		`"type":"Elsa.SendEmail","inputs":{"to":["ops@example.com"],"subject":"Order %d","body":"It has shipped."}`,
	}
	activities := []string{fmt.Sprintf(`{"id":"step0","type":"Elsa.HttpEndpoint","canStartWorkflow":true,"inputs":{"path":"/steps/%d"},"outputs":{"parsedContent":"Order"}}`, n)}
	var connections []string
	for i := 1; i < size; i++ {
		activities = append(activities, fmt.Sprintf(`{"id":"step%d",`+steps[i%len(steps)]+`}`, i, n+i))
		connections = append(connections, fmt.Sprintf(`{"from":"step%d","to":"step%d"}`, i-1, i))
	}
	return fmt.Sprintf(`{"name":"Steps %d","variables":[{"name":"Order","type":"Object"}],"activities":[%s],"connections":[%s]}`,
		n, strings.Join(activities, ","), strings.Join(connections, ","))
}

func validateSteps(size int) errand {
	return errand{"workflows.validateDraft", func(n int) (string, string) { return `{"draft":` + stepsDraft(size, n) + `}`, `"valid":true` }}
}

func proposeSteps(size int) errand {
	return errand{"workflows.proposeCreate", func(n int) (string, string) {
		return `{"rationale":"To be timed.","draft":` + stepsDraft(size, n) + `}`, `"status":"Validated"`
	}}
}

// validateNodes gives the peer the workflow of stepsDraft in n8n's terms.
func validateNodes(size int) errand {
	steps := []string{
		`"type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"parameters":{"url":"https://example.com/orders/%d","method":"GET"}`,
		`"type":"n8n-nodes-base.set","typeVersion":3.4,"parameters":{"assignments":{"assignments":[{"id":"a","name":"order","type":"number","value":"={{ $json.total + %d }}"}]}}`,
		`"type":"n8n-nodes-base.code","typeVersion":2,"parameters":{"jsCode":"return [{ json: { total: $input.first().json.total * %d } }];"}`,
		`"type":"n8n-nodes-base.emailSend","typeVersion":2.1,"parameters":{"fromEmail":"shop@example.com","toEmail":"ops@example.com","subject":"Order %d","text":"It has shipped."}`,
	}
	return errand{"validate_workflow", func(n int) (string, string) {
		nodes := []string{fmt.Sprintf(`{"id":"0","name":"step0","position":[0,0],"type":"n8n-nodes-base.webhook","typeVersion":2,"parameters":{"path":"steps-%d"}}`, n)}
		var connections []string
		for i := 1; i < size; i++ {
			nodes = append(nodes, fmt.Sprintf(`{"id":"%d","name":"step%d","position":[%d,0],`+steps[i%len(steps)]+`}`, i, i, 200*i, n+i))
			connections = append(connections, fmt.Sprintf(`"step%d":{"main":[[{"node":"step%d","type":"main","index":0}]]}`, i-1, i))
		}
		return fmt.Sprintf(`{"workflow":{"name":"Steps %d","nodes":[%s],"connections":{%s}}}`, n, strings.Join(nodes, ","), strings.Join(connections, ",")), `"valid":true`
	}}
}
