package testserver

import (
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Relay stands between a test and its server, and can fail as a network does.
type Relay struct {
	Addr string
	// Received is how many bytes have come from the server, and Sent how many went to it.
	Received, Sent atomic.Int64
	// Silent makes it hold back all that the server sends.
	Silent atomic.Bool
	// Delay, in nanoseconds, comes before each request is passed on.
	Delay atomic.Int64
	// Rewrite, if set, may change each request on its way.
	Rewrite atomic.Pointer[func(request []byte)]
}

// Relay listens on a loopback address, such as [::1]:0, until the test ends.
func (s *Server) Relay(t testing.TB, listen string) *Relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", listen)
	if err != nil {
		t.Skipf("this machine has no %s: %v", listen, err)
	}
	r := &Relay{Addr: listener.Addr().String()}
	var running sync.WaitGroup
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Addr)
			if err != nil {
				_ = client.Close()
				continue
			}
			hangUp := func() { _, _ = client.Close(), server.Close() }
			running.Go(func() { _, _ = io.Copy(delayed{r, server}, client); hangUp() })
			running.Go(func() { _, _ = io.Copy(counted{r, client}, server); hangUp() })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	return r
}

type delayed struct {
	*Relay
	out io.Writer
}

func (d delayed) Write(p []byte) (int, error) {
	time.Sleep(time.Duration(d.Delay.Load()))
	if rewrite := d.Rewrite.Load(); rewrite != nil {
		(*rewrite)(p)
	}
	d.Sent.Add(int64(len(p)))
	return d.out.Write(p)
}

type counted struct {
	*Relay
	out io.Writer
}

func (c counted) Write(p []byte) (int, error) {
	if c.Received.Add(int64(len(p))); c.Silent.Load() {
		return len(p), nil
	}
	return c.out.Write(p)
}

// Fault is what a proxy does to one request.
type Fault int

// The faults. A status code is one too: the request is refused with it.
const (
	Pass Fault = iota
	// CutShort passes the request on, and breaks off in the middle of the answer.
	CutShort
	// Belated refuses it as S3 does when the status line has gone out, or the request came too slowly.
	Belated
)

// Proxy puts a proxy before the server for the test, and points AWS_ENDPOINT_URL at it.
func (s *S3) Proxy(t *testing.T, choose func(*http.Request) Fault) {
	t.Helper()
	target, err := url.Parse("http://" + s.Addr)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.ErrorLog = &http.Transport{}, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		choose(request).apply(w, request, forward)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
}

// apply answers a request with the fault. forward is the server.
func (fault Fault) apply(w http.ResponseWriter, request *http.Request, forward http.Handler) {
	switch fault {
	case Pass:
		forward.ServeHTTP(w, request)
	case CutShort:
		whole := httptest.NewRecorder()
		forward.ServeHTTP(whole, request)
		var wire bytes.Buffer
		reply := whole.Result()
		if reply.ContentLength < 0 { // or the end of the connection would be the end of the answer
			reply.ContentLength = int64(whole.Body.Len())
		}
		_, _ = reply.Write(&wire), reply.Body.Close()
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Write(wire.Bytes()[:wire.Len()-whole.Body.Len()/2-3])
			_ = conn.Close()
		}
	case Belated:
		code := "InternalError"
		if request.Method != http.MethodPost {
			code = "RequestTimeout"
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code></Error>")
	default:
		w.WriteHeader(int(fault))
	}
}

// EveryOtherTime spoils most requests, each in several ways, and lets each through in the end.
func EveryOtherTime() func(*http.Request) Fault {
	faults := []Fault{http.StatusInternalServerError, Pass, CutShort, Pass, http.StatusServiceUnavailable, CutShort, Pass}
	// Each address has its own place in the cycle. With one for all, requests side by side could leave one only faults.
	var mu sync.Mutex
	next := make(map[string]int)
	return func(r *http.Request) Fault {
		mu.Lock()
		defer mu.Unlock()
		address := r.Method + r.URL.String()
		if _, seen := next[address]; !seen {
			next[address] = len(next)
		}
		next[address]++
		return faults[next[address]%len(faults)]
	}
}

// FirstTime spoils the first request to each address, of those with the given methods.
func FirstTime(fault Fault, methods ...string) func(*http.Request) Fault {
	var spoiled sync.Map
	return func(r *http.Request) Fault {
		if _, again := spoiled.LoadOrStore(r.Method+r.URL.String(), true); !again && slices.Contains(methods, r.Method) {
			return fault
		}
		return Pass
	}
}
