package testserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Emulator is a running stand-in for a cloud's storage, with one bucket.
// A test's own look at the bucket is plain HTTP, and so shares no code with rowproof's.
type Emulator struct {
	Addr string

	cloud    emulated
	process  Server
	prefixes atomic.Int64
}

// emulated is what differs between the clouds.
type emulated interface {
	scheme() string
	// command gives the variable that names the program, its usual name, and its arguments.
	command(port string) (variable, program string, args []string)
	// variables lead a client to an address, and blank the user's own settings that could lead it elsewhere.
	variables(addr string) map[string]string
	createBucket() call
	put(key, content string, header http.Header) call
	remove(key string) call
	list(prefix string) call
	keysIn(listing []byte) ([]string, error)
}

// call is an HTTP request. target is its path and its query.
type call struct {
	method, target string
	header         http.Header
	body           string
}

// use starts an emulator if need be, and points the test's variables at it.
func use(t *testing.T, running **Emulator, cloud emulated) *Emulator {
	t.Helper()
	require.NoError(t, startOnce(t.Context(), running, cloud))
	(*running).pointAt(t, (*running).Addr)
	return *running
}

// useForExamples starts an emulator, and points the process's variables at it.
func useForExamples(ctx context.Context, running **Emulator, cloud emulated) error {
	if err := startOnce(ctx, running, cloud); err != nil {
		return err
	}
	for name, value := range cloud.variables((*running).Addr) {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

func startOnce(ctx context.Context, running **Emulator, cloud emulated) (err error) {
	if *running == nil {
		*running, err = startEmulator(context.WithoutCancel(ctx), cloud)
	}
	return err
}

func (e *Emulator) pointAt(t *testing.T, addr string) {
	for name, value := range e.cloud.variables(addr) {
		t.Setenv(name, value)
	}
}

func startEmulator(ctx context.Context, cloud emulated) (*Emulator, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	addresses, err := freeAddresses(ctx, 1)
	if err != nil {
		return nil, err
	}
	e := &Emulator{Addr: addresses[0], cloud: cloud, process: Server{stop: func() {}}}
	_, port, _ := strings.Cut(e.Addr, ":")
	variable, name, args := cloud.command(port)
	program, err := exec.LookPath(cmp.Or(os.Getenv(variable), name))
	if err != nil {
		return nil, fmt.Errorf("%w; run `make test`, which installs it", err)
	}
	exited := e.process.launch(program, args, func(cmd *exec.Cmd) {
		// A script's interpreter may be installed beside it.
		cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	})
	for {
		if _, err = e.send(ctx, cloud.createBucket()); err == nil {
			return e, nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		e.process.Stop()
		return nil, fmt.Errorf("%s did not start: %w", program, err)
	}
}

func (e *Emulator) send(ctx context.Context, c call) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, "http://"+e.Addr+c.target, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	for name, values := range c.header {
		request.Header[name] = values
	}
	request.Close = true // or the server could close it just as it is used again
	reply, err := (&http.Transport{}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	content, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", c.method, c.target, reply.Status, content)
	}
	return content, err
}

// Prefix returns an address that no other test has used.
func (e *Emulator) Prefix() string {
	return fmt.Sprintf("%s://%s/test %d", e.cloud.scheme(), Bucket, e.prefixes.Add(1))
}

func (e *Emulator) keyOf(address string) string {
	return strings.TrimPrefix(address, e.cloud.scheme()+"://"+Bucket+"/")
}

// Put writes an object.
func (e *Emulator) Put(t testing.TB, address, content string) {
	t.Helper()
	e.PutWith(t, address, content, http.Header{})
}

// PutWith is like Put, with headers such as Content-Encoding.
func (e *Emulator) PutWith(t testing.TB, address, content string, header http.Header) {
	t.Helper()
	_, err := e.send(t.Context(), e.cloud.put(e.keyOf(address), content, header))
	require.NoError(t, err)
}

// Remove deletes an object.
func (e *Emulator) Remove(t testing.TB, address string) {
	t.Helper()
	_, err := e.send(t.Context(), e.cloud.remove(e.keyOf(address)))
	require.NoError(t, err)
}

// Keys lists the objects under a prefix, as far as one page goes.
func (e *Emulator) Keys(t testing.TB, address string) []string {
	t.Helper()
	prefix := e.keyOf(address) + "/"
	listing, err := e.send(t.Context(), e.cloud.list(prefix))
	require.NoError(t, err)
	keys, err := e.cloud.keysIn(listing)
	require.NoError(t, err)
	for i, key := range keys {
		keys[i] = strings.TrimPrefix(key, prefix)
	}
	slices.Sort(keys)
	return keys
}

// Front puts a handler before the emulator for the test, and points the variables at it.
func (e *Emulator) Front(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, store http.Handler)) {
	t.Helper()
	store := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: e.Addr})
	store.Transport = &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	store.ErrorLog = log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, store) }))
	t.Cleanup(front.Close)
	e.pointAt(t, front.Listener.Addr().String())
}

// Proxy is a front that spoils the chosen requests.
func (e *Emulator) Proxy(t *testing.T, choose func(*http.Request) Fault) {
	t.Helper()
	e.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		fault := choose(r)
		// fake-gcs-server appends a chunk of an upload each time that it comes, whatever its range.
		if fault == CutShort && r.Header.Get("Content-Range") != "" {
			fault = http.StatusServiceUnavailable
		}
		fault.apply(w, r, store)
	})
}
