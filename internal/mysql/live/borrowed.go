package live

import (
	"context"
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// ChecksumOne fingerprints a table on a session of the caller's. normalize may be nil.
func ChecksumOne(ctx context.Context, s *conn.Session, name rowproof.TableName, normalize func([]byte, string) []byte) (rowproof.Summary, rowproof.Position, error) {
	found, err := findTables(ctx, s, "TABLE_SCHEMA = "+sqltext.String(name.Schema)+" AND TABLE_NAME = "+sqltext.String(name.Table))
	switch {
	case err != nil:
		return rowproof.Summary{}, rowproof.Position{}, err
	case len(found) == 0:
		return rowproof.Summary{}, rowproof.Position{}, errors.New("there is no such base table, or the user may not read it. Check the name and the user's grants")
	case !slices.Contains(found, name):
		name = found[0] // the server ignores case in names
	}
	for reading := 1; ; reading++ {
		summary, position, err := checksumOnce(ctx, s, name, normalize)
		if !IsTorn(err) || reading == mostReadings {
			return summary, position, err
		}
		if err := s.Rollback(ctx); err != nil {
			return rowproof.Summary{}, rowproof.Position{}, err
		}
	}
}

func checksumOnce(ctx context.Context, s *conn.Session, name rowproof.TableName, normalize func([]byte, string) []byte) (rowproof.Summary, rowproof.Position, error) {
	v := &View{sessions: []*conn.Session{s}, borrowed: true, exactFloats: normalize == nil}
	// The one scan is over by then, so its own session can leave the snapshot.
	v.watcher.connect = func(ctx context.Context) (*conn.Session, error) { return s, s.Rollback(ctx) }
	choose := func() ([]rowproof.TableName, error) { return []rowproof.TableName{name}, nil }
	if err := v.open(ctx, choose, func(a aligner) (alignment, error) { return a.quiet(ctx, quietWait) }); err != nil {
		return rowproof.Summary{}, rowproof.Position{}, err
	}
	t, err := v.table(name)
	if err != nil {
		return rowproof.Summary{}, rowproof.Position{}, err
	}
	t.unsplit = true
	var total sums
	add := total.add
	hooked := newBacklog(normalizing(&total.text, t.types, normalize), s.Patience())
	defer hooked.close()
	if normalize != nil {
		add = hooked.add
	}
	if err := v.pool.with(ctx, func(ctx context.Context, s *conn.Session) error {
		return v.newFetcher(ctx, s, t, "")(t.fields(t.allColumns()), v.exactFloats, add)
	}); err != nil {
		return rowproof.Summary{}, rowproof.Position{}, err
	}
	if err := hooked.finish(ctx); err != nil {
		return rowproof.Summary{}, rowproof.Position{}, err
	}
	summary, err := v.summarize(ctx, name, &total)
	if summary.Position != nil {
		return summary, *summary.Position, err
	}
	return summary, v.position, err
}

func normalizing(sum *rowsum.Sum, types []mysqltext.Type, normalize func([]byte, string) []byte) func(rowproof.Row) error {
	values := make([][]byte, len(types))
	var text []byte
	return func(row rowproof.Row) error {
		if err := mysqltext.SplitRow(values, row.Text); err != nil {
			return err
		}
		text = text[:0]
		for i, value := range values {
			if value != nil {
				value = normalize(value, types[i].Name)
			}
			// Copied at once: the hook may reuse one buffer for its results.
			text = mysqltext.AppendCell(text, value)
		}
		sum.AddRow(text)
		return nil
	}
}
