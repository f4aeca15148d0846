package e2e

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/weaver/weaver/configs/sampletest"
	"github.com/weaver/weaver/host/source/elsatest"
)

func TestResultsSayHowFreshTheyAre(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	// holdScans lets only the source's checks of its server list runs.
	holdScans := func() (release func()) {
		released := make(chan struct{})
		elsa.Intercept("POST /workflow-instances", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if isScan(r) {
				select {
				case <-released:
				case <-r.Context().Done():
				}
			}
			next.ServeHTTP(w, r)
		})
		return func() { close(released) }
	}
	release := holdScans()
	h := start(t, setup{Config: []string{source, "tenants: {acme: {source: {history: 1h}}}"}})
	c := h.As(adminToken)
	firstSync := func() {
		t.Helper()
		for _, tool := range []string{"instances.search", "incidents.search", "incidents.trends"} {
			eventually(t, tool+" tells of the first sync", func() bool {
				r := c.Invoke(tool, `{}`)
				return strings.Contains(r.Body, "first sync") && r.JSON.Get("syncedAt") == nil
			})
		}
		began := time.Now()
		release()
		eventually(t, "results are current", func() bool {
			at, _ := time.Parse(time.RFC3339, c.Invoke("instances.search", `{}`).JSON.Get("syncedAt").Str()) // There is none before.
			return at.After(began)
		})
		lacks(t, c.Invoke("instances.search", `{}`).Body, "first sync")
	}
	firstSync()
	same(t, "the window leaves runs out", c.Invoke("instances.search", `{}`).OK().Get("total").Int() < 30, true)
	contains(t, c.Invoke("instances.search", `{}`).Body, "last 1 hours")

	h.Stop()
	release = holdScans()
	h.Configure(source)
	h.Start()
	firstSync()
	same(t, "runs without a window", c.Invoke("instances.search", `{}`).OK().Get("total").Int(), 30)

	restore := elsa.Down()
	eventually(t, "searches refuse while Elsa is down", func() bool { return c.Invoke("incidents.search", `{}`).Status != http.StatusOK })
	restore()
	eventually(t, "they recover", func() bool {
		r := c.Invoke("incidents.search", `{}`)
		return r.Status == http.StatusOK && !strings.Contains(r.Body, "last sync")
	})
}

func TestResultsSayWhenElsaWithholdsItems(t *testing.T) {
	t.Parallel()
	elsa, _, source := onElsa(t, elsatest.V38, sampletest.Dir(t))
	repairWorkflows := elsa.Fail("GET /workflow-definitions/many-by-id", http.StatusNotFound)
	repairRuns := elsa.Fail("GET /workflow-instances/{id}", http.StatusBadRequest)
	c := start(t, setup{Config: []string{source}}).As(adminToken)
	gaps := map[string]string{"workflows.search": "failed to give some definitions", "incidents.search": "failed to give some instances"}
	for tool, warning := range gaps {
		eventually(t, tool+" tells of the gap", func() bool { return strings.Contains(c.Invoke(tool, `{}`).Body, warning) })
	}
	contains(t, c.Invoke("workflows.getDefinition", `{"definitionId":"order-intake"}`).Body, "404 Not Found for /workflow-definitions/many-by-id")

	repairWorkflows()
	repairRuns()
	for tool, warning := range gaps {
		eventually(t, tool+" is whole", func() bool {
			r := c.Invoke(tool, `{}`)
			return r.JSON.Get("total").Int() > 0 && !strings.Contains(r.Body, warning)
		})
	}
}

// isScan tells a listing by full pages, and leaves its body to be read again.
func isScan(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body) // A request that broke off is no scan.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"pageSize":1000`))
}
