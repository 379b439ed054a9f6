package rewind

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/rows"
)

// Reading says which part of a log to tell some witnesses of.
type Reading struct {
	From Target
	To   End
	// Witnesses may name tables that the options lack. Only DDL on those is looked for.
	Witnesses map[binlog.Name]rows.Witness
	// IsLater reports whether the rows that the caller has read lack a transaction. included is set if From has it.
	IsLater func(b *binlog.Boundary, included bool) bool
	// HasGTIDs is set if every transaction gets one.
	HasGTIDs bool
}

// Chronicle is a part of a log whose changes have been passed to witnesses. Close it.
type Chronicle struct {
	window *Window
	*chronicler
}

// ReadChronicle passes each table's changes to its witness. An obstacle is no error: each chapter then has it.
func ReadChronicle(ctx context.Context, opts Options, reading Reading) (*Chronicle, error) {
	c := newChronicle(opts, reading)
	defer c.window.hangUp(ctx)
	if err := c.window.blockOrFail(ctx, c.read(ctx)); err != nil {
		c.Close()
		return nil, err
	}
	c.conclude()
	return c, nil
}

func newChronicle(opts Options, reading Reading) *Chronicle {
	// The rows that are read have the present columns, so those are the ones to print.
	opts.Stored = presentDefinitions{opts.Stored}
	w := newWindow(opts)
	return &Chronicle{window: w, chronicler: newChronicler(w.recorder, reading)}
}

// presentDefinitions has a copy's rows, if any, and none of its definitions.
type presentDefinitions struct{ stored rows.Stored }

func (presentDefinitions) CreateTable(context.Context, rowproof.TableName) string { return "" }

func (p presentDefinitions) Scan(ctx context.Context, name rowproof.TableName, columns []string, visit func([][]byte) error) error {
	if p.stored == nil {
		return rows.ErrUntied
	}
	return p.stored.Scan(ctx, name, columns, visit)
}

func (c *Chronicle) read(ctx context.Context) (err error) {
	w := c.window
	if w.session, err = conn.Dial(ctx, w.opts.Address); err != nil {
		return err
	}
	w.startOver(hints{})
	if err := w.prepare(ctx, c.reading.From, false); err != nil {
		return err
	}
	var earlier gtid.Set
	if c.reading.HasGTIDs {
		if earlier, err = transactionsBefore(ctx, w.session, w.divider.from.File); err != nil {
			return err
		}
	}
	c.attach(w.recorder, earlier.String())

	end := c.reading.To
	err = w.startReading(ctx, end, c.chronicler)
	for conn.Code(err) == conn.CodeLogRefused && c.divider.isTimed() && w.reader.At().File != end.At.File {
		err = c.skipFile(ctx, end)
	}
	if err = cmp.Or(err, c.err, w.divider.checkEnd(end.At)); err != nil {
		return err
	}
	if err := c.end(end.At); err != nil {
		return err
	}
	return w.confineSystemWrites(ctx, w.session)
}

// skipFile reads on from the next file, as if the log began there. A server sends no transaction that its present gtid_mode forbids.
func (c *Chronicle) skipFile(ctx context.Context, end End) error {
	w := c.window
	refused := w.reader.At()
	files, err := listFiles(ctx, w.session)
	if err != nil {
		return err
	}
	next := slices.IndexFunc(files, func(file string) bool { return startOf(file).Compare(startOf(refused.File)) > 0 })
	if next < 0 {
		return logPurged()
	}
	if c.reading.HasGTIDs {
		earlier, err := transactionsBefore(ctx, w.session, files[next])
		if err != nil {
			return err
		}
		c.tape.earlier = earlier.String()
	}
	c.all = history.Blocked(diff.ReasonBinlogPurged, "the server will not send its binary log from %s, as after a change of gtid_mode. %s", refused, newBaseline)
	c.blockAllIfBlocked()

	w.reader.Close()
	w.divider.from = startOf(files[next])
	return w.startReading(ctx, end, c.chronicler)
}

// conclude completes each table's chapter.
func (c *Chronicle) conclude() {
	failure := c.window.all
	if failure == nil {
		c.traceCascades()
	}
	for _, t := range c.list {
		chapter := &t.chapter
		switch {
		case failure != nil:
			*chapter = rows.BlockedChapter(failure)
			continue
		case c.IsOldest() && !chapter.Made && chapter.Obstacle == nil:
			chapter.Obstacle = history.Blocked(diff.ReasonBinlogPurged,
				"the binary log goes back only to %s. Raise binlog_expire_logs_seconds, so that later checks can look further back",
				c.divider.began.UTC().Format(time.RFC3339))
		}
		if t.watched != nil && t.family.Obstacle() != nil {
			chapter.Doubts = []rows.Doubt{c.graph.Doubt(t.family)}
		}
	}
}

// Chapter returns what the log has shown of a witness's table.
func (c *Chronicle) Chapter(name binlog.Name) rows.Chapter { return c.witnessed[c.fold(name)].chapter }

// IsOldest reports whether the log began after the time from which it was to be read.
func (c *Chronicle) IsOldest() bool {
	d := c.divider
	return d != nil && d.isTimed() && d.began.After(d.Since.Time)
}

// Start returns where the part begins, and the latest time that the log showed before that.
func (c *Chronicle) Start() (gtid.Coordinate, time.Time) { return c.start, c.timeBefore }

// Count returns how many transactions have an index.
func (c *Chronicle) Count() int64 { return c.count }

// Transaction describes the one with an index.
func (c *Chronicle) Transaction(index int64) (diff.Transaction, error) {
	transaction, _, err := c.tape.read(index)
	return transaction, err
}

// PositionBefore gives the position just before the transaction with an index. For Count, it gives the part's end.
func (c *Chronicle) PositionBefore(index int64) (rowproof.Position, error) {
	position, err := c.tape.positionBefore(index)
	if !c.reading.HasGTIDs { // some transactions may have them, and a set of those says nothing
		position.GTIDSet = ""
	}
	return position, err
}

// Close frees the chronicle's files and memory.
func (c *Chronicle) Close() {
	c.window.close()
	if c.tape != nil {
		c.tape.close()
	}
}

var errFound = errors.New("the first transaction is found")

// PositionAt gives the position after the last transaction that was committed by a time. reading needs only To and HasGTIDs.
func PositionAt(ctx context.Context, opts Options, reading Reading, when, now time.Time) (rowproof.Position, error) {
	after := history.AtTime(when.Add(time.Microsecond))
	after.Strict = true
	reading.From = Target{Since: after, Now: now}
	reading.IsLater = func(*binlog.Boundary, bool) bool { return true }
	c := newChronicle(opts, reading)
	defer c.Close()
	defer c.window.hangUp(ctx)
	c.stopsAtStart = true

	err := c.read(ctx)
	if errors.Is(err, errFound) {
		err = c.end(c.start)
	}
	if err := c.window.blockOrFail(ctx, err); err != nil {
		return rowproof.Position{}, err
	}
	switch {
	case c.window.all != nil:
		return rowproof.Position{}, errors.New(c.window.all.Detail)
	case c.IsOldest():
		return rowproof.Position{}, errors.New("the binary log goes back only to " + c.divider.began.UTC().Format(time.RFC3339) + ". Give a later time")
	}
	return c.PositionBefore(0)
}
