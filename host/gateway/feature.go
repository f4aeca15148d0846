package gateway

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	featuresPath = "/features/installed"
	// featureName turns on Studio's Weaver menu. No stock Elsa server reports it.
	featureName = "Elsa.AI.Host.ShellFeatures.AIFeature"

	maxFeaturesBytes = 4 << 20
)

func feature() *jsontree.Node {
	return jsontree.NewObject().
		Set("name", jsontree.NewString("AIFeature")).
		Set("namespace", jsontree.NewString("Elsa.AI.Host.ShellFeatures")).
		Set("fullName", jsontree.NewString(featureName)).
		Set("displayName", jsontree.NewString("Weaver")).
		Set("description", jsontree.NewString("An AI copilot for workflows."))
}

func (u *upstream) isFeatures(r *http.Request) bool {
	rest, ok := strings.CutPrefix(r.URL.Path, u.base+featuresPath)
	return ok && r.Method == http.MethodGet && (rest == "" || rest == "/"+featureName)
}

// addFeature amends Elsa's answer. Elsa has judged the credential first, and its refusal stands.
func addFeature(response *http.Response) error {
	one := strings.HasSuffix(response.Request.URL.Path, featureName)
	switch {
	case one && response.StatusCode == http.StatusNotFound:
		replaceBody(response, feature())
	case !one && response.StatusCode == http.StatusOK:
		body, err := io.ReadAll(io.LimitReader(response.Body, maxFeaturesBytes))
		if err != nil {
			return err
		}
		list, err := jsontree.Parse(body)
		if err != nil {
			return err
		}
		if items := list.Get("items"); items.Is(jsontree.Array) &&
			!slices.ContainsFunc(items.Items, func(item *jsontree.Node) bool { return item.Get("fullName").Str() == featureName }) {
			items.Items = append(items.Items, feature())
			list.Set("count", jsontree.NewInt(len(items.Items)))
		}
		replaceBody(response, list)
	}
	return nil
}

func replaceBody(response *http.Response, content *jsontree.Node) {
	body := content.JSON()
	response.Body.Close()
	response.StatusCode, response.Body, response.ContentLength = http.StatusOK, io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Type", "application/json; charset=utf-8")
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	response.Header.Del("Etag")
}
