// Package doctor checks a configuration against all that it names, and says how to fix each fault.
//
// It takes no lock and changes nothing, so it can run beside a host with the same data folder.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/app"
	"github.com/weaver/weaver/host/config"
	"github.com/weaver/weaver/host/redact"
	"github.com/weaver/weaver/host/terminal"
)

// patience bounds each wait for a server, whatever timeouts the configuration has.
const patience = 2 * time.Minute

type verdict string

// A warning is something that works, though probably not as intended.
const (
	passed verdict = "ok"
	warned verdict = "warn"
	failed verdict = "FAIL"
)

type finding struct {
	verdict verdict
	text    string
}

// section is the findings on one subject.
type section struct {
	title    string
	findings []finding
}

func (s *section) add(v verdict, format string, args ...any) {
	s.findings = append(s.findings, finding{v, fmt.Sprintf(format, args...)})
}

// check fills in a section.
type check struct {
	title string
	run   func(context.Context, *section)
}

// exam is one run of the checks.
type exam struct {
	*config.Config
	path string
	log  hclog.Logger
}

// Run writes a report on a configuration file to out, and to log what plugins and sources log meanwhile.
// Neither holds a configured secret. It returns an error if any check failed.
func Run(ctx context.Context, path string, out, log io.Writer) error {
	r := &report{out: out, counts: map[verdict]int{}}
	cfg, err := config.Load(path)
	if err == nil {
		r.redactor, err = app.LogRedactor(cfg)
	}
	if err != nil {
		s := &section{title: "Configuration"}
		for fault := range strings.Lines(err.Error()) {
			s.add(failed, "%s", strings.TrimSpace(fault))
		}
		s.add(warned, "Nothing else is checked until the file loads. weaver init writes one, and docs/configuration.md lists the keys.")
		r.redactor, _ = redact.New(redact.Rules{}) // Only patterns can fail.
		r.print(s)
		return r.end()
	}
	e := &exam{Config: cfg, path: path, log: hclog.New(&hclog.LoggerOptions{
		Level: hclog.Debug, Output: redact.Writer(log, func() *redact.Redactor { return r.redactor }),
	})}
	plugins := e.newPlugins()
	checks := []check{{"Configuration", e.checkHost}, {"Sign-in", e.checkAccess}, {"Database", e.checkDatabase}, {"Plugins", plugins.check}}
	checks = append(append(checks, e.sourceChecks()...), check{"Models", plugins.checkModels})
	for _, done := range begin(ctx, checks) {
		if s := <-done; ctx.Err() == nil {
			r.print(s)
		}
	}
	if err := errors.Join(plugins.close(), ctx.Err()); err != nil {
		return err
	}
	return r.end()
}

// begin runs all checks at once, so that one slow server does not add to another.
func begin(ctx context.Context, checks []check) (results []<-chan *section) {
	for _, c := range checks {
		done := make(chan *section, 1)
		results = append(results, done)
		go func() {
			s := &section{title: c.title}
			c.run(ctx, s)
			done <- s
		}()
	}
	return results
}

type report struct {
	out      io.Writer
	redactor *redact.Redactor
	counts   map[verdict]int
}

func (r *report) print(s *section) {
	fmt.Fprintln(r.out, s.title)
	for _, f := range s.findings {
		r.counts[f.verdict]++
		// A finding may quote a server, a plugin or a file's name.
		fmt.Fprintf(r.out, "  %-4s  %s\n", f.verdict, strings.Join(strings.Fields(terminal.Printable(r.redactor.Text(f.text))), " "))
	}
	fmt.Fprintln(r.out)
}

func (r *report) end() error {
	fmt.Fprintf(r.out, "Passed: %d. Warnings: %d. Failed: %d.\n", r.counts[passed], r.counts[warned], r.counts[failed])
	if r.counts[failed] > 0 {
		return errors.New("some checks failed")
	}
	return nil
}
