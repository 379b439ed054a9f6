package live

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/rows"
)

// pastLog is the binary log of a view whose tables have been read, as a [rows.Past].
type pastLog struct {
	view   *View
	stored rows.Stored
	skew   time.Duration
	// currentTo is when the server's own source wrote the last that it has applied. It is zero if that is not known.
	currentTo  time.Time
	lastWrites map[rowproof.TableName]lastWrite

	// stretches are in the order in which they were read, the newest first.
	stretches []readStretch
	// horizon is the time from which a look back is measured, by the server's clock.
	horizon time.Time
}

type readStretch struct {
	*rewind.Chronicle
	first rows.Serial
}

// OpenPast implements [rows.Historian].
func (v *View) OpenPast(ctx context.Context, stored rows.Stored) (rows.Past, error) {
	p := &pastLog{view: v, stored: stored}
	err := v.guard.Do(ctx, v.endSnapshots)
	if err == nil {
		err = v.pool.peek(ctx, p.inspect)
	}
	return p, err
}

// WhyUnplaced implements [rows.Historian].
func (v *View) WhyUnplaced(name rowproof.TableName, readAt rowproof.Position) *history.Obstacle {
	if readAt.Exact && readAt == v.Position() {
		return nil
	}
	_, _, obstacle := v.undo(name)
	switch obstacle = cmp.Or(v.log.obstacle(), obstacle); {
	case obstacle != nil:
		return obstacle
	case v.Position().Exact:
		return new(disturbed(v.tables[name], &readAt))
	}
	return history.Blocked(diff.ReasonPositionUnknown, "%s", v.position.Reason)
}

// WhyNotPast implements [rows.Historian].
func (v *View) WhyNotPast(ctx context.Context, at rowproof.Position) (*history.Obstacle, error) {
	if v.log.obstacle() != nil { // each table that differs will say so
		return nil, nil
	}
	end, err := v.logEnd(ctx)
	if err != nil {
		return nil, err
	}
	return v.log.whyNotPast(at, end), nil
}

func (v *View) logEnd(ctx context.Context) (end rowproof.Position, _ error) {
	err := v.pool.peek(ctx, func(ctx context.Context, s *conn.Session) (err error) {
		end, err = v.log.read(ctx, s)
		return err
	})
	return end, err
}

// MadeBy implements [rows.Historian].
func (v *View) MadeBy(name rowproof.TableName) diff.Transaction {
	if v.past.window == nil {
		return diff.Transaction{}
	}
	return v.past.window.FirstDDL(binlog.Name(name))
}

// Skew implements [rows.Historian].
func (v *View) Skew(ctx context.Context) (skew time.Duration, err error) {
	err = v.pool.peek(ctx, func(ctx context.Context, s *conn.Session) error {
		skew, err = readSkew(ctx, s)
		return err
	})
	return skew, err
}

// endSnapshots leaves the view with one session, which is in no transaction.
func (v *View) endSnapshots(ctx context.Context) error {
	v.renewer.close(ctx)
	for _, t := range v.tables {
		t.end(errFinished)
	}
	for _, s := range v.sessions {
		s.Close(ctx)
	}
	v.sessions = nil
	v.watcher.close(ctx)
	v.guard.Closed()

	s, err := conn.Dial(ctx, v.past.opts.Address)
	if err != nil {
		return err
	}
	v.adopt(s)
	v.pool = lendOut(v.guard, v.sessions)
	return nil
}

func (p *pastLog) inspect(ctx context.Context, s *conn.Session) (err error) {
	if p.skew, err = readSkew(ctx, s); err != nil {
		return err
	}
	if p.currentTo, err = readCurrentTo(ctx, s); err != nil {
		return err
	}
	p.lastWrites, err = catalog{s, p.view.names}.readLastWrites(ctx)
	return err
}

// readSkew gives how far the server's clock is ahead of this machine's. Clocks that may agree count as agreeing.
func readSkew(ctx context.Context, s *conn.Session) (time.Duration, error) {
	asked := time.Now()
	now, err := s.Values(ctx, "CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)")
	answered := time.Now()
	if err != nil {
		return 0, err
	}
	micros, err := strconv.ParseInt(now[0], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("read the server's clock: %w", err)
	}
	switch shown := time.UnixMicro(micros); {
	case shown.After(answered):
		return shown.Sub(answered), nil
	case shown.Before(asked):
		return shown.Sub(asked), nil
	}
	return 0, nil
}

// readCurrentTo gives now for a server that is no replica. A writable one whose replication is stopped has been promoted.
func readCurrentTo(ctx context.Context, s *conn.Session) (time.Time, error) {
	now := time.Now()
	sources, err := s.Sources(ctx)
	if conn.Denied(err) {
		return now, nil
	}
	if err != nil {
		return now, err
	}
	var lag time.Duration
	for _, source := range sources {
		seconds, errNumber := strconv.Atoi(source["Seconds_Behind_Source"] + source["Seconds_Behind_Master"])
		lag = max(lag, time.Duration(seconds)*time.Second)
		if isStopped := errNumber != nil; !isStopped {
			continue
		}
		if readOnly, err := s.Values(ctx, "@@global.read_only + 0"); err != nil || readOnly[0] != "0" {
			return time.Time{}, err
		}
	}
	return now.Add(-lag), nil
}

func (p *pastLog) Skew() time.Duration { return p.skew }

func (p *pastLog) IsCurrentTo(when time.Time) bool { return !p.currentTo.Before(when) }

func (p *pastLog) IsUnchangedSince(name rowproof.TableName, when time.Time) bool {
	write, known := p.lastWrites[name]
	return known && write.latest.Before(when)
}

func (p *pastLog) Close() {
	for _, s := range p.stretches {
		s.Close()
	}
}

func (p *pastLog) Since(ctx context.Context, horizon history.Horizon, witnesses rows.Witnesses) (rows.Stretch, error) {
	v := p.view
	if obstacle := v.log.obstacle(); obstacle != nil {
		return blockedStretch(witnesses, obstacle), nil
	}
	end, err := v.logEnd(ctx)
	if err != nil {
		return rows.Stretch{}, err
	}
	reading := rewind.Reading{From: p.timed(horizon), To: logEndOf(end), IsLater: v.newIsLater()}
	if !horizon.IsTime() {
		if obstacle := v.log.whyNotPast(horizon.Position, end); obstacle != nil {
			return blockedStretch(witnesses, obstacle), nil
		}
		reading.From = v.log.targetAt(horizon.Position)
	}
	stretch, err := p.read(ctx, reading, witnesses)
	if p.horizon = horizon.Time; err == nil && !horizon.IsTime() {
		_, p.horizon = p.stretches[0].Start()
	}
	return stretch, err
}

func (p *pastLog) Before(ctx context.Context, back time.Duration, witnesses rows.Witnesses) (rows.Stretch, error) {
	start, _ := p.stretches[len(p.stretches)-1].Start()
	reading := rewind.Reading{
		From: p.timed(history.AtTime(p.horizon.Add(-back))), To: rewind.End{At: start},
		IsLater: func(*binlog.Boundary, bool) bool { return false },
	}
	return p.read(ctx, reading, witnesses)
}

func (p *pastLog) timed(horizon history.Horizon) rewind.Target {
	return rewind.Target{Since: horizon, Now: time.Now().Add(p.skew)}
}

// whyNotPast says why the log cannot be read from a horizon, if it cannot.
func (l *serverLog) whyNotPast(horizon, now rowproof.Position) *history.Obstacle {
	switch l.relate(horizon, now) {
	case history.Same, history.Past:
		return nil
	case history.Ahead:
		return history.Blocked(diff.ReasonSourceBehind, "the server has yet to reach %s, and is at %s. Run again when it has", horizon, now)
	}
	return history.Blocked(diff.ReasonPositionUnknown, "%s is not in the history of this server, which is at %s. Give a position of this server", horizon, now)
}

// newIsLater returns a test of whether the view's rows lack a transaction.
func (v *View) newIsLater() func(b *binlog.Boundary, included bool) bool {
	if v.past.asked != nil { // the reading begins at the very position
		return func(_ *binlog.Boundary, included bool) bool { return !included }
	}
	position := v.Position()
	if at := coordinateOf(position); at.File != "" {
		return func(b *binlog.Boundary, _ bool) bool { return b.At.Compare(at) >= 0 }
	}
	executed, _ := gtid.Parse(position.GTIDSet) // the server's own
	return func(b *binlog.Boundary, _ bool) bool { return !executed.Has(b.GTID) }
}

func (p *pastLog) read(ctx context.Context, reading rewind.Reading, witnesses rows.Witnesses) (rows.Stretch, error) {
	v := p.view
	opts := v.rewindOptions()
	opts.Stored, opts.Weigh = p.stored, v.weigh
	reading.HasGTIDs = v.log.gtids
	reading.Witnesses = make(map[binlog.Name]rows.Witness)
	for name, witness := range witnesses {
		if v.whyUnchronicled(name) != nil {
			continue
		}
		reading.Witnesses[binlog.Name(name)] = witness
		if t := v.tables[name]; t != nil && t.err == nil {
			opts.Tables = append(opts.Tables, t.forRewind())
		}
	}

	var chronicle *rewind.Chronicle
	err := v.guard.Do(ctx, func(ctx context.Context) (err error) {
		defer v.guard.Busy()()
		chronicle, err = rewind.ReadChronicle(ctx, opts, reading)
		return err
	})
	if err != nil {
		return rows.Stretch{}, err
	}

	stretch := rows.Stretch{End: rows.Serial(chronicle.Count()), IsOldest: chronicle.IsOldest(), Tables: make(map[rowproof.TableName]rows.Chapter)}
	if len(p.stretches) > 0 {
		stretch.End = p.stretches[len(p.stretches)-1].first
	}
	stretch.First = stretch.End - rows.Serial(chronicle.Count())
	p.stretches = append(p.stretches, readStretch{chronicle, stretch.First})
	for name := range witnesses {
		stretch.Tables[name] = v.chapterOf(chronicle, name)
	}
	return stretch, nil
}

// whyUnchronicled says why the log does not show a table's changes as its rows were read, if it does not.
func (v *View) whyUnchronicled(name rowproof.TableName) *history.Obstacle {
	switch t := v.tables[name]; {
	case v.log.filters(name.Schema):
		return v.log.filtered(name.Schema)
	case t == nil:
		return nil
	case t.merged || t.volatile():
		return t.untraced()
	case t.shapeThen != nil || t.present != name:
		return history.Blocked(diff.ReasonSchemaChanged, "DDL has changed the table since the position. %s", history.NewBaseline)
	}
	return nil
}

func (v *View) chapterOf(chronicle *rewind.Chronicle, name rowproof.TableName) rows.Chapter {
	if obstacle := v.whyUnchronicled(name); obstacle != nil {
		return rows.BlockedChapter(obstacle)
	}
	chapter := chronicle.Chapter(binlog.Name(name))
	if v.log.hasFilter() {
		chapter.Obstacle = cmp.Or(chapter.Obstacle, v.unloggedDoubt(name))
	}
	return chapter
}

func blockedStretch(witnesses rows.Witnesses, obstacle *history.Obstacle) rows.Stretch {
	stretch := rows.Stretch{IsOldest: true, Tables: make(map[rowproof.TableName]rows.Chapter)}
	for name := range witnesses {
		stretch.Tables[name] = rows.BlockedChapter(obstacle)
	}
	return stretch
}

// find gives the stretch that has a serial, and the index there.
func (p *pastLog) find(serial rows.Serial) (*rewind.Chronicle, int64) {
	at := 0
	for serial < p.stretches[at].first {
		at++
	}
	return p.stretches[at].Chronicle, int64(serial - p.stretches[at].first)
}

func (p *pastLog) Transaction(serial rows.Serial) (diff.Transaction, error) {
	chronicle, index := p.find(serial)
	return chronicle.Transaction(index)
}

func (p *pastLog) PositionBefore(serial rows.Serial) (rowproof.Position, error) {
	chronicle, index := p.find(serial)
	position, err := chronicle.PositionBefore(index)
	position.Server, position.Exact, position.Method = p.view.log.server, true, rowproof.MethodFound
	return position, err
}
