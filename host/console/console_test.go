package console

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
)

func get(path string, header http.Header) *httptest.ResponseRecorder {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	Mount(router)
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header = header
	router.ServeHTTP(response, request)
	return response
}

func TestEveryPageFindsItsFilesBelowAPrefix(t *testing.T) {
	links := regexp.MustCompile(`(?:href|src)="([^"]+)"`)
	for _, path := range []string{"/", "/audit", "/proposals/7", "/runs/a%2Fb", "/runs/a/b/"} {
		page := get(path, nil)
		if page.Header().Get("Content-Security-Policy") != policy || page.Header().Get("Cache-Control") != "no-cache" {
			t.Errorf("%s: %d with %v", path, page.Code, page.Header())
		}
		found := links.FindAllStringSubmatch(page.Body.String(), -1)
		if len(found) != 3 {
			t.Errorf("%s links %q", path, found)
		}
		for _, link := range found {
			base, _ := url.Parse("/weaver" + path)
			target, _ := base.Parse(link[1])
			file := get(strings.TrimPrefix(target.String(), "/weaver"), nil)
			if !strings.HasPrefix(target.Path, "/weaver/") || file.Code != http.StatusOK || !strings.Contains(file.Header().Get("Cache-Control"), "immutable") {
				t.Errorf("%s links %s: %d with %v", path, target, file.Code, file.Header())
			}
		}
	}
}

func TestFilesAreCompressedAndRevalidated(t *testing.T) {
	const path = "/assets/console.js?v=older"
	plain := get(path, nil)
	if caching := plain.Header().Get("Cache-Control"); caching != "no-cache" {
		t.Errorf("another version's address has Cache-Control %q", caching)
	}
	if again := get(path, http.Header{"If-None-Match": {plain.Header().Get("ETag")}}); again.Code != http.StatusNotModified {
		t.Errorf("an unchanged file: %d", again.Code)
	}
	for accepted, compressed := range map[string]bool{"gzip, br": true, "br, GZIP;q=0.5": true, "gzip;q=0": false, "br": false} {
		response := get(path, http.Header{"Accept-Encoding": {accepted}})
		if got := response.Header().Get("Content-Encoding") == "gzip"; got != compressed {
			t.Fatalf("%q: compressed is %t", accepted, got)
		}
		body := io.Reader(response.Body)
		if compressed {
			var err error
			if body, err = gzip.NewReader(body); err != nil {
				t.Fatal(err)
			}
		}
		if content, err := io.ReadAll(body); err != nil || !bytes.Equal(content, plain.Body.Bytes()) {
			t.Errorf("%q: other content (%v)", accepted, err)
		}
	}
}
