package cascade

import (
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
)

// NoteDelete notes a delete whose cascades the log leaves out.
func (t *Table) NoteDelete(at gtid.Coordinate) {
	t.deleted = true
	t.suspect(at, "had rows deleted")
}

// NoteUpdate notes such an update, of any column.
func (t *Table) NoteUpdate() { t.updated = true }

// NoteWrite notes an insert or an update of any kind.
func (t *Table) NoteWrite() { t.written = true }

// NoteChange notes that such an update changed one of the Linked columns.
func (t *Table) NoteChange(column int, at gtid.Coordinate) {
	isFollowed := func(l *link) bool { return l.follows() && slices.Contains(l.Referenced, column) }
	if !t.rekeyed[column] && slices.ContainsFunc(t.children, isFollowed) {
		t.rekeyed[column] = true
		t.suspect(at, "had a referenced key updated")
	}
}

func (t *Table) suspect(at gtid.Coordinate, what string) {
	if t.origin == nil {
		t.origin = history.Blocked(diff.ReasonUnloggedCascade,
			"%s %s at %s, and only MySQL 9.6 and later log what foreign keys then do. %s", t.name, what, at, history.NewBaseline)
	}
}

// Trace finds the tables that a cascade can have reached. Call it after the log has been read, and again if more is.
func (g *Graph) Trace() {
	for _, t := range g.tables {
		if t.Unlogged != nil {
			t.deleted, t.everyKey, t.origin = true, true, t.Unlogged
		}
		t.everyKey = t.everyKey || t.Unread && t.updated
	}
	for news := true; news; {
		news = false
		for _, child := range g.tables {
			for _, l := range child.parents {
				news = l.activate() || news
			}
		}
	}
	g.spreadUntied()
}

// activate passes on to the child what may have happened to the parent, and reports whether that is news.
func (l *link) activate() (news bool) {
	parent, child := l.Parent, l.Child
	rekeyed := parent.everyKey || l.opaque && parent.updated || slices.ContainsFunc(l.Referenced, func(column int) bool { return parent.rekeyed[column] })
	deleting := parent.deleted && (l.deletes() || l.clears())
	moving := rekeyed && l.follows()
	if deleting == l.deleting && moving == l.moving {
		return false
	}
	l.deleting, l.moving = deleting, moving

	if parent.origin == nil {
		parent.origin = history.Blocked(diff.ReasonUnloggedCascade,
			"%s was altered and updated, and the server does not log what its foreign keys then do. %s", parent.name, history.NewBaseline)
	}
	if child.obstacle == nil {
		child.obstacle = parent.origin
	}
	if child.origin == nil {
		child.origin = parent.origin
	}
	child.deleted = child.deleted || l.removes()
	for _, column := range l.Columns {
		child.rekeyed[column] = child.rekeyed[column] || l.alters()
	}
	return true
}

// spreadUntied marks each table whose reached rows depend on values that are not known.
func (g *Graph) spreadUntied() {
	for news := true; news; {
		news = false
		for _, t := range g.tables {
			hides := func(l *link) bool {
				return l.isActive() && (l.opaque || l.incomparable || l.Parent.Unlogged != nil || l.Parent.Unread || l.Parent.untied)
			}
			if !t.untied && slices.ContainsFunc(t.parents, hides) {
				t.untied, news = true, true
			}
		}
	}
}
