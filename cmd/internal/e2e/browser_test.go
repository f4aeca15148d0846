package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/testenv"
)

// chromium is a headless browser that can reach nothing but the loopback address.
type chromium struct{ ctx context.Context }

func startChromium(t *testing.T) chromium {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "chromium is not on the PATH")
	}
	// Chromedp adds --no-sandbox for root, and for nobody else.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic", "no-first-run"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx))
	return chromium{ctx}
}

// tab is a page that a test uses as a person would. An uncaught exception, or anything
// that the content security policy has to block, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// Open goes to an address in a profile of its own.
func (c chromium) Open(t *testing.T, url string) tab {
	t.Helper()
	return openTab(c.ctx, t, url, chromedp.WithNewBrowserContext())
}

// Beside opens another tab in the same profile.
func (b tab) Beside(url string) tab { b.t.Helper(); return openTab(b.ctx, b.t, url) }

func openTab(parent context.Context, t *testing.T, url string, options ...chromedp.ContextOption) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, options...)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError && message.Source != "network" {
				t.Errorf("the browser reports %v", message)
			}
		}
	})
	t.Cleanup(func() { closeTab(); watching.Wait() })
	b := tab{t, ctx}
	b.resize(wideWindow)
	b.Go(url)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

// evaluate runs a script, with fmt's verbs for values that are written as JSON.
func evaluate[T any](b tab, script string, values ...any) T {
	b.t.Helper()
	if len(values) > 0 {
		literals := make([]any, len(values))
		for i, value := range values {
			literals[i] = encode(b.t, value)
		}
		script = fmt.Sprintf(script, literals...)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return result
}

func (b tab) Go(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }
func (b tab) Reload()       { b.t.Helper(); b.do(chromedp.Reload()) }
func (b tab) URL() string   { b.t.Helper(); return evaluate[string](b, "location.href") }
func (b tab) Text() string  { b.t.Helper(); return evaluate[string](b, "document.body.innerText") }

// Texts returns the text of each element that matches now.
func (b tab) Texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(%s)].map(e => e.textContent.trim())", selector)
}

// Await waits until a script is true.
func (b tab) Await(script string, values ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](b, "Boolean("+script+")", values...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s %q\n%s shows:\n%s", sdk.Clip(script, 200), values, b.URL(), sdk.Clip(b.Text(), 3000))
		}
	}
}

// Sees waits until the page shows each text.
func (b tab) Sees(texts ...string) {
	b.t.Helper()
	b.Await("%s.every(text => document.body.innerText.includes(text))", texts)
}

// Has waits until an element matches.
func (b tab) Has(selector string) { b.t.Helper(); b.Await("document.querySelector(%s)", selector) }

// control finds a usable control by the start of its label, within the dialog if one is open. A whole label wins.
const control = `(name => {
	const label = e => (e.ariaLabel ?? (e.labels?.[0] ?? e).textContent).trim();
	const usable = [...(document.querySelector("dialog") ?? document).querySelectorAll("a, button, summary, input, select, textarea")]
		.filter(e => e.checkVisibility() && !e.disabled && e.ariaDisabled !== "true");
	return usable.find(e => label(e) === name) ?? usable.find(e => label(e).startsWith(name));
})(%s)`

// Offers reports whether a control can be used now.
func (b tab) Offers(name string) bool { b.t.Helper(); return evaluate[bool](b, "!!"+control, name) }

// aim finds the middle of a control. If the page moves before the click arrives, the click does nothing.
const aim = `(e => {
	if (!e) return false;
	e.scrollIntoView({block: "nearest"});
	const box = e.getClientRects()[0];
	window.aimed = {at: [box.x + box.width / 2, box.y + box.height / 2], hit: false, target: e};
	addEventListener("click", window.guard ??= event => {
		if (!event.isTrusted || aimed.hit) return;
		aimed.hit = aimed.target.contains(event.target);
		if (!aimed.hit) { event.preventDefault(); event.stopPropagation(); }
	}, true);
	return e.contains(document.elementFromPoint(...aimed.at));
})(` + control + ")"

// Click presses the mouse on a control, once nothing covers it.
func (b tab) Click(name string) {
	b.t.Helper()
	eventually(b.t, "a click reaches "+name, func() bool {
		b.Await(aim, name)
		at := evaluate[[]float64](b, "aimed.at")
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		return evaluate[bool](b, "aimed.hit")
	})
}

// Type replaces a field's text, and leaves the focus in it.
func (b tab) Type(name, text string) {
	b.t.Helper()
	b.Await("(e => e && !e.readOnly && (e.focus(), e.select(), true))("+control+")", name)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must(b.t, err)
	b.nextFrame()
}

// Choose picks an option of a list by its value.
func (b tab) Choose(name, value string) {
	b.t.Helper()
	b.Await(`((e, value) => e && (e.value = value, e.value === value) && e.dispatchEvent(new Event("change", {bubbles: true})))(`+control+", %s)", name, value)
	b.nextFrame()
}

// Press sends keys to whatever has the focus.
func (b tab) Press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)); b.nextFrame() }

func (b tab) nextFrame() {
	b.t.Helper()
	evaluate[bool](b, "new Promise(done => requestAnimationFrame(() => done(true)))")
}

// Download clicks a control, and returns the file that it saves.
func (b tab) Download(name, file string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	must(b.t, err)
	b.Click(name)
	var content []byte
	eventually(b.t, file+" is saved", func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, file)) // It gets its name once it is whole.
		return len(content) > 0
	})
	return string(content)
}

type window struct {
	name          string
	width, height int64
}

var wideWindow, narrowWindow = window{"wide", 1440, 900}, window{"narrow", 375, 812}

func (b tab) resize(w window) { b.t.Helper(); b.do(chromedp.EmulateViewport(w.width, w.height)) }

func (b tab) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
}

// seriousFindings runs axe-core with options. It is kept from fetching the style sheet again, which no serious rule needs.
const seriousFindings = `axe.run({preload: false, resultTypes: ["violations"], ...%s}).then(({violations}) => violations
	.filter(v => v.impact === "serious" || v.impact === "critical")
	.map(v => v.id + " at " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary))`

// spilled finds what sticks out of the window sideways. Tables, code and the graph scroll by design.
const spilled = `[...document.querySelectorAll("html, main, .scroll, .panes, .inspector, dialog")]
	.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.localName + "." + e.className)`

// Inspect checks the page as it stands: that it fits a wide and a narrow window, and that axe-core finds
// nothing serious in light or dark. With WEAVER_TEST_SCREENSHOTS set to a folder, it saves each view there.
func (b tab) Inspect(name string) {
	b.t.Helper()
	b.Await(`!document.querySelector(".loading")`)
	for _, w := range []window{narrowWindow, wideWindow} {
		b.resize(w)
		b.nextFrame()
		if parts := evaluate[[]string](b, spilled); len(parts) > 0 {
			b.t.Errorf("%s does not fit a %s window: %q", name, w.name, parts)
		}
		if dir := os.Getenv("WEAVER_TEST_SCREENSHOTS"); dir != "" {
			for _, scheme := range []string{"dark", "light"} {
				b.prefer(scheme)
				b.nextFrame()
				image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
				must(b.t, err)
				must(b.t, os.WriteFile(filepath.Join(dir, strings.Join([]string{name, w.name, scheme}, "-")+".png"), image, 0o600))
			}
		}
	}
	b.t.Run("axe on "+name, func(t *testing.T) {
		b := tab{t, b.ctx}
		if !evaluate[bool](b, `"axe" in window`) {
			axe, err := os.ReadFile(testenv.Repo(t, "host", "console", "web", "node_modules", "axe-core", "axe.min.js"))
			if err != nil {
				testenv.Missing(t, "axe-core is not installed; make console installs it")
			}
			evaluate[bool](b, string(axe)+";true")
		}
		// The schemes differ in nothing but colour.
		for _, run := range []struct {
			scheme  string
			options map[string][]string
		}{{"dark", map[string][]string{"runOnly": {"color-contrast", "link-in-text-block"}}}, {"light", map[string][]string{}}} {
			b.prefer(run.scheme)
			for _, finding := range evaluate[[]string](b, seriousFindings, run.options) {
				t.Errorf("%s: %s", run.scheme, finding)
			}
		}
	})
}
