package console

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
)

//go:embed dist
var dist embed.FS

// contentTypes does not come from package mime, which believes the machine's own tables.
var contentTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".txt": "text/plain; charset=utf-8",
}

// assets are the built files. Their version changes with any of them.
type assets struct {
	files   []asset
	version string
}

type asset struct {
	name    string
	content []byte
	// gzipped waits for the first request, so a host that no browser visits never pays for it.
	gzipped func() []byte
}

var bundle = sync.OnceValue(func() (all assets) {
	hash := sha256.New()
	entries, _ := dist.ReadDir("dist") // Reading what is embedded cannot fail.
	for _, entry := range entries {
		content, _ := dist.ReadFile("dist/" + entry.Name())
		hash.Write(content)
		all.files = append(all.files, asset{entry.Name(), content, sync.OnceValue(func() []byte { return compress(content) })})
	}
	all.version = hex.EncodeToString(hash.Sum(nil)[:8])
	return all
})

func compress(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content) // A buffer takes everything.
	_ = writer.Close()
	return out.Bytes()
}

// acceptsGzip matches an Accept-Encoding header that names gzip with a weight above zero.
var acceptsGzip = regexp.MustCompile(`(?i)\bgzip\s*(,|$|;\s*q=(1|0\.0*[1-9]))`)

func (a asset) serve(c *gin.Context) {
	content, tag, caching := a.content, bundle().version, "no-cache"
	if c.Query("v") == bundle().version {
		caching = "public, max-age=31536000, immutable"
	}
	if acceptsGzip.MatchString(c.GetHeader("Accept-Encoding")) {
		content, tag = a.gzipped(), tag+"-gzip"
		c.Header("Content-Encoding", "gzip")
	}
	c.Header("Content-Type", contentTypes[path.Ext(a.name)])
	c.Header("Cache-Control", caching)
	c.Header("Vary", "Accept-Encoding")
	c.Header("ETag", strconv.Quote(tag))
	http.ServeContent(c.Writer, c.Request, a.name, time.Time{}, bytes.NewReader(content))
}
