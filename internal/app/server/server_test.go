package server

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/compare"
	"github.com/rowproof/rowproof/internal/dev/fixture"
)

// The tests in cmd/rowproof run the server against real databases.

const token = "correct-horse-battery"

func newServer(t testing.TB) (s *Server, log *strings.Builder) {
	t.Helper()
	log = new(strings.Builder)
	c := Config{
		Listen: "127.0.0.1:0", Token: token, Sides: map[string]string{"dump": fixture.Path("examples/shop-dump")}, MaxJobs: 1, MaxBody: 1 << 20, Timeout: time.Minute,
		Hide: func(text string) string { return text },
		Log:  func(level slog.Level, message string, attrs ...slog.Attr) { fmt.Fprintln(log, level, message, attrs) },
	}
	c.Options.Compare.MaxDifferences = 100
	s, err := New(c)
	require.NoError(t, err)
	return s, log
}

func post(t *testing.T, s *Server, w http.ResponseWriter, path, body string) {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", jsonType)
	r.Header.Set("Authorization", "Bearer "+token)
	s.ServeHTTP(w, r)
}

const bothDumps = `{"source": "dump", "target": "dump"}`

func TestAPanicReachesOnlyTheLogAndFreesItsSlot(t *testing.T) {
	s, log := newServer(t)
	s.Hide = func(string) string { panic("the cause") }
	for range 2 {
		w := httptest.NewRecorder()
		post(t, s, w, "/v1/diff", bothDumps)
		assert.Equal(t, http.StatusInternalServerError, w.Code)
		assert.NoError(t, fixture.Schema(t, "internal/app/server/openapi.json#/components/schemas/Refusal")(w.Body.Bytes()))
		assert.NotContains(t, w.Body.String(), "the cause")
	}
	assert.Regexp(t, "^(ERROR request .*the cause.*\n){2}$", log.String())
}

type failingWriter struct{ http.ResponseWriter }

func (failingWriter) Write([]byte) (int, error) { return 0, http.ErrHandlerTimeout }

func TestAReportThatIsCutShortBreaksTheConnection(t *testing.T) {
	s, log := newServer(t)
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() { post(t, s, failingWriter{httptest.NewRecorder()}, "/v1/diff", bothDumps) })
	assert.Contains(t, log.String(), "client_left")
}

func TestTheOpenAPIFileHasEveryPathAndField(t *testing.T) {
	var api struct {
		Paths      map[string]map[string]any
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	require.NoError(t, json.Unmarshal(openAPI, &api))
	s, _ := newServer(t)
	assert.Len(t, api.Paths, len(s.routes))
	for path, r := range s.routes {
		assert.Contains(t, api.Paths[path], strings.ToLower(r.method))
	}
	for schema, read := range map[string]func(string) (*request, error){"DiffRequest": s.readDiff, "VerifyRequest": s.readVerify} {
		_, err := read(`{"unknown": 1}`)
		_, known, _ := strings.Cut(err.Error(), "The fields here are ")
		listed := slices.AppendSeq(slices.Collect(maps.Keys(api.Components.Schemas[schema].Properties)), maps.Keys(api.Components.Schemas["Options"].Properties))
		assert.ElementsMatch(t, listed, strings.Split(known, ", "))
	}
}

func TestARequestCanOnlyRaiseTheShareToProve(t *testing.T) {
	s, _ := newServer(t)
	read := func(fields string) (*request, error) { return s.readVerify(`{"snapshot": "dump", ` + fields + `}`) }
	q, err := read(`"source": "dump", "min_proved": 0`)
	require.NoError(t, err)
	assert.Equal(t, new(0.0), q.Compare.MinProved)

	s.Options.Compare.MinProved = new(0.8)
	q, err = read(`"source": "dump", "min_proved": 0.9`)
	require.NoError(t, err)
	assert.Equal(t, new(0.9), q.Compare.MinProved)
	assert.Equal(t, new(0.8), s.Options.Compare.MinProved, "the next request starts from the operator's")

	for fields, want := range map[string]string{
		`"source": "dump", "min_proved": 0.7`:                 "at least 0.8",
		`"source": "dump", "min_proved": 90`:                  "from 0 to 1",
		`"source": "dump", "min_proved": 0.9, "strict": true`: "requires every row",
		`"min_proved": 0.9`:                                   "needs a source",
	} {
		_, err := read(fields)
		assert.ErrorContains(t, err, want, fields)
	}
}

// FuzzRequest requires that whatever is accepted is in the OpenAPI file, and leaves the operator's options in force.
func FuzzRequest(f *testing.F) {
	f.Add(`{"snapshot": "dump", "source": "dump", "tables": ["a"], "exclude": ["b"], "ignore_columns": ["c"], "rules": ["round=2:d"], "max_differences": 5, "redact": true}`)
	f.Add(`{"snapshot": "dump", "source": "dump", "sample": 0.5, "seed": 1, "at": "binlog.000001:4", "timeout_seconds": 1, "as": ["a=days"]}`)
	s, _ := newServer(f)
	s.Options.Compare.Redact, s.Options.Scope.Exclude = true, []string{"secrets"}
	allowed := fixture.Schema(f, "internal/app/server/openapi.json#/components/schemas/VerifyRequest")
	f.Fuzz(func(t *testing.T, body string) {
		q, err := s.readVerify(body)
		if err != nil {
			require.NotEqual(t, codeInternal, refusalOf(err).Code, err)
			return
		}
		require.NoError(t, allowed([]byte(body)))
		_, err = compare.New(q.Compare)
		require.NoError(t, err)
		c := q.Compare
		require.True(t, c.Redact && c.Where == "" && q.Scope.Exclude[0] == "secrets" && c.MaxDifferences > 0 && c.MaxDifferences <= 100 && q.timeout <= s.Timeout && strings.HasPrefix(q.target, s.Sides["dump"]))
	})
}
