package rewind

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/rows"
)

// Invariant: a witness gets a change only once it has taken effect, or else its table is blocked.
//
// The log can hold a change and then its rollback, and an XA transaction's rows
// come long before its commit. So a transaction's changes are printed and held
// until it commits. Those of a very large one are passed on early, since nearly all commit.

const mostHeld = 4 << 20

// A held change is its table, its flags, and each image that it has after that image's size.
const (
	withBefore = 1 << iota
	withAfter
	withUnknown

	changeHeader = 4 + 1
	imageHeader  = 4
)

// heldChanges are those of transactions that have yet to commit.
type heldChanges struct {
	changes []byte
	// savepoints has the length of changes at each, by its name in lower case.
	savepoints map[string]int
	// early are the tables that have had some of this transaction's changes.
	early []*witnessed
	// prepared has the changes of each open XA transaction whose changes are all held.
	prepared map[string][]byte

	// change, and its images, are for the one that is being passed on.
	change rows.Change
	images [2]rowproof.Row
}

// Rows implements [binlog.Handler].
func (c *chronicler) Rows(event *binlog.Rows) error {
	c.journaled = *event
	if err := c.recorder.Rows(&c.journaled); err != nil {
		return err
	}
	t := c.witnessed[c.fold(event.Name)]
	if t == nil || t.Take == nil || t.watched == nil || t.hasEnded() {
		return nil
	}
	if t.Versioned {
		c.block(t, history.Blocked(diff.ReasonBinlogUnreadable, versioned))
		return c.err
	}
	for event.Next() && c.err == nil {
		start := len(c.held.changes)
		if obstacle := c.hold(t, event); obstacle != nil {
			c.held.changes = c.held.changes[:start]
			c.block(t, obstacle)
			return c.err
		}
		switch {
		case !t.Transactional: // no rollback takes it back
			c.pass(c.held.changes[start:])
			c.held.changes = c.held.changes[:start]
		case len(c.held.changes) > mostHeld:
			c.passEarly()
		}
	}
	if err := event.Err(); err != nil {
		c.block(t, unreadable(event.At, err))
	}
	return c.err
}

// hold prints the event's current row, or says why it cannot.
func (c *chronicler) hold(t *witnessed, event *binlog.Rows) *history.Obstacle {
	versions, flags := []version{before(event), after(event)}, byte(withBefore|withAfter)
	switch event.Change {
	case binlog.Insert:
		versions, flags = versions[1:], withAfter
	case binlog.Delete:
		versions, flags = versions[:1], withBefore
	}
	for _, v := range versions {
		if v.has(&t.shown) {
			continue
		}
		if !v.has(&t.needed) {
			return partialImage(event)
		}
		flags |= withUnknown
		if t.chapter.Partial == nil {
			t.chapter.Partial = partialImage(event)
		}
	}

	held := binary.LittleEndian.AppendUint32(c.held.changes, t.id)
	held = append(held, flags)
	for _, v := range versions {
		start := len(held)
		held = binary.LittleEndian.AppendUint32(held, 0)
		held = t.shown.appendFloats(held, v)
		var err error
		if held, err = t.shown.appendText(held, v); err != nil {
			return unreadable(event.At, err)
		}
		binary.LittleEndian.PutUint32(held[start:], uint32(len(held)-start-imageHeader))
	}
	c.held.changes = held
	return nil
}

// eachHeld passes each of some held changes, with its table.
func (c *chronicler) eachHeld(held []byte, visit func(*witnessed, *rows.Change)) {
	h := &c.held
	takeImage := func(t *witnessed, into *rowproof.Row) *rowproof.Row {
		size := binary.LittleEndian.Uint32(held)
		image := held[imageHeader:][:size]
		held = held[imageHeader+size:]
		floats := len(t.shown.floats)
		into.Floats = decodeFloats(append(into.Floats[:0], make([]float32, floats)...), image)
		into.Text = image[floatSize*floats:]
		return into
	}
	for len(held) > 0 {
		t, flags := c.list[binary.LittleEndian.Uint32(held)], held[changeHeader-1]
		held = held[changeHeader:]
		h.change = rows.Change{Partial: flags&withUnknown != 0, Time: c.current.When(), Later: c.later, Due: c.due}
		if flags&withBefore != 0 {
			h.change.Before = takeImage(t, &h.images[0])
		}
		if flags&withAfter != 0 {
			h.change.After = takeImage(t, &h.images[1])
		}
		visit(t, &h.change)
	}
}

// pass gives held changes to their witnesses, as the current transaction's.
func (c *chronicler) pass(held []byte) {
	c.eachHeld(held, func(t *witnessed, change *rows.Change) {
		if change.Index = c.indexTransaction(); c.err == nil {
			c.keepError(t.Take(change))
		}
	})
}

func (c *chronicler) passEarly() {
	h := &c.held
	c.eachHeld(h.changes, func(t *witnessed, _ *rows.Change) {
		if !t.passedEarly {
			t.passedEarly = true
			h.early = append(h.early, t)
		}
	})
	c.pass(h.changes)
	h.changes = h.changes[:0]
	h.savepoints = nil
}

// dropHeld takes back the changes from an offset on. Any that were passed early may be among them.
func (c *chronicler) dropHeld(from int) {
	for _, t := range c.held.early {
		c.block(t, rolledBackLate(c.current.At))
	}
	c.forgetEarly()
	c.held.changes = c.held.changes[:from]
}

func (c *chronicler) forgetEarly() {
	for _, t := range c.held.early {
		t.passedEarly = false
	}
	c.held.early = c.held.early[:0]
}

// followTransaction takes a statement that may end the current transaction, or a part of it.
func (c *chronicler) followTransaction(s *binlog.Statement) {
	h := &c.held
	switch s.Effect {
	case binlog.Commit:
		c.pass(h.changes)
		h.changes = h.changes[:0]
		c.forgetEarly()
	case binlog.Savepoint:
		if h.savepoints == nil {
			h.savepoints = make(map[string]int)
		}
		h.savepoints[strings.ToLower(s.Name)] = len(h.changes)
	case binlog.RollbackTo:
		c.dropHeld(min(h.savepoints[strings.ToLower(s.Name)], len(h.changes)))
	case binlog.PrepareXA:
		if h.prepared == nil {
			h.prepared = make(map[string][]byte)
		}
		if len(h.early) == 0 {
			h.prepared[c.xid] = bytes.Clone(h.changes)
		}
		c.dropHeld(0)
	case binlog.CommitXA:
		changes, whole := h.prepared[s.Name]
		if !whole {
			keep(&c.all, diff.ReasonXATransaction, "the rows of the XA transaction that commits at %s are too many, or are not in the binary log. %s", s.At, newBaseline)
		}
		c.pass(changes)
		delete(h.prepared, s.Name)
	case binlog.RollbackXA:
		delete(h.prepared, s.Name)
	}
}
