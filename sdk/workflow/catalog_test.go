package workflow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/sdk/jsontree"
	"github.com/weaver/weaver/sdk/testenv"
	"github.com/weaver/weaver/sdk/workflow"
)

func catalogOf(t *testing.T, data []byte) *workflow.Catalog {
	t.Helper()
	catalog, err := workflow.ParseCatalog(data)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func elsaCatalog(t *testing.T) *workflow.Catalog {
	t.Helper()
	return catalogOf(t, testenv.ReadFile(t, testenv.ElsaData(t, "activity-descriptors.json")))
}

func TestCatalogSurvivesEncoding(t *testing.T) {
	catalog := elsaCatalog(t)
	if len(catalog.Descriptors) != 185 || len(catalog.Warnings) > 0 || catalog.Syntaxes != nil {
		t.Fatalf("got %d descriptors, warnings %v, syntaxes %v", len(catalog.Descriptors), catalog.Warnings, catalog.Syntaxes)
	}
	catalog.Syntaxes, catalog.Warnings = []string{"Liquid"}, []string{"A warning."}
	once, err := jsontree.Encode(catalog)
	if err != nil {
		t.Fatal(err)
	}
	var decoded workflow.Catalog
	if err := jsontree.Decode(once, &decoded); err != nil {
		t.Fatal(err)
	}
	if twice, _ := jsontree.Encode(&decoded); string(once) != string(twice) {
		t.Error("a decoded catalog encodes differently")
	}
	if in := decoded.Find("Elsa.DownloadHttpFile", 0).Input("Content"); in.Key() != "requestContent" {
		t.Errorf("got key %q", in.Key())
	}
}

func TestCatalogLoadsUntidyDescriptors(t *testing.T) {
	catalog := catalogOf(t, []byte("\uFEFF"+`{"Items": [ // saved by hand
		{"TypeName": "Acme.Bill", "Version": "2", "Kind": 1, "IsBrowsable": "false", "DisplayName": {"name": "k", "value": "Rechnung"},
		 "Inputs": [null, {"Name": "URLPath", "IsWrapped": "False"}, {"typeName": "String"}], "Ports": [{"Name": "Body", "Type": 0}]},
		{"typeName": "Acme.Bill"},
		{"typeName": "Acme.Bill", "version": 1, "inputs": [{"name": "Amount"}], "outputs": "none"},
		{"name": "Nameless"}, 7,
	]}`))
	newest, oldest := catalog.Find("Acme.Bill", 0), catalog.Find("Acme.Bill", 1)
	if newest.Version != 2 || !newest.IsTrigger() || newest.IsBrowsable || newest.DisplayName != "Rechnung" || newest.EmbeddedPort("body") == nil {
		t.Errorf("got %+v", newest)
	}
	if len(newest.Inputs) != 1 || newest.Inputs[0].Key() != "urlPath" || newest.Inputs[0].IsWrapped {
		t.Errorf("got inputs %+v", newest.Inputs)
	}
	if !oldest.IsBrowsable || oldest.Name != "Bill" || oldest.Namespace != "Acme" || !oldest.Input("amount").IsWrapped {
		t.Errorf("got %+v", oldest)
	}
	if len(catalog.Descriptors) != 2 || len(catalog.Warnings) != 3 || !strings.Contains(catalog.Warnings[1], "4 of 5") {
		t.Errorf("got %d descriptors and warnings %q", len(catalog.Descriptors), catalog.Warnings)
	}
	if catalog.Find("Acme.Bill", 3) != nil || catalog.Resolve("Acme.Bill", 3) != newest || (*workflow.Catalog)(nil).Find("Acme.Bill", 0) != nil {
		t.Error("a missing version must not be found, and must resolve to the newest")
	}
	if _, err := workflow.ParseCatalog([]byte(`{"root": {}}`)); err == nil {
		t.Error("a workflow passed for a catalog")
	}
}

func TestRequiredInputsAreRealKeys(t *testing.T) {
	for _, d := range elsaCatalog(t).Descriptors {
		for _, key := range workflow.RequiredInputs(d.TypeName) {
			if in := d.Input(key); in == nil || !in.IsRequired {
				t.Errorf("%s has no required input %s", d.TypeName, key)
			}
		}
	}
}

func TestInputKeysAndTypes(t *testing.T) {
	catalog := elsaCatalog(t)
	for _, c := range []struct {
		typeName, name, key, shortType string
		isEnum, clashes                bool
	}{
		{"Elsa.Slack.Channels.GetChannel", "Channel Id", "channelId", "String", false, false},
		{"Telnyx.TransferCall", "Call Control ID", "callControlId", "String", false, false},
		{"Elsa.GitHub.Gists.GetGist", "Id", "id", "String", false, true},
		{"Elsa.Switch", "Cases", "cases", "ICollection<SwitchCase>", false, false},
		{"Elsa.Switch", "Mode", "mode", "SwitchMode", true, false},
		{"Elsa.FlowSendHttpRequest", "Method", "method", "String", false, false},
		{"Elsa.FlowSendHttpRequest", "Url", "url", "Uri", false, false},
	} {
		in := catalog.Find(c.typeName, 0).Input(c.key)
		if in == nil || in.Name != c.name || in.Key() != c.key || workflow.ShortTypeName(in.TypeName) != c.shortType ||
			in.IsEnum() != c.isEnum || in.Clashes() != c.clashes {
			t.Errorf("%+v: got %+v", c, in)
		}
	}
}

func TestDescriptorOutcomes(t *testing.T) {
	catalog := elsaCatalog(t)
	for _, c := range []struct {
		typeName, activity, want string
		complete                 bool
	}{
		{"Elsa.If", `{}`, "Done", true},
		{"Elsa.FlowDecision", `{}`, "True,False", true},
		{"Elsa.FlowSwitch", `{"cases": [{"label": "A"}, {"label": "A"}]}`, "A,Default", true},
		{"Elsa.FlowFork", `{}`, "Done", true},
		{"Elsa.FlowFork", `{"branches": {"expression": {"type": "Object", "value": "[\"A\"]"}}}`, "A", true},
		{"Elsa.RunJavaScript", `{"possibleOutcomes": {"expression": {"type": "JavaScript", "value": "x"}}}`, "Done", false},
		{"Elsa.FlowSendHttpRequest", `{"expectedStatusCodes": [404]}`, "404,Unmatched status code,Failed to connect,Timeout,Done", true},
		{"Elsa.HttpEndpoint", `{"exposeFileTooLargeOutcome": "true"}`, "File too large,Done", true},
	} {
		activity, err := jsontree.Parse([]byte(c.activity))
		if err != nil {
			t.Fatal(err)
		}
		got, complete := catalog.Find(c.typeName, 0).Outcomes(activity)
		if !slices.Equal(got, strings.Split(c.want, ",")) || complete != c.complete {
			t.Errorf("%+v: got %q, %v", c, got, complete)
		}
	}
}

func TestClosestType(t *testing.T) {
	catalog := elsaCatalog(t)
	for wrong, want := range map[string]string{
		"elsa.writeline": "Elsa.WriteLine", "SendEmail": "Elsa.SendEmail", "Elsa.Email.SendEmial": "Elsa.SendEmail",
		"HTTP Endpoint": "Elsa.HttpEndpoint", "Elsa.Slack.User.GetUser": "Elsa.Slack.Users.GetUser", "Acme.Teleport": "", "": "",
	} {
		if got := catalog.ClosestType(wrong); got != want {
			t.Errorf("%q: got %q, want %q", wrong, got, want)
		}
	}
}
