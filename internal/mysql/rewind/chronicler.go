package rewind

import (
	"math"
	"slices"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/lineage"
	"github.com/rowproof/rowproof/internal/rows"
)

// Invariant: between a chapter's From and To, a witness gets every logged change
// to its table, when that takes effect, and with the columns that the table has now.
//
// A rewind is spoiled by its first obstacle. A chronicle is spoiled only up to
// its last one, since the versions after that still lead to the present rows.
// So the reading goes on, and each obstacle moves the chapter's start.

// chronicler takes the log's events. Its recorder keeps no rows: it gives the layouts, and traces the cascades.
type chronicler struct {
	*recorder
	reading   Reading
	witnessed map[binlog.Name]*witnessed
	list      []*witnessed
	tape      *tape
	// count is how many transactions have an index.
	count int64
	// err is a fault of this machine, from a call that cannot return one.
	err error

	// begun is set from the first transaction that the target lacks. start is where that begins.
	begun      bool
	start      gtid.Coordinate
	timeBefore time.Time
	// stopsAtStart ends the reading there.
	stopsAtStart bool

	current binlog.Boundary
	// index is the current transaction's, or unindexed.
	index      int64
	later, due bool
	held       heldChanges
	// journaled is a copy of the event that is being read, for the recorder to go through.
	journaled binlog.Rows
}

const unindexed = -1

// witnessed is a table that has a witness.
type witnessed struct {
	rows.Witness
	// watched is nil if the server has no such table.
	*watched
	name binlog.Name
	id   uint32
	// shown has the places of the witness's Columns, and needed those of its Needed.
	shown, needed places
	chapter       rows.Chapter
	// passedEarly is set if it has had changes of a transaction that has yet to commit.
	passedEarly bool
}

func (t *witnessed) hasEnded() bool { return t.chapter.To != math.MaxInt64 }

func newChronicler(r *recorder, reading Reading) *chronicler {
	c := &chronicler{recorder: r, reading: reading, witnessed: make(map[binlog.Name]*witnessed), index: unindexed}
	for name, witness := range reading.Witnesses {
		t := &witnessed{Witness: witness, name: name, id: uint32(len(c.list)), chapter: rows.Chapter{To: math.MaxInt64}}
		c.witnessed[r.fold(name)] = t
		c.list = append(c.list, t)
	}
	return c
}

// attach takes the recorder that has described the tables.
func (c *chronicler) attach(r *recorder, earlier string) {
	c.recorder = r
	c.tape = newTape(r.opts, earlier)
	for _, t := range r.rewound {
		t.forgotten = true
	}
	for _, t := range c.list {
		if described := r.byName[r.fold(t.name)]; described != nil && described.undo != nil {
			t.watched = described
			t.shown = described.stored.choose(t.Columns)
			t.needed = described.stored.choose(t.Needed)
		}
	}
}

func (p *places) choose(columns []int) places {
	var chosen []place
	for _, column := range columns {
		chosen = append(chosen, p.all[column])
	}
	return newPlaces(chosen)
}

// Boundary implements [binlog.Handler].
func (c *chronicler) Boundary(b binlog.Boundary) (wanted bool, err error) {
	if err := c.endTransaction(); err != nil {
		return false, err
	}
	if _, err := c.recorder.Boundary(b); err != nil {
		return false, err
	}
	if !c.begun && b.Transaction && !c.late {
		c.begun = true
		c.start = b.At
		if c.stopsAtStart {
			return false, errFound
		}
	}
	if when := b.When(); !c.begun && !when.IsZero() {
		c.timeBefore = when
	}
	c.current = b
	c.index = unindexed
	if b.Transaction && c.begun {
		c.due = c.late
		c.later = c.reading.IsLater(&c.current, c.late)
	}
	return c.begun, nil
}

// endTransaction drops what the last one logged and did not commit.
func (c *chronicler) endTransaction() error {
	c.dropHeld(0)
	c.held.savepoints = nil
	c.keepError(c.tape.pass(c.current.GTID))
	c.current.GTID = gtid.ID{}
	return c.err
}

// end lists the part's end as if a transaction began there.
func (c *chronicler) end(at gtid.Coordinate) error {
	if !c.begun {
		c.start = at
	}
	if err := c.endTransaction(); err != nil {
		return err
	}
	_, err := c.tape.add(&binlog.Boundary{At: at})
	c.keepError(err)
	return c.err
}

func (c *chronicler) keepError(err error) {
	if err != nil && c.err == nil {
		c.err = localError{err}
	}
}

// indexTransaction lists the current transaction, if that has not been done.
func (c *chronicler) indexTransaction() int64 {
	if c.index == unindexed {
		var err error
		c.index, err = c.tape.add(&c.current)
		c.count++
		c.keepError(err)
	}
	return c.index
}

// block says that the current transaction did something to a table that its witness cannot be told.
func (c *chronicler) block(t *witnessed, obstacle *history.Obstacle) {
	switch chapter := &t.chapter; {
	case t.hasEnded():
	case !c.begun:
		chapter.Obstacle = obstacle
	case c.later: // the rows that were read do not depend on it
		chapter.To = c.indexTransaction()
	default:
		chapter.From = c.indexTransaction() + 1
		chapter.Obstacle = obstacle
		chapter.Made = false
	}
}

// blockAllIfBlocked passes on an obstacle that the recorder has found for every table, and lets it read on.
func (c *chronicler) blockAllIfBlocked() {
	if c.all == nil {
		return
	}
	for _, t := range c.list {
		c.block(t, c.all)
	}
	c.all = nil
}

func (c *chronicler) blockSchemas(schemas []string, obstacle *history.Obstacle) {
	for _, schema := range schemas {
		schema = c.fold(binlog.Name{Schema: schema}).Schema
		for name, t := range c.witnessed {
			if name.Schema == schema {
				c.block(t, obstacle)
			}
		}
	}
}

// Incident implements [binlog.Handler].
func (c *chronicler) Incident(at gtid.Coordinate) {
	c.recorder.Incident(at)
	c.blockAllIfBlocked()
}

// Unknown implements [binlog.Handler].
func (c *chronicler) Unknown(at gtid.Coordinate, eventType byte) {
	c.recorder.Unknown(at, eventType)
	c.blockAllIfBlocked()
}

// Statement implements [binlog.Handler].
func (c *chronicler) Statement(s *binlog.Statement) {
	switch s.Effect {
	case binlog.Define, binlog.Ensure:
		c.noteDefinition(s)
		return
	case binlog.ChangeRows:
		c.blockSchemas(s.Schemas, loggedAsStatement(s))
	default:
		c.followTransaction(s)
	}
	c.recorder.Statement(s)
	c.blockAllIfBlocked()
}

// noteDefinition takes DDL. The recorder gets none, so that each table keeps its present name and layout.
func (c *chronicler) noteDefinition(s *binlog.Statement) {
	obstacle := namedBy(s)
	c.blockSchemas(s.Schemas, obstacle)
	for _, spelled := range s.Tables {
		isCreated := s.Verb == "CREATE TABLE" && slices.Contains(s.Creates, spelled)
		for _, name := range readings(spelled) {
			name = c.fold(name)
			c.noteNamed(name, true, obstacle)
			isSpelled := name == c.fold(spelled)
			if isCreated && isSpelled {
				c.noteMade(name)
			} else {
				c.noteAltered(name, isSpelled, s, obstacle)
			}
		}
	}
}

func (c *chronicler) noteMade(name binlog.Name) {
	t := c.witnessed[name]
	if t == nil || c.later {
		return
	}
	// A table that is new has no versions in a part of the log that is lost.
	if lost := t.chapter.Obstacle; lost == nil || lost.Reason == diff.ReasonBinlogPurged {
		t.chapter.Made, t.chapter.Obstacle = true, nil
	}
}

func (c *chronicler) noteAltered(name binlog.Name, isSpelled bool, s *binlog.Statement, obstacle *history.Obstacle) {
	t, described := c.witnessed[name], c.byName[name]
	if t == nil && described == nil {
		return
	}
	mayBeNew := s.Effect == binlog.Ensure && t != nil && t.Take == nil
	if isSpelled && !mayBeNew && described != nil && c.spares(described, s) {
		return
	}
	if described != nil { // its earlier rows may have had another layout
		described.family.Unread = true
	}
	if t != nil {
		c.block(t, obstacle)
	}
}

// spares reports whether DDL has left a table's name, columns and rows as they were.
func (c *chronicler) spares(t *watched, s *binlog.Statement) bool {
	follower := lineage.NewFollower(lineage.Options{MariaDB: c.divider.mariaDB, Fold: c.fold, Present: c.presentDefinition})
	probe := follower.Assume(t.Name, t.lineage.First)
	follower.Apply(s)
	return probe.Obstacle == nil && probe.Gaps == nil
}

func rolledBackLate(at gtid.Coordinate) *history.Obstacle {
	return history.Blocked(diff.ReasonBinlogUnreadable, "the transaction at %s logged more than %d MiB of rows that did not take effect there. %s", at, mostHeld>>20, newBaseline)
}
