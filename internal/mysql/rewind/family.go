package rewind

import (
	"context"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/cascade"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
	"github.com/rowproof/rowproof/internal/sql/ddl"
)

// This file tells the package cascade what the log has done to the tables' ancestors.

// HasCascades reports whether foreign keys can change the rows of the table that SHOW CREATE TABLE describes.
// information_schema hides them from a user with only SELECT on MariaDB.
func HasCascades(createTable string) bool {
	mayHaveKeys := strings.Contains(strings.ToUpper(createTable), "REFERENCES") // most have none, and parsing thousands takes long
	return mayHaveKeys && slices.ContainsFunc(ddl.Describe(createTable).ForeignKeys, lineage.Cascades)
}

func (r *recorder) watchAncestors(ctx context.Context, s *conn.Session, t *watched) error {
	if t.traced {
		return nil
	}
	t.traced = true
	for _, key := range t.foreignKeys() {
		parent, err := r.watchParent(ctx, s, lineage.ParentOf(key, t.Schema))
		if err != nil {
			return err
		}
		r.graph.Link(cascade.ForeignKey{
			Child: t.family, Columns: t.lineage.First.Origins(key.Columns),
			Parent: parent.family, Referenced: parent.lineage.First.Origins(key.Referenced),
			OnDelete: key.OnDelete, OnUpdate: key.OnUpdate,
		})
		if err := r.watchAncestors(ctx, s, parent); err != nil {
			return err
		}
	}
	return nil
}

// foreignKeys gives those that cascaded at the target, and those that have since been added on the same columns as then.
func (t *watched) foreignKeys() []ddl.ForeignKey {
	first := &t.lineage.First
	keys := slices.Clone(first.ForeignKeys)
	for _, now := range ddl.Describe(t.CreateTable).ForeignKeys {
		isKnown := func(key ddl.ForeignKey) bool {
			return slices.Equal(key.Columns, now.Columns) && key.OnDelete == now.OnDelete && key.OnUpdate == now.OnUpdate
		}
		if !slices.ContainsFunc(first.ForeignKeys, isKnown) && !slices.Contains(first.Origins(now.Columns), lineage.New) {
			keys = append(keys, now)
		}
	}
	return slices.DeleteFunc(keys, func(key ddl.ForeignKey) bool { return !lineage.Cascades(key) })
}

func (r *recorder) watchParent(ctx context.Context, s *conn.Session, name binlog.Name) (*watched, error) {
	if parent := r.byName[r.fold(name)]; parent != nil {
		return parent, nil
	}
	table, denied, err := describeAncestor(ctx, s, name)
	if err != nil {
		return nil, err
	}
	first, recorded := r.define(ctx, table)
	parent := r.add(table, first, recorded, nil)
	if !recorded {
		parent.denied = denied
	}
	return parent, nil
}

// noteCascadingEvent notes an update or a delete whose cascades the log leaves out.
func (t *watched) noteCascadingEvent(rows *binlog.Rows) {
	if rows.Change == binlog.Update {
		t.family.NoteUpdate()
	}
	// A system-versioned table logs a delete as an update.
	if rows.Change == binlog.Delete || t.Versioned {
		t.family.NoteDelete(rows.At)
		t.family.Unread = t.family.Unread || t.Versioned
	}
}

// needsJournal reports whether an event's rows bear on the reach of cascades.
func (r *recorder) needsJournal(t *watched, rows *binlog.Rows) bool {
	if len(t.linked) == 0 || t.family.Unread {
		return false
	}
	if r.opts.Stored == nil { // only tables are traced
		return rows.HidesCascades && rows.Change == binlog.Update
	}
	return rows.HidesCascades || t.family.IsChild() && rows.Change != binlog.Delete
}

// journalRow looks at one row of a table that has children, or is movable. Only a fault of this machine is an error.
func (r *recorder) journalRow(t *watched, rows *binlog.Rows) error {
	event := cascade.Written
	switch {
	case rows.Change == binlog.Delete:
		event = cascade.Deleted
	case rows.Change == binlog.Insert:
	case t.noteLinkedChanges(rows):
		if rows.HidesCascades {
			event = cascade.Rekeyed
		}
	case !t.family.IsMovable():
		return nil
	}
	if r.opts.Stored == nil {
		return nil
	}
	var errBefore, errAfter error
	r.image = r.image[:0]
	if event != cascade.Written {
		r.image, errBefore = appendCells(r.image, before(rows), t.linked)
	}
	if event != cascade.Deleted {
		r.image, errAfter = appendCells(r.image, after(rows), t.linked)
	}
	if errBefore != nil || errAfter != nil {
		t.family.Unread = true
		return nil //nolint:nilerr // its descendants are untied
	}
	return r.graph.Record(t.family, event, r.image)
}

// noteLinkedChanges reports whether an update changed a column of any foreign key.
func (t *watched) noteLinkedChanges(rows *binlog.Rows) (changed bool) {
	for _, c := range t.linked {
		if !rows.Changed(c.index) {
			continue
		}
		changed = true
		if rows.HidesCascades {
			t.family.NoteChange(c.origin, rows.At)
		}
	}
	return changed
}

// traceCascades finds each table that an unlogged cascade may have reached. It may be called again after more of the log.
func (r *recorder) traceCascades() {
	for _, t := range r.byName {
		t.family.Unlogged = r.whyUnlogged(t)
		t.family.Unread = t.family.Unread || t.lineage.Obstacle != nil
		for _, link := range t.lineage.Links[t.lateLinks:] {
			r.graph.LinkLate(cascade.ForeignKey{
				Child: t.family, Columns: link.Columns, Parent: r.familyOf(link), Referenced: link.Referenced,
				OnDelete: link.OnDelete, OnUpdate: link.OnUpdate,
			})
		}
		t.lateLinks = len(t.lineage.Links)
	}
	for name, unwatched := range r.unwatched {
		if r.mayCascade {
			unwatched.Unlogged = history.Blocked(diff.ReasonUnloggedCascade,
				"a new foreign key cascades into the table from %s, and rows were deleted or updated. %s", name, history.NewBaseline)
		}
	}
	r.graph.Trace()
}

// whyUnlogged says why the log may not show every delete and update of an ancestor.
func (r *recorder) whyUnlogged(t *watched) *history.Obstacle {
	if slices.ContainsFunc(t.schemas, r.opts.Filtered) || r.opts.Filtered(t.Schema) {
		return history.Blocked(diff.ReasonBinlogFiltered,
			"foreign keys cascade into the table from %s, which binlog_do_db or binlog_ignore_db keeps out of the binary log. %s", t, RemoveFilter)
	}
	switch obstacle := r.schemaObstacle(t); {
	case obstacle != nil || !r.mayCascade:
		return obstacle
	case t.denied != nil || t.lineage.Obstacle == nil:
		return t.denied
	}
	return t.relinked
}

// familyOf gives the parent of a foreign key that was added in the window. One that was not watched may have had any change.
func (r *recorder) familyOf(link lineage.Link) *cascade.Table {
	if link.Parent != nil {
		return r.byLineage[link.Parent].family
	}
	name := rowproof.TableName(link.ParentName)
	if r.unwatched[name] == nil {
		r.unwatched[name] = r.graph.Add(name, nil)
	}
	return r.unwatched[name]
}
