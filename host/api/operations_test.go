package api

import (
	"net/http"
	"slices"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"
)

func TestEveryRouteIsDocumented(t *testing.T) {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	(&Server{Log: hclog.NewNullLogger()}).routes(engine)
	var served, documented []string
	for _, route := range engine.Routes() {
		if route.Method == http.MethodHead { // Its GET describes it.
			route.Method = http.MethodGet
		}
		served = append(served, route.Method+" "+route.Path)
	}
	for _, op := range operations() {
		documented = append(documented, op.Route)
	}
	slices.Sort(served)
	slices.Sort(documented)
	if diff := cmp.Diff(slices.Compact(served), documented); diff != "" {
		t.Errorf("operations.go must describe each route once (-served +documented):\n%s", diff)
	}
}
