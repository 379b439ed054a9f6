package rewind

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
)

// Invariant: a table that DDL has named is rewound only if the definition that
// the log leads to is the one that the server has. That check does not rest on
// the reading of any statement, so it catches a statement that was misread.

// mostNamed bounds the names that are kept of tables out of scope.
const mostNamed = 100_000

// hints are what one reading of the log teaches the next, which is seldom needed.
type hints struct {
	// asListed has the tables whose definition is not the snapshot's, though no DDL named them. The catalog's stands in.
	asListed map[binlog.Name]bool
	// leftOut has the spoiled columns of each table without a key, whose rows are told apart by all the rest.
	leftOut map[binlog.Name][]int
}

// findHints returns nil if a second reading would do no better.
func (r *recorder) findHints() *hints {
	h := &hints{asListed: make(map[binlog.Name]bool), leftOut: make(map[binlog.Name][]int)}
	for _, t := range r.rewound {
		switch {
		case !t.recorded || t.lineage.Obstacle != nil:
		case t.named == nil && t.Columns != nil && !t.isAsListed():
			h.asListed[t.Name] = true
		case t.undo.keyless && len(t.lineage.Spoiled) > 0:
			h.leftOut[t.Name] = slices.Collect(maps.Keys(t.lineage.Spoiled))
		}
	}
	if r.all != nil || len(h.asListed)+len(h.leftOut) == 0 {
		return nil
	}
	return h
}

// isAsListed reports whether the snapshot's definition is in every way the catalog's.
func (t *watched) isAsListed() bool {
	sameColumn := func(stored lineage.Column, listed Column) bool {
		return stored.Name == listed.Name && stored.Generated == listed.Generated
	}
	return t.lineage.Agrees(t.listed()) && slices.EqualFunc(t.lineage.First.Columns, t.Columns, sameColumn) &&
		slices.Equal(t.undo.Key, t.Key) && !t.Versioned
}

func namedBy(s *binlog.Statement) *history.Obstacle {
	return history.Blocked(diff.ReasonSchemaChanged, "the table was named by the %s at %s. %s", s.Verb, s.At, newBaseline)
}

func (r *recorder) noteDDL(s *binlog.Statement) {
	obstacle := namedBy(s)
	r.blockSchemas(s.Schemas, obstacle)
	var names []binlog.Name
	misread := false
	for _, spelled := range s.Tables {
		for i, name := range readings(spelled) {
			name = r.fold(name)
			names = append(names, name)
			misread = misread || i > 0 && name != r.fold(spelled) && r.tables[name] != nil
			r.noteNamed(name, slices.Contains(s.Creates, spelled), obstacle)
			r.noteFirstDDL(name, s)
		}
	}

	affected := r.watchedAs(names)
	// DDL that the target includes is in the snapshot's definitions, and not in the images that were undone before it.
	if r.late || misread {
		blocking := *s
		blocking.Tables = names
		r.follower.Block(&blocking)
	} else {
		r.follower.Apply(s)
	}
	affected = append(affected, r.watchedAs(names)...)
	if s.Effect == binlog.Define {
		r.follow(affected, s, obstacle)
	}
}

// watchedAs gives the tables that have some names at this point of the log.
func (r *recorder) watchedAs(names []binlog.Name) (tables []*watched) {
	for _, name := range names {
		if followed := r.follower.Named(name); followed != nil {
			tables = append(tables, r.byLineage[followed])
		}
	}
	return tables
}

// follow gives the tables that a statement has named their new names and layouts.
func (r *recorder) follow(tables []*watched, s *binlog.Statement, obstacle *history.Obstacle) {
	for _, t := range tables {
		if r.tables[t.loggedAs] == t { // all leave first, since two may swap their names
			delete(r.tables, t.loggedAs)
		}
	}
	for _, t := range tables {
		t.named = cmp.Or(t.named, obstacle)
		t.loggedAs = r.fold(t.lineage.Name)
		if !slices.Contains(t.schemas, t.loggedAs.Schema) {
			t.schemas = append(t.schemas, t.loggedAs.Schema)
		}
		if !t.lineage.Gone {
			r.tables[t.loggedAs] = t
		}
		if t.lineage.Obstacle == nil {
			r.bind(t)
		} else if s.Relinks {
			keep(&t.relinked, diff.ReasonUnloggedCascade,
				"foreign keys cascade into the table from %s, which the %s at %s changed, and rows were deleted or updated. %s", t, s.Verb, s.At, newBaseline)
		}
	}
}

// noteNamed keeps the obstacle of the first DDL that names a table.
func (r *recorder) noteNamed(name binlog.Name, created bool, obstacle *history.Obstacle) {
	if r.named[name] != nil {
		return
	}
	if len(r.named) >= mostNamed {
		keep(&r.unnamed, diff.ReasonSchemaChanged, "DDL named too many tables to rule this one out. %s", newBaseline)
		return
	}
	r.named[name] = obstacle
	if !created {
		r.preexisting = append(r.preexisting, name)
	}
}

// noteFirstDDL follows noteNamed, which bounds the names.
func (r *recorder) noteFirstDDL(name binlog.Name, s *binlog.Statement) {
	_, isKnown := r.firstDDL[name]
	doesNothing := s.Effect == binlog.Ensure && r.tables[name] != nil
	if !isKnown && !doesNothing && !r.late && r.named[name] != nil {
		r.firstDDL[name] = transactionAt(&r.begins)
	}
}

// FirstDDL gives the oldest transaction in the window that made or changed a table, or else the zero value.
func (w *Window) FirstDDL(name binlog.Name) diff.Transaction { return w.firstDDL[w.fold(name)] }

func (r *recorder) schemaObstacle(t *watched) (obstacle *history.Obstacle) {
	for _, schema := range t.schemas {
		obstacle = cmp.Or(obstacle, r.schemas[schema])
	}
	return obstacle
}

// NameNow gives the name that a table of the target has at the end of what has been read. It is not ok if none is known.
func (w *Window) NameNow(name binlog.Name) (_ binlog.Name, ok bool) {
	t := w.byName[w.fold(name)]
	if t == nil || t.undo == nil || t.lineage.Gone || w.all != nil {
		return name, false
	}
	if w.fold(t.lineage.Name) == w.fold(name) { // a statement may spell it in another case
		return name, true
	}
	return w.fold(t.lineage.Name), true
}

// SawDDL reports whether any DDL in the window named a table.
func (w *Window) SawDDL(name binlog.Name) bool {
	return w.named[w.fold(name)] != nil || w.unnamed != nil
}

// Made lists the tables that the window shows to be newer than the target.
func (w *Window) Made() []lineage.Made { return w.follower.Made() }

// Keyless gives the latest names of the tables that had no key at the target.
func (w *Window) Keyless() (names []binlog.Name) {
	for _, t := range w.rewound {
		if t.undo.keyless {
			now, _ := w.NameNow(t.Name)
			names = append(names, now)
		}
	}
	return names
}

// Check blocks a table unless the log leads to what the server has, and else completes its
// [Undo]. Call it after Finish. now is nil if no table is there, and has the present name.
func (w *Window) Check(name binlog.Name, now *Table) {
	t := w.byName[w.fold(name)]
	switch {
	case t == nil || t.undo == nil || t.obstacle != nil:
	case now == nil, t.named != nil && w.fold(now.Name) != t.loggedAs:
		t.obstacle = t.named
	case !t.recorded && !slices.Equal(t.Columns, now.Columns):
		keep(&t.obstacle, diff.ReasonSchemaChanged, "DDL changed the table while the binary log was read. Run again")
	case !t.recorded:
	case !t.lineage.Agrees(now.listed()) || !t.keepsIdentity(now):
		keep(&t.obstacle, diff.ReasonSchemaChanged,
			"the DDL in the binary log does not lead to the columns and the key that the table has. %s", newBaseline)
	default:
		t.undo.describe(t.lineage, now)
	}
}

// keepsIdentity reports whether the server has a key among the columns that tell the rows apart.
func (t *watched) keepsIdentity(now *Table) bool {
	var indexes []int
	for _, c := range t.identity.all {
		indexes = append(indexes, c.index)
	}
	present := lineage.Define(now.CreateTable)
	return t.undo.keyless || t.named == nil && slices.Equal(now.Key, t.Key) || present.IsUnique(indexes)
}
