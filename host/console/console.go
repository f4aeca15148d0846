// Package console serves the web console. Its source is in web, and "npm run build" there writes dist.
// The pages hold no data and need no credential: the browser fetches everything from the public API.
package console

import (
	"cmp"
	_ "embed"
	"html/template"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
)

// policy lets a page run and fetch only what this host serves. Trusted Types with no
// policy allowed make the browser refuse any attempt to turn a string into HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// pages are the paths that web/src/shell/Shell.tsx draws. A run's id may hold slashes.
var pages = []string{"/", "/chat/:id", "/proposals", "/proposals/:id", "/failures", "/runs/*id", "/tools", "/tools/:name", "/plugins", "/audit"}

//go:embed index.html
var indexHTML string

var index = template.Must(template.New("index").Parse(indexHTML))

// Mount adds the console's pages and files. Every other path stays unknown.
func Mount(router gin.IRouter) {
	reads := []string{http.MethodGet, http.MethodHead}
	group := router.Group("", protect)
	for _, path := range pages {
		group.Match(reads, path, servePage)
	}
	for _, file := range bundle().files {
		group.Match(reads, "/assets/"+file.name, file.serve)
	}
}

func protect(c *gin.Context) {
	c.Header("Content-Security-Policy", policy)
	c.Header("Cross-Origin-Opener-Policy", "same-origin")
	c.Header("Referrer-Policy", "no-referrer")
	c.Header("X-Content-Type-Options", "nosniff")
}

// servePage links the bundle by relative paths, so the console also works below a proxy's prefix.
func servePage(c *gin.Context) {
	depth := strings.Count(c.Request.URL.EscapedPath(), "/") - 1
	c.Header("Content-Type", "text/html; charset=utf-8")
	c.Header("Cache-Control", "no-cache")
	page := struct{ Root, Version string }{cmp.Or(strings.Repeat("../", depth), "./"), bundle().version}
	_ = index.Execute(c.Writer, page) // It fails only once the browser has gone.
}
