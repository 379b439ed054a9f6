package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Invariant: no table is summarized, or followed through the log, without its definition.
//
// SHOW CREATE TABLE also proves that no column is hidden: information_schema lists
// only the columns that a user may touch, and this needs a grant on the table.

// definition is the server's answer to SHOW CREATE TABLE.
type definition struct {
	text string
	err  error
}

func (t *liveTable) showCreate() string { return "SHOW CREATE TABLE " + t.sql() }

func (t *liveTable) isDefined() bool { return t.definition.Load() != nil }

// createTable is empty until the table is defined.
func (t *liveTable) createTable() string {
	return cmp.Or(t.definition.Load(), new(definition)).text
}

// setDefinition keeps the first answer. user is needed only if that is a refusal.
func (t *liveTable) setDefinition(answer conn.Answer, user conn.Grantee) {
	d := &definition{err: answer.Err}
	switch {
	case conn.Denied(d.err):
		d.err = fmt.Errorf("the user lacks SELECT on the whole table, so some columns may be hidden: %w. %s", d.err, user.Needs("SELECT ON "+t.sql()))
	case d.err != nil:
	case len(answer.Rows) != 1 || len(answer.Rows[0]) < 2:
		d.err = errors.New("SHOW CREATE TABLE returned no definition")
	default:
		d.text = answer.Rows[0][1]
	}
	t.definition.CompareAndSwap(nil, d)
}

// define asks for the definitions that the tables lack, on all the sessions.
func define(ctx context.Context, sessions []*conn.Session, tables []*liveTable) error {
	lacking := slices.DeleteFunc(slices.Clone(tables), (*liveTable).isDefined)
	return work.Each(ctx, len(sessions), len(sessions), func(ctx context.Context, i int) error {
		share := lacking[len(lacking)*i/len(sessions) : len(lacking)*(i+1)/len(sessions)]
		var queries []string
		for _, t := range share {
			queries = append(queries, t.showCreate())
		}
		answers, err := sessions[i].Queries(ctx, queries...)
		for j, answer := range answers {
			var user conn.Grantee
			if conn.Denied(answer.Err) {
				user = sessions[i].Grantee(ctx)
			}
			share[j].setDefinition(answer, user)
		}
		return err
	})
}

// defineBeforeScans is [define] for a view that is still opening. A table that gets no definition cannot be read.
func (v *View) defineBeforeScans(ctx context.Context, tables []*liveTable) error {
	if err := define(ctx, v.sessions, tables); err != nil {
		return err
	}
	for _, t := range tables {
		t.err = cmp.Or(t.definition.Load().err, t.err)
	}
	return nil
}

// checkDefined follows a table's scan, and fails if it has no definition.
func (v *View) checkDefined(ctx context.Context, t *liveTable) error {
	if !t.isDefined() {
		err := v.pool.with(ctx, func(ctx context.Context, s *conn.Session) error {
			return define(ctx, []*conn.Session{s}, []*liveTable{t})
		})
		if err != nil {
			return err
		}
	}
	err := t.definition.Load().err
	if conn.Missing(err) {
		return t.explain(err)
	}
	return err
}
