package server

import (
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/strictjson"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/verify"
)

// request is a comparison that the operator allows.
type request struct {
	verify.Options
	check diff.Check
	// source and target are addresses, and named has their names, for the log. A snapshot is the target.
	source, target string
	named          []slog.Attr
	// subPaths are the fields that name a path below a side.
	subPaths []subPath
	timeout  time.Duration
	given    map[string]strictjson.Value
}

func (s *Server) newRequest(check diff.Check) *request {
	q := &request{Options: s.Options, check: check, timeout: s.Timeout}
	q.Compare.Seed = uint64(rand.Uint32()) // so that each sample covers other rows
	return q
}

func (s *Server) readDiff(body string) (*request, error) {
	q := s.newRequest(diff.CheckDiff)
	q.Latest, q.MaxAge, q.Wait, q.MaxDelay = false, 0, 0, 0 // the operator's, for verify
	all := slices.Concat([]field{{"source", s.side(q, "source", &q.source)}, {"target", s.side(q, "target", &q.target)}}, q.commonFields(), q.comparingFields())
	if err := q.read(body, all, 2); err != nil {
		return nil, err
	}
	return q, q.checkTogether()
}

func (s *Server) readVerify(body string) (*request, error) {
	q := s.newRequest(diff.CheckSource)
	comparing := slices.Concat(q.comparingFields(), q.rewindFields())
	all := slices.Concat([]field{{"snapshot", s.side(q, "snapshot", &q.target)}, {"source", s.side(q, "source", &q.source)}}, q.snapshotFields(), q.commonFields(), comparing)
	if err := q.read(body, all, 1); err != nil {
		return nil, err
	}
	if q.source == "" && s.Source != "" {
		q.source, q.named = s.defaultSource, append(q.named, slog.String("source", s.Source))
	}
	if q.source != "" {
		return q, q.checkTogether()
	}
	for _, f := range comparing { // or the client would think that more was checked
		if v, found := q.given[f.name]; found {
			return nil, v.Invalid("this field needs a source")
		}
	}
	// The operator's are for comparisons, and a snapshot is checked whole.
	q.check, q.Compare.IgnoreColumns = diff.CheckIntact, q.Compare.IgnoreColumns[len(s.Options.Compare.IgnoreColumns):]
	return q, nil
}

// read takes an object, of which so many of the first fields are required.
func (q *request) read(body string, all []field, required int) error {
	root, err := strictjson.Parse(body)
	if err != nil {
		return err
	}
	var names []string
	for _, f := range all {
		names = append(names, f.name)
	}
	q.given, err = root.Fields(names[:required], names[required:]...)
	for _, f := range all {
		if v, found := q.given[f.name]; found && err == nil {
			err = f.read(v)
		}
	}
	return err
}

// checkTogether finds the fields that are each sound, and do not go together.
func (q *request) checkTogether() error {
	if seed, found := q.given["seed"]; found && q.Compare.Sample == 0 {
		return seed.Invalid("this field needs a sample")
	}
	if since, found := q.given["since"]; found && q.MaxDelay > 0 {
		return since.Invalid("max_delay_seconds, of the request or of the server, already says how far the copy may lag")
	}
	if c := q.Compare; c.CountOnly && (c.Sample > 0 || len(c.Key)+len(c.Rules) > 0) {
		return q.given["count_only"].Invalid("count_only compares no value, so it goes with no sample, key or rules, of the request or of the server")
	}
	return nil
}

// noteOverruled tells the client where the operator's settings for a table took the place of its own.
func (q *request) noteOverruled(t *diff.TableReport) {
	i := slices.IndexFunc(q.PerTable, func(o diff.TableOptions) bool {
		matches, err := pattern.Matcher(rowproof.Scope{Tables: []string{o.Name}})
		return err == nil && matches(t.TableName)
	})
	if i < 0 || q.check == diff.CheckIntact {
		return
	}
	o := q.PerTable[i]
	set := map[string]bool{
		"key": o.Key != nil, "columns": o.Columns != nil, "ignore_columns": o.IgnoreColumns != nil, "rules": o.Rules != nil,
		"where": o.Where != "", "min_proved": o.MinProved != nil, "latest_by": o.LatestBy != nil, "deleted_when": o.DeletedWhen != "",
	}
	for _, name := range slices.Sorted(maps.Keys(q.given)) {
		if set[name] {
			t.Notes = append(t.Notes, "the server's settings for this table replace the request's "+name)
		}
	}
}
