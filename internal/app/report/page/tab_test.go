package page_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
)

const patience = 30 * time.Second

// tab is a page in Chromium. Its test fails on any console message, which is
// how a breach of the policy shows too, and on any request but the file's.
type tab struct {
	t   testing.TB
	ctx context.Context

	mutex    sync.Mutex
	messages []string
	requests []string
	// loads is how often the file was loaded, and downloads the folder that saved files go to.
	loads     int
	downloads string
}

func open(t testing.TB, r *diff.Report) *tab {
	t.Helper()
	b := newTab(t)
	b.load(render(t, r))
	return b
}

func newTab(t testing.TB) *tab {
	t.Helper()
	program := os.Getenv("ROWPROOF_TEST_CHROMIUM")
	if program == "" {
		t.Skip("ROWPROOF_TEST_CHROMIUM is not set; `make test-all` runs this test")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("disable-smooth-scrolling", true))
	// Not t.Context, which ends before the browser can be closed in good order.
	ctx, expire := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	b := &tab{t: t}
	b.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	t.Cleanup(func() {
		assert.NoError(t, chromedp.Cancel(b.ctx))
		release()
		expire()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		assert.Empty(t, b.messages, "the console")
		assert.Len(t, b.requests, b.loads, "requests")
	})
	b.do(chromedp.EmulateViewport(1280, 1400))
	return b
}

func (b *tab) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *log.EventEntryAdded:
		b.messages = append(b.messages, e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.messages = append(b.messages, "console."+string(e.Type))
	case *runtime.EventExceptionThrown:
		b.messages = append(b.messages, e.ExceptionDetails.Exception.Description)
	}
}

// console waits for some messages, and takes them.
func (b *tab) console(atLeast int) (messages []string) {
	b.t.Helper()
	require.Eventually(b.t, func() bool {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		messages, b.messages = append(messages, b.messages...), nil
		return len(messages) >= atLeast
	}, patience, 10*time.Millisecond)
	return messages
}

func (b *tab) load(document string) {
	b.t.Helper()
	file := url.URL{Scheme: "file", Path: filepath.Join(b.t.TempDir(), "report.html")}
	require.NoError(b.t, os.WriteFile(file.Path, []byte(document), 0o600))
	b.loads++
	b.do(chromedp.Navigate(file.String()))
}

func (b *tab) reload() {
	b.t.Helper()
	b.loads++
	b.do(chromedp.Reload())
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func call[P, R any](b *tab, command cdp.Command[P, R], params P) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, command, params)
	require.NoError(b.t, err)
}

func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return value
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.shows(selector, "")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		b.do(chromedp.KeyEvent(key))
	}
}

// shows waits until the first such element is displayed, and its text fits a pattern.
func (b *tab) shows(selector, pattern string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(
			`(node => node?.checkVisibility() ? node.innerText.replace(/\s+/g, ' ').trim() : null)(document.querySelector(%q))`, selector)))
		require.NoError(c, err, selector)
		assert.Regexp(c, pattern, text, selector)
	}, patience, 20*time.Millisecond)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return eval[int](b, `document.querySelectorAll(%q).length`, selector)
}

// inView reports whether a row of the list lies wholly within it.
func (b *tab) inView(selector string) bool {
	b.t.Helper()
	return eval[bool](b, `((row, list) => row.top >= list.top && row.bottom <= list.bottom)(
		...[%q, '.list'].map(each => document.querySelector(each).getBoundingClientRect()))`, selector)
}

func (b *tab) clipboard() string {
	b.t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	require.NoError(b.t, err)
	return eval[string](b, `navigator.clipboard.readText()`)
}

// search replaces the text in a table's search box, and waits for the result.
func (b *tab) search(table, text string) {
	b.t.Helper()
	b.click(table + " [name=search]")
	eval[chromedp.Void](b, `document.activeElement.select()`)
	call(b, input.InsertText, input.InsertTextParams{Text: text})
	b.shows(table+" .explorer[aria-busy=false]", "")
}

// lists waits until the keys in view are these.
func (b *tab) lists(table string, keys ...string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(
			`[...document.querySelectorAll(%q)].map(option => [...option.querySelectorAll('.key .value')].map(value => value.textContent).join(' '))`, table+" .option")))
		require.NoError(c, err)
		assert.Equal(c, append([]string{}, keys...), shown)
	}, patience, 20*time.Millisecond)
}

// saved presses a button, and gives the file that the browser then stores under a name.
func (b *tab) saved(button, name string) string {
	b.t.Helper()
	if b.downloads == "" {
		b.downloads = b.t.TempDir()
		_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
			Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads,
		})
		require.NoError(b.t, err)
	}
	b.click(button)
	path := filepath.Join(b.downloads, name)
	var content []byte
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		var err error
		content, err = os.ReadFile(path)
		require.NoError(c, err)
		assert.NotEmpty(c, content) // Chromium reserves the name with an empty file
	}, patience, 20*time.Millisecond)
	require.NoError(b.t, os.Remove(path))
	return string(content)
}

func (b *tab) becomePhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(375, 667))
	call(b, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
}

// tap touches the middle of an element.
func (b *tab) tap(selector string) {
	b.t.Helper()
	b.shows(selector, "")
	at := eval[[2]float64](b, `(node => {
		node.scrollIntoView({block: 'center'});
		const box = node.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)
	call(b, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}})
	call(b, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}})
}

// isWhole reports whether there are such elements, and no edge of the screen or of a box around them cuts any.
func (b *tab) isWhole(selector string) bool {
	b.t.Helper()
	return eval[bool](b, `(nodes => nodes.length > 0 && nodes.every(node => {
		const box = node.getBoundingClientRect();
		const frames = [new DOMRect(0, 0, innerWidth, innerHeight)];
		for (let outer = node.parentElement; outer; outer = outer.parentElement) {
			if (getComputedStyle(outer).overflow !== 'visible') frames.push(outer.getBoundingClientRect());
		}
		return box.width > 0 && frames.every(frame =>
			box.left >= frame.left - 1 && box.right <= frame.right + 1 && box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1);
	}))([...document.querySelectorAll(%q)])`, selector)
}
