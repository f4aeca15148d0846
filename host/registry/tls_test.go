package registry_test

import (
	"crypto/tls"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/config"
)

func TestAPluginAdmitsOnlyTheHost(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"issued-key", "own-key"} {
		env := hostWith(t, "shop", behaviour{Start: key}, config.PluginOptions{}).do("shop", act{Do: "env"}).Output
		if strings.Contains(env, "PRIVATE KEY") {
			t.Errorf("%s: the plugin's children would inherit its key", key)
		}
		sockets, err := filepath.Glob(filepath.Join(regexp.MustCompile(`PLUGIN_UNIX_SOCKET_DIR=(.+)`).FindStringSubmatch(env)[1], "plugin*"))
		if err != nil || len(sockets) != 1 {
			t.Fatalf("%s: the sockets are %v, %v", key, sockets, err)
		}
		stranger, err := tls.Dial("unix", sockets[0], &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		if err == nil {
			_, err = stranger.Read(make([]byte, 1))
			stranger.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "certificate required") {
			t.Errorf("%s: a client without a certificate got %v", key, err)
		}
	}
}
