package mcpclient

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/launch"
)

// equip lets a program find and load its own installation and its interpreter's, and no more.
func equip(spec *launch.Spec, program string) {
	programs := []string{program}
	if interpreter := interpreterOf(program); interpreter != "" {
		programs = append(programs, interpreter)
		spec.Env["PATH"] = strings.TrimSuffix(filepath.Dir(interpreter)+":"+spec.Env["PATH"], ":")
	}
	policy := spec.Sandbox
	if policy == nil {
		return
	}
	policy.Interpreter = true
	for _, path := range programs {
		policy.Run = append(policy.Run, config.Installation(path))
		target, _ := filepath.EvalSymlinks(path)
		policy.Read = slices.Concat(policy.Read, pythonLibrary(path), pythonLibrary(target))
	}
}

// interpreterOf returns the program that a script's first line names, or "".
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // A binary may have no line.
	command, isScript := strings.CutPrefix(string(line), "#!")
	for word := range strings.FieldsSeq(command) {
		if isScript && filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") {
			path, _ := exec.LookPath(word) // Without it, the start fails and says so.
			return path
		}
	}
	return ""
}

// pythonLibrary returns what Python reads beside the folder of its program, in an installation or a virtual environment.
func pythonLibrary(program string) (paths []string) {
	if !strings.HasPrefix(filepath.Base(program), "python") {
		return nil
	}
	prefix := filepath.Dir(filepath.Dir(program))
	library, _ := os.ReadDir(filepath.Join(prefix, "lib"))
	for _, entry := range library {
		if strings.Contains(entry.Name(), "python") {
			paths = append(paths, filepath.Join(prefix, "lib", entry.Name()))
		}
	}
	return append(paths, filepath.Join(prefix, "pyvenv.cfg"))
}
