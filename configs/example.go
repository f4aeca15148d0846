package configs

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed weaver.example.yaml
var example string

// Init fills a new or empty folder with the sample workspace and the example
// configuration, and returns the file's path and the token that it generated.
func Init(dir string) (path, token string, err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	if err := CopySample(filepath.Join(dir, "workspace"), time.Now()); err != nil {
		return "", "", err
	}
	path, token = filepath.Join(dir, "weaver.yaml"), "wvr_"+strings.ToLower(rand.Text())
	return path, token, os.WriteFile(path, []byte(strings.Replace(example, "${WEAVER_TOKEN}", token, 1)), 0o600)
}
