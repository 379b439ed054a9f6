package lineage

import (
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/sql/ddl"
)

// Table is one that was there at the position, as far as the log has been read.
type Table struct {
	// First is its definition at the position, and Now the latest.
	First, Now Definition
	// Name is the latest. Gone is set once no table is known to be this one.
	Name binlog.Name
	Gone bool
	// Changed is set once DDL has changed its name or a column.
	Changed bool

	// Obstacle is set by DDL that spoils all of it. The rest is then no longer kept up.
	Obstacle *history.Obstacle
	// Spoiled has, by origin, each stored column that was dropped or whose values may have changed.
	Spoiled map[int]history.Spoiler
	// Gaps are the rows that went with partitions.
	Gaps []Gap
	// Links are the cascading foreign keys that it has gained.
	Links []Link

	// identity is the origins that must stay unique. It is empty for a table without a key.
	identity []int
	// assumed is set if Now was read after the log's end, so that any DDL on a column or a key is already in it.
	assumed bool
}

// Gap is some rows that a statement removed, or with Replaced also put others in the place of.
type Gap struct {
	history.Spoiler
	Replaced bool
	// Holds tests a row's value of the column Origin.
	Origin int
	Holds  func(cell []byte) bool
}

// Link is a foreign key. Columns and Referenced are origins, and may be New.
type Link struct {
	// Parent is nil for a table that is not followed.
	Parent              *Table
	ParentName          binlog.Name
	Columns, Referenced []int
	OnDelete, OnUpdate  ddl.Action
}

func (t *Table) block(s *statement, why string) {
	if t.Obstacle == nil {
		t.Obstacle = history.Blocked(diff.ReasonSchemaChanged, "the table was named by the %s at %s%s. %s", s.Verb, s.At, why, history.NewBaseline)
	}
}

// redefine moves the table to its next definition, and notes the columns that did not keep their values.
func (t *Table) redefine(next Definition, s *statement, strict bool) {
	for _, was := range t.Now.Columns {
		if was.Origin == New || t.First.Columns[was.Origin].Generated {
			continue
		}
		switch at := next.IndexOfOrigin(was.Origin); {
		case at < 0:
			t.spoil(was.Origin, s, "dropped")
		case !keepsValues(was, next.Columns[at], strict), s.PadsChar && isPadded(was, next.Columns[at]):
			t.spoil(was.Origin, s, "converted")
		}
	}
	t.Changed = t.Changed || !slices.Equal(t.Now.Columns, next.Columns)
	t.Now = next

	isSpoiled := func(origin int) bool { _, spoiled := t.Spoiled[origin]; return spoiled }
	isIntact := func(c Column) bool { return !c.Generated && !isSpoiled(c.Origin) }
	switch {
	case len(t.Spoiled) > 0 && !slices.ContainsFunc(t.First.Columns, isIntact):
		t.block(s, ", which dropped or converted the last of its columns")
	case slices.ContainsFunc(t.identity, isSpoiled):
		t.block(s, ", which dropped or converted a column of its key")
	case len(t.identity) > 0 && !next.IsUnique(t.identity):
		t.block(s, ", which left it without its key")
	}
}

func (t *Table) spoil(origin int, s *statement, how string) {
	if _, spoiled := t.Spoiled[origin]; spoiled {
		return
	}
	if t.Spoiled == nil {
		t.Spoiled = make(map[int]history.Spoiler)
	}
	t.Changed = true
	obstacle := history.Blocked(diff.ReasonSchemaChanged, "column %s was %s by the %s at %s. %s", t.First.Columns[origin].Name, how, s.Verb, s.At, history.NewBaseline)
	t.Spoiled[origin] = history.Spoiler{Obstacle: *obstacle, Brief: "it was " + how}
}

// changePartitions notes the rows that a change loses, and moves on to the next scheme.
func (t *Table) changePartitions(change ddl.PartitionChange, s *statement) {
	scheme := t.Now.partitions
	lost, err := scheme.lostRows(change)
	if err != nil {
		t.block(s, ", and "+err.Error())
		return
	}
	if lost != nil {
		how := pastTense(change.Action)
		obstacle := history.Blocked(diff.ReasonSchemaChanged, "a partition was %s at %s. %s", how, s.At, history.NewBaseline)
		t.Gaps = append(t.Gaps, Gap{
			Spoiler:  history.Spoiler{Obstacle: *obstacle, Brief: "their partition was " + how},
			Replaced: change.Action == ddl.ExchangePartition,
			Origin:   scheme.origin, Holds: lost,
		})
	}
	t.Now.repartition(change)
}

func (d *Definition) repartition(change ddl.PartitionChange) {
	if change.Repartitioned {
		d.partitions = d.newPartitions(change.Scheme)
	} else {
		d.partitions = d.partitions.after(change)
	}
}

func pastTense(action ddl.PartitionAction) string {
	switch action {
	case ddl.DropPartition:
		return "dropped"
	case ddl.TruncatePartition:
		return "truncated"
	case ddl.ExchangePartition:
		return "exchanged"
	}
	return "reorganized"
}

// changesNothingAssumed reports whether an ALTER leaves alone all that an assumed definition is trusted for.
func changesNothingAssumed(a ddl.Alteration, d *Definition) bool {
	addsUnique := slices.ContainsFunc(a.Added.Keys, func(key ddl.Key) bool { return key.Unique })
	changesEngine := a.Engine != "" && (d.Engine != "InnoDB" || !strings.EqualFold(a.Engine, d.Engine))
	return a.Columns == nil && !a.Converts && !addsUnique && !a.DropsForeignKey && a.NewPath == nil && !changesEngine
}
