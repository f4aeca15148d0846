package elsatest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"

	"github.com/weaver/weaver/host/source/elsatest"
	. "github.com/weaver/weaver/host/source/sourcetest" //nolint:revive // The assertions read best unqualified.
	"github.com/weaver/weaver/sdk/jsontree"
)

var admin = elsatest.Identity{Name: "admin", Permissions: []string{"*"}}

// call sends "METHOD /path", or "METHOD /path body" as JSON.
func call(t *testing.T, server *elsatest.Server, token, request string) (int, *jsontree.Node) {
	t.Helper()
	method, rest, _ := strings.Cut(request, " ")
	path, body, isJSON := strings.Cut(rest, " ")
	req := Try(http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))).Must(t)
	req.Header.Set("Authorization", "Bearer "+token)
	if isJSON {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, _ := jsontree.Parse(Try(io.ReadAll(resp.Body)).Must(t))
	return resp.StatusCode, reply
}

func TestQuirks(t *testing.T) {
	server := elsatest.Start(t, elsatest.Options{Workspace: Workspace(t)})
	const since = `POST /workflow-instances {"timestampFilters":[{"column":%q,"operator":"GreaterThan","timestamp":%q}]}`
	type outcome struct{ Status, Items int }
	for request, want := range map[string]outcome{
		"GET /workflow-definitions":                                             {200, 6},
		"GET /workflow-definitions?page=1&pageSize=4":                           {200, 2},
		"GET /workflow-definitions?versionOptions=LatestAndPublished":           {200, 1},
		"GET /workflow-definitions?versionOptions=Draft":                        {200, 4},
		"GET /workflow-definitions?versionOptions=latest":                       {500, 0},
		"GET /workflow-definitions ":                                            {400, 0},
		"GET /workflow-definitions/many-by-id":                                  {200, 6},
		"GET /workflow-definitions/many-by-id?" + strings.Repeat("ids=a&", 400): {414, 0},
		"GET /workflow-definitions/by-id/orders":                                {404, 0},
		"GET /workflow-definitions/by-definition-id/orders":                     {200, 0},
		"GET /workflow-instances?hasIncidents=true":                             {200, 1},
		"GET /workflow-instances?status=Faulted":                                {400, 0},
		fmt.Sprintf(since, "UpdatedAt", "2026-08-01T00:00:01Z"):                 {200, 1},
		fmt.Sprintf(since, "UpdatedAt", "2026-08-01T00:00:00Z"):                 {200, 0},
		fmt.Sprintf(since, "updatedAt", "2026-08-01T00:00:01Z"):                 {400, 0},
		"GET /workflow-instances/failed/journal?take=200":                       {200, 100},
		"GET /workflow-instances/failed/journal?page=0&pageSize=200":            {200, 200},
		`POST /workflow-instances/failed/journal {"filter":{"eventNames":[]}}`:  {200, 0},
		"GET /workflow-instances/absent/journal":                                {200, 0},
		"GET /workflow-instances/absent/variables":                              {200, 0},
		"GET /workflow-instances/failed/variables":                              {200, 1},
		"GET /activity-executions/list":                                         {200, 2},
		`POST /identity/login {"username":"nobody","password":""}`:              {200, 0},
		"GET /features/installed/Elsa.Workflows":                                {200, 0},
		"GET /features/installed/Elsa.AI.Host.ShellFeatures.AIFeature":          {404, 0},
		"POST /workflow-definitions/orders/export":                              {405, 0},
	} {
		status, reply := call(t, server, server.Token(admin), request)
		Equal(t, fmt.Sprintf("%.120s", request), outcome{status, len(reply.Get("items").List())}, want)
	}
}

func TestSaveLosesWhatElsaCannotRead(t *testing.T) {
	server := elsatest.Start(t, elsatest.Options{Workspace: Workspace(t)})
	const model = `{"definitionId":"lossy","variables":[{"id":"v","name":"V","typeName":"Unheard"}],"root":{"id":"f","type":"Elsa.Flowchart","activities":[
		{"id":"a","type":"Elsa.WriteLine","version":7,"colour":"red","text":{"expression":{"type":"Literal","value":"untyped"}}},
		{"id":"b","type":"Shop.Gone","size":2}],
		"connections":[{"source":"a","target":"b"},{"source":"a","target":"nowhere"},{"source":"b","target":"a"}]}}`
	save := func(model string) (int, *jsontree.Node) {
		status, reply := call(t, server, server.Token(admin), `POST /workflow-definitions {"model":`+model+`}`)
		return status, reply.Get("workflowDefinition")
	}
	_, saved := save(model)
	root := saved.Get("root")
	known, unknown := root.Get("activities").Items[0], root.Get("activities").Items[1]
	Equal(t, "variables", string(saved.Get("variables").JSON()), `[]`)
	Equal(t, "the known activity", string(known.JSON()), `{"id":"a","type":"Elsa.WriteLine","version":1,"text":null,"nodeId":"Workflow1:f:a",`+
		`"customProperties":{"canStartWorkflow":false,"runAsynchronously":false},"metadata":{}}`)
	Equal(t, "the unknown activity", unknown.Get("type").Str()+" "+unknown.Get("missingTypeName").Str(), "Elsa.NotFoundActivity Shop.Gone")
	Equal(t, "connections", string(root.Get("connections").JSON()), `[{"source":"a","target":"b"}]`)
	Equal(t, "connections set aside", string(root.Get("customProperties", "notFoundConnections").JSON()), `[{"source":"b","target":"a"}]`)
	_, again := save(string(saved.JSON()))
	Equal(t, "what was saved, saved again", again, saved)
	status, _ := save(strings.Replace(model, `"id":"b"`, `"id":"a"`, 1))
	Equal(t, "the status for a duplicate id", status, http.StatusInternalServerError)
}

func TestVersionsDifferInTokensAndScriptPermissions(t *testing.T) {
	author := elsatest.Identity{Name: "ana", Permissions: []string{"write:workflow-definitions"}}
	script := `POST /workflow-definitions {"model":` + strings.Replace(Workflow("w", "1", ""), "Literal", "CSharp", 1) + `}`
	for version, want := range map[elsatest.Version]string{
		elsatest.V33: "HS256=false sub=<nil> refresh=200 script=200",
		elsatest.V36: "HS256=true sub=<nil> refresh=200 script=200",
		elsatest.V38: "HS256=false sub=id-ana refresh=401 script=403",
	} {
		server, claims := elsatest.Start(t, elsatest.Options{Version: version}), jwt.MapClaims{}
		token, _, _ := jwt.NewParser().ParseUnverified(server.Token(author), claims)
		refresh, _ := call(t, server, server.RefreshToken(admin), "GET /workflow-definitions")
		saved, _ := call(t, server, server.Token(author), script)
		Equal(t, string(version), fmt.Sprintf("HS256=%v sub=%v refresh=%d script=%d", token.Header["alg"] == "HS256", claims["sub"], refresh, saved), want)
		Equal[any](t, "a single permission", claims["permissions"], "write:workflow-definitions")
	}
}

func TestGeneratedRunsListAlikeOnBothPaths(t *testing.T) {
	server := elsatest.Start(t, elsatest.Options{})
	server.Generate(3, 200)
	server.DeleteInstance(elsatest.InstanceID(198))
	server.DeleteDefinition(elsatest.DefinitionID(1))
	server.PutInstance([]byte(Finished(elsatest.InstanceID(7), time.Now())))
	token := server.Token(admin)
	for _, query := range []string{"page=0&pageSize=5", "page=3&pageSize=9&orderBy=UpdatedAt&orderDirection=Ascending", "page=9&pageSize=50"} {
		_, quick := call(t, server, token, "GET /workflow-instances?"+query)
		_, filtered := call(t, server, token, "GET /workflow-instances?status=Finished&"+query)
		Equal(t, query, quick, filtered)
		Equal(t, "total", quick.Get("totalCount").Int(), 139)
	}
	_, run := call(t, server, token, "GET /workflow-instances/"+elsatest.InstanceID(0))
	Equal(t, "incidents", len(run.Get("workflowState", "incidents").List()), 1)
}

func TestHubEchoes(t *testing.T) {
	server := elsatest.Start(t, elsatest.Options{})
	conn, _, err := websocket.Dial(t.Context(), server.Origin+elsatest.HubPath+"?access_token="+server.Token(admin), nil) //nolint:bodyclose // Dial does.
	defer Try(conn, err).Must(t).CloseNow()                                                                               //nolint:errcheck // The test is over.
	Try(conn, conn.Write(t.Context(), websocket.MessageText, []byte("ping"))).Must(t)
	_, message, err := conn.Read(t.Context())
	Equal(t, "the echo", string(Try(message, err).Must(t)), "ping")
}
