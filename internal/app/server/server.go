// Package server answers comparisons and claims over HTTP.
//
// The operator decides what can be read, and how hard. A request only chooses
// among the operator's sides, and narrows or loosens what is compared.
package server

import (
	"cmp"
	"context"
	_ "embed" // for the OpenAPI file
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/rowproof/rowproof/internal/app/metrics"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/verify"
)

//go:embed openapi.json
var openAPI []byte

const (
	claimPath  = "/v1/tools/table-reconciliation-check/versions/1.0.0/execute"
	healthPath = "/healthz"
)

// Config is what the operator decides.
type Config struct {
	// Listen is HOST:PORT.
	Listen string
	// Token is what every request must bear. If it is empty, [Server.Run] makes one.
	Token string
	// CertFile and KeyFile, if set, make it HTTPS.
	CertFile, KeyFile string

	// Sides has the address of each name that a request may give.
	Sides map[string]string
	// Source is the side that a snapshot is verified against, if the request names none.
	Source string
	// Options are those of every comparison. Its memory and its rate are for all the jobs together.
	Options verify.Options

	// MaxJobs is how many comparisons may run at once, and how many claims.
	MaxJobs int
	MaxBody int64
	// Timeout bounds a job. Grace is how long the running ones get at shutdown.
	Timeout, Grace time.Duration

	// Hide masks the passwords in a message.
	Hide func(string) string
	// Log takes the audit lines, and whatever else the operator should know.
	Log func(level slog.Level, message string, attrs ...slog.Attr)
}

// Server is a Config that has been checked.
type Server struct {
	Config
	// defaultSource is the address of Source.
	defaultSource string
	routes        map[string]route
	metrics       *metrics.Server
	// Claims have slots of their own, so that they need not wait for hours of scanning.
	comparisons, claims *slots
}

type route struct {
	method string
	// handle returns a refusal, or else writes the response.
	handle func(context.Context, *exchange) error
}

// New checks the configuration, so that a fault in it does not wait for the first request.
func New(c Config) (*Server, error) {
	_, errScope := pattern.Matcher(pattern.Resolve(c.Options.Scope, nil))
	_, errCompare := compare.New(c.Options.Compare)
	switch err := cmp.Or(checkListen(c.Listen), errScope, errCompare); {
	case err != nil:
		return nil, err
	case c.MaxJobs < 1 || c.Timeout <= 0:
		return nil, errors.New("--max-jobs and --timeout must be above 0")
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key need each other")
	}
	c.Options = shareOf(c.Options, c.MaxJobs)
	s := &Server{Config: c, metrics: metrics.NewServer(c.MaxJobs)}
	if c.Source != "" {
		source, err := s.findSide(c.Source)
		if err != nil {
			return nil, fmt.Errorf("--source: %w", err)
		}
		s.defaultSource = source.address
	}
	s.comparisons, s.claims = s.newSlots("comparison", 5*time.Second), s.newSlots("claim", time.Second)
	s.routes = map[string]route{
		"/v1/diff":   {http.MethodPost, s.diff},
		"/v1/verify": {http.MethodPost, s.verify},
		claimPath:    {http.MethodPost, s.claim},
		healthPath: {http.MethodGet, func(_ context.Context, x *exchange) error {
			return x.json(http.StatusOK, map[string]string{"status": "ok"})
		}},
		"/metrics": {http.MethodGet, func(_ context.Context, x *exchange) error {
			return x.stream(http.StatusOK, metrics.MediaType, s.metrics.Write)
		}},
		"/openapi.json": {http.MethodGet, func(_ context.Context, x *exchange) error { return x.bytes(http.StatusOK, openAPI) }},
	}
	return s, nil
}

// shareOf gives one job's part of the budgets, so that more requests cannot take more.
func shareOf(o verify.Options, jobs int) verify.Options {
	o.Compare.Memory = cmp.Or(o.Compare.Memory, spill.DefaultMemory)
	for _, budget := range []*int64{&o.Compare.Memory, &o.Limits.MaxRate} {
		if *budget > 0 {
			*budget = max(*budget/int64(jobs), 1)
		}
	}
	return o
}

// ServeHTTP answers a request, and logs one line for it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{w: w, r: r, began: time.Now()}
	err := work.Guard(func() error { return s.dispatch(r.Context(), x) })
	broken := err != nil && x.status != 0
	if err != nil && !broken {
		x.refuse(err)
	}
	s.audit(x, err)
	if broken { // half a report must not pass for a whole one
		panic(http.ErrAbortHandler)
	}
}

func (s *Server) dispatch(ctx context.Context, x *exchange) error {
	if err := s.admit(x); err != nil {
		return err
	}
	route, found := s.routes[x.r.URL.Path]
	if !found {
		return &refusal{status: http.StatusNotFound, Code: codeNotFound, Message: "there is no such path. See /openapi.json for the list"}
	}
	if x.r.Method != route.method && (x.r.Method != http.MethodHead || route.method != http.MethodGet) {
		x.w.Header().Set("Allow", route.method)
		return &refusal{status: http.StatusMethodNotAllowed, Code: codeWrongMethod, Message: "this path takes " + route.method}
	}
	return route.handle(ctx, x)
}

// audit logs nothing that the client wrote but what is also the operator's or
// ours. A mistyped request could hold a password anywhere, and a filter holds data.
func (s *Server) audit(x *exchange, err error) {
	method, path, took := "other", "other", time.Since(x.began)
	if _, known := s.routes[x.r.URL.Path]; known {
		path = x.r.URL.Path
	}
	switch x.r.Method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		method = x.r.Method
	}
	level := slog.LevelInfo
	if why := refusalOf(err); err != nil && why.Code == codeInternal {
		level = slog.LevelError
		x.note(slog.String("error", err.Error()))
	} else if err != nil {
		x.note(slog.String("refused", string(why.Code)))
	}
	s.metrics.Request(path, x.status, took)
	s.Log(level, "request", append([]slog.Attr{
		slog.String("client", x.r.RemoteAddr), slog.String("method", method), slog.String("path", path), slog.Int("status", x.status),
		slog.Float64("seconds", float64(took.Milliseconds())/1000), slog.Int64("bytes", x.sent),
	}, x.notes...)...)
}
