package mcpclient

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weaver/weaver/host/launch"
	"github.com/weaver/weaver/host/sandbox"
)

func TestAScriptGetsItsInstallationAndNoMore(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	for name, content := range map[string]string{
		"nvm/bin/node": "", "app/node_modules/wiki/main.js": "#!/usr/bin/env -S node --no-warnings\r\n",
		"py/bin/python3.12": "", "py/lib/python3.12/os.py": "", "py/lib/private/key": "",
		"venv/bin/wiki": "#!" + in("venv/bin/python") + "\n", "venv/lib/python3.12/wiki.py": "",
		"plain": "node\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(in(name)), 0o700), os.WriteFile(in(name), []byte(content), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(in("py/bin/python3.12"), in("venv/bin/python")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", in("nvm/bin"))
	for program, want := range map[string]string{
		"app/node_modules/wiki/main.js": "nvm/bin app/node_modules nvm/bin/node",
		"venv/bin/wiki":                 "venv/bin venv/bin/wiki py/bin/python3.12 venv/lib/python3.12 venv/pyvenv.cfg py/lib/python3.12 py/pyvenv.cfg",
		"plain":                         " plain",
	} {
		spec := launch.Spec{Env: map[string]string{}, Sandbox: new(sandbox.Policy)}
		equip(&spec, in(program))
		got := strings.Join(slices.Concat([]string{spec.Env["PATH"]}, spec.Sandbox.Run, spec.Sandbox.Read), " ")
		if got = strings.ReplaceAll(got, dir+"/", ""); got != want {
			t.Errorf("%s has the PATH and grants %q, want %q", program, got, want)
		}
	}
}
