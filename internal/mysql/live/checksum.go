package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// departedError is for a table that the server may have had at the position.
func departedError(name rowproof.TableName) error {
	flag := shell.Word(pattern.QuoteTable(name))
	return errors.New("cannot rewind it: DDL has dropped or renamed the table since the position. To leave it out: --exclude " + flag)
}

// Checksum fingerprints the tables of a scope, in a view of its own.
func Checksum(ctx context.Context, source string, scope rowproof.Scope, opts Options, progress func(rowproof.Progress)) (rowproof.Checksums, error) {
	var database string
	var present []rowproof.TableName
	opts.Choose = func(named string, tables []rowproof.TableName) ([]rowproof.TableName, error) {
		database, present = named, slices.Clone(tables)
		return pattern.Select(scope, tables)
	}
	opts.Reaches = func(schema string) bool { return pattern.Reaches(scope, schema) }
	opts.ExactFloats = true
	opts.definesLate = true

	var result checksums
	torn, err := ReadWhole(ctx, source, opts, func(ctx context.Context, view *View) (Torn, error) {
		if opts.Rewind == nil {
			return result.read(ctx, view, progress)
		}
		if err := view.checkReached(); err != nil {
			return nil, err
		}
		torn, err := result.read(ctx, view, progress)
		inScope, _ := pattern.Matcher(pattern.Resolve(scope, present)) // Select has read it
		for _, name := range view.departed(database, present) {
			if inScope(name) {
				result.tallies[name] = &tally{err: departedError(name)}
			}
		}
		return torn, err
	})
	if err != nil {
		return rowproof.Checksums{}, err
	}
	return result.conclude(torn)
}

// checksums gathers a run's tables, from one view or from several.
type checksums struct {
	header  Header
	tallies map[rowproof.TableName]*tally
}

// tally gathers the parts of one table.
type tally struct {
	mu      sync.Mutex
	sums    sums
	pending int
	summary rowproof.Summary
	err     error
}

// sums are the digests of some rows.
type sums struct {
	text  rowsum.Sum
	exact rowsum.Exact
}

func (s *sums) add(row rowproof.Row) error {
	s.text.AddRow(row.Text)
	if len(row.Floats) > 0 {
		s.exact.AddRow(row.Text, row.Floats)
	}
	return nil
}

// summarize is [View.Summarize], with the exact digest of a table that has a FLOAT.
func (v *View) summarize(ctx context.Context, name rowproof.TableName, s *sums) (rowproof.Summary, error) {
	summary, err := v.Summarize(ctx, name, &s.text)
	isFloat := func(t mysqltext.Type) bool { return t.Kind == mysqltext.Float }
	if err == nil && v.exactFloats && slices.ContainsFunc(v.tables[name].types, isFloat) {
		summary.ExactDigest = s.exact.Digest()
	}
	return summary, err
}

// read fingerprints the tables of a view.
func (c *checksums) read(ctx context.Context, v *View, progress func(rowproof.Progress)) (Torn, error) {
	if !v.IsSequel() {
		c.header, c.tallies = v.Header(), make(map[rowproof.TableName]*tally)
	}
	var parts []rowproof.Part
	var owners []rowproof.TableName
	for _, name := range v.urgentFirst() {
		_, found, err := v.Read(ctx, name)
		if _, _, obstacle := v.undo(name); obstacle != nil && v.past.asked != nil && err == nil && (v.past.window != nil || v.log.filters(name.Schema)) {
			found, err = nil, errors.New("cannot rewind it: "+obstacle.Detail)
		}
		if err != nil {
			v.Release(name)
		}
		c.tallies[name] = &tally{pending: len(found), err: err}
		for _, part := range found {
			parts, owners = append(parts, part), append(owners, name)
		}
	}
	rows.NewMeter(progress).Add(0).Track(parts)
	err := work.Each(ctx, v.Connections(), len(parts), func(ctx context.Context, i int) error {
		var own sums
		err := parts[i].Scan(ctx, own.add)
		t := c.tallies[owners[i]]
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sums.text.Merge(&own.text)
		t.sums.exact.Merge(&own.exact)
		t.err = cmp.Or(t.err, err)
		if t.pending--; t.pending == 0 && t.err == nil {
			t.summary, t.err = v.summarize(ctx, owners[i], &t.sums)
		}
		if t.pending == 0 {
			v.Release(owners[i])
		}
		if own := t.summary.Position; own != nil && v.past.asked != nil {
			t.err = errors.New("cannot rewind it: " + own.Reason)
		}
		return nil
	})
	torn := make(Torn)
	for _, name := range v.names {
		if err := c.tallies[name].err; IsTorn(err) {
			torn[name] = err
		}
	}
	return torn, err
}

// conclude gives the result, and an error that names each table that failed or stayed torn.
func (c *checksums) conclude(torn Torn) (rowproof.Checksums, error) {
	result := rowproof.Checksums{
		DataTime: c.header.Time.UTC().Truncate(time.Second), Position: c.header.Position, Caveats: c.header.Caveats, Tables: []rowproof.Summary{},
	}
	var failures []error
	for _, name := range slices.SortedFunc(maps.Keys(c.tallies), rowproof.TableName.Compare) {
		if err := cmp.Or(torn[name], c.tallies[name].err); err != nil {
			result.Failed = append(result.Failed, rowproof.Failure{TableName: name, Error: err.Error()})
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			result.Tables = append(result.Tables, c.tallies[name].summary)
		}
	}
	return result, errors.Join(failures...)
}
