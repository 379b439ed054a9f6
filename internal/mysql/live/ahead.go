package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Invariant: rows that are read ahead are all those that the table has in the first read view.
//
// A small table costs round trips, and next to nothing else. So the first scan
// of one reads many, in one batch, and their scans then come from memory. Each
// statement is followed by a rollback to the savepoint, which frees its lock
// and proves that the read view was still open. A table that fails, or proves
// larger than its estimate, is left to be scanned alone. So is one that another
// session has locked, since many scans may be waiting for the batch.

const (
	// leastSmallTables is how many a view must have before it reads any ahead.
	leastSmallTables = 16
	smallTableBytes  = 1 << 20
	// spareRows allows for an estimate that is far too low, as after a load.
	spareRows = 500

	mostBatchTables = 256
	// mostBatchRowBytes bounds a batch's rows. Its tables are chosen to fill half, by their estimates.
	mostBatchRowBytes = 8 << 20
	// mostWaitingBytes stops further batches until the rows of earlier ones have been used.
	mostWaitingBytes = 8 << 20

	waitBriefly = "SET SESSION lock_wait_timeout = 1"
	waitAsUsual = "SET SESSION lock_wait_timeout = " + conn.LockWaitSeconds
)

// readAhead hands out a view's small tables in batches. Its zero value has none.
type readAhead struct {
	perBatch int

	mu sync.Mutex
	// queue has those that no batch has taken, in the order in which they are expected.
	queue []*liveTable
	// flying has those whose batch is under way, and flights counts such batches.
	flying  map[*liveTable]*batch
	flights int
	// filling is set from when a scan finds its table in the queue until memory is full. Batches
	// that land together share one search for DDL, which takes a connection to the binary log.
	filling bool
	// waiting have had rows in memory.
	waiting []*liveTable
}

// batch is small tables that are read together, and what the server showed afterwards.
type batch struct {
	tables []*liveTable
	landed chan struct{}
	// read are those whose rows all came, and unreached those that follow a failure.
	read, unreached []*liveTable
	// still is set if the server had committed nothing by then.
	still bool
}

func (t *liveTable) isSmall() bool {
	return t.err == nil && t.transactional() && t.size() <= smallTableBytes
}

// findSmall gives the tables to read ahead. A batch cannot be throttled, since a slow reader would hold locks.
func (v *View) findSmall() []*liveTable {
	small := slices.DeleteFunc(v.tablesOf(v.urgentFirst()), func(t *liveTable) bool { return !t.isSmall() || t.shapeThen != nil })
	if len(small) < leastSmallTables || v.throttled || !v.sessions[0].CanBatch() {
		return nil
	}
	return small
}

func (a *readAhead) start(small []*liveTable, sessions int) {
	a.queue = small
	a.perBatch = min(mostBatchTables, len(small)/sessions+1)
	a.flying = make(map[*liveTable]*batch)
}

// earlyRows gives a table's rows from a batch, which it may have to read or wait for. It gives nil if the table must be scanned.
func (v *View) earlyRows(ctx context.Context, t *liveTable) (*keptRows, error) {
	for {
		toRead, toAwait := v.ahead.next(t, len(v.sessions))
		switch {
		case toRead != nil:
			err := v.readBatch(ctx, toRead)
			if err != nil && (ctx.Err() != nil || slices.Contains(toRead.tables, t)) {
				return nil, err
			}
		case toAwait != nil:
			select {
			case <-toAwait.landed:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		default:
			return t.early.Load(), nil
		}
	}
}

// next says what a scan of t is to do first. It may be to read a batch for other tables.
func (a *readAhead) next(t *liveTable, sessions int) (toRead, toAwait *batch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	own := a.flying[t]
	isUnread := own == nil && t.early.Load() == nil
	if !isUnread && (!a.filling || a.flights >= sessions) {
		return nil, own
	}
	a.queue = slices.DeleteFunc(a.queue, func(t *liveTable) bool { return t.ended.Load() != nil || t.scannedAlone.Load() })
	first := 0
	if isUnread {
		first = slices.Index(a.queue, t)
	}
	if first < 0 {
		return nil, nil
	}
	a.filling = len(a.queue) > 0 && a.waitingBytes() <= mostWaitingBytes
	if !a.filling {
		return nil, own
	}
	return a.take(first), nil
}

func (a *readAhead) waitingBytes() (bytes int) {
	a.waiting = slices.DeleteFunc(a.waiting, func(t *liveTable) bool {
		rows := t.early.Load()
		bytes += rows.size()
		return rows == nil
	})
	return bytes
}

// take makes a batch of the queue's tables, from the given one on.
func (a *readAhead) take(first int) *batch {
	b := &batch{landed: make(chan struct{})}
	var estimate int64
	for _, t := range a.queue[first:] {
		if len(b.tables) == a.perBatch || estimate >= mostBatchRowBytes/2 {
			break
		}
		estimate += t.size()
		b.tables = append(b.tables, t)
		a.flying[t] = b
	}
	a.queue = slices.Delete(a.queue, first, first+len(b.tables))
	a.flights++
	return b
}

func (a *readAhead) land(b *batch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range b.tables {
		delete(a.flying, t)
	}
	a.flights--
	a.queue = slices.Concat(b.unreached, a.queue)
	a.waiting = append(a.waiting, b.read...)
	close(b.landed)
}

// readBatch fails only if its session does.
func (v *View) readBatch(ctx context.Context, b *batch) error {
	defer v.ahead.land(b)
	if err := v.guard.Wait(ctx); err != nil {
		return err
	}
	return v.pool.lend(ctx, new(pin), func(ctx context.Context, s *conn.Session) (kept bool, err error) {
		scans, statements := v.planBatch(s, b)
		if len(scans) == 0 {
			return true, nil
		}
		var whole []*earlyScan
		err = s.Batch(ctx, statements, func(next conn.NextReply) { whole = v.receiveBatch(s, b, scans, next) })
		switch {
		case errors.Is(err, conn.ErrNoBatch):
			return true, nil
		case conn.Code(err) != 0:
			err = cmp.Or(leaveTable(ctx, s), s.Exec(ctx, waitAsUsual))
		}
		if err == nil {
			b.still, err = v.log.stillAt(ctx, s, v.position)
		}
		if err != nil {
			return false, err
		}
		v.deliver(s, b, whole)
		return true, nil
	})
}

// earlyScan is one table's share of a batch.
type earlyScan struct {
	table *liveTable
	// rows is nil once they prove too many.
	rows     *keptRows
	mostRows int64
	defines  bool
}

// planBatch leaves out the tables that this session cannot give as they were in the first read view.
func (v *View) planBatch(s *conn.Session, b *batch) (scans []*earlyScan, statements []string) {
	statements = []string{waitBriefly}
	size := 0
	for i, t := range b.tables {
		if size >= conn.MostBatchBytes {
			b.unreached = b.tables[i:]
			break
		}
		undo, _, _ := v.undo(t.TableName)
		fields := t.fields(t.allColumns())
		if hiddenBy(undo) > 0 {
			fields = append(fields, undo.Tiebreakers()...)
		}
		scan := &earlyScan{table: t, rows: newKeptRows(fields), mostRows: 2*t.rows + spareRows, defines: !t.isDefined()}
		query := scan.rows.selection.SQL(s, fmt.Sprintf("FROM %s LIMIT %d", t.sql(), scan.mostRows+1))
		if t.drift != nil || t.lost != nil || !conn.FitsBatch(query) || !v.pool.mayPin(&t.pin, s) {
			continue
		}
		scans = append(scans, scan)
		statements = append(statements, query)
		// The server has just opened the table, which is nearly all that this would cost.
		if scan.defines {
			statements = append(statements, t.showCreate())
		}
		statements = append(statements, toSavepoint)
		size += len(query)
	}
	return scans, append(statements, waitAsUsual)
}

// receiveBatch gives the scans whose replies have all come.
func (v *View) receiveBatch(s *conn.Session, b *batch, scans []*earlyScan, next conn.NextReply) (whole []*earlyScan) {
	if next(0, nil) != nil {
		return nil
	}
	room := mostBatchRowBytes
	for i, scan := range scans {
		err := v.guard.ScanBriefly(s, scan.table.sql(), func() error { return scan.receive(next, room) })
		if err == nil {
			room -= scan.rows.size()
			continue
		}
		var unreached []*liveTable
		for _, later := range scans[i+1:] {
			unreached = append(unreached, later.table)
			if conn.Code(err) == 0 { // only we have stopped, and the server may go on to lock it
				v.guard.Touch(s, later.table.sql())
			}
		}
		b.unreached = append(unreached, b.unreached...)
		return scans[:i]
	}
	return scans
}

func (e *earlyScan) receive(next conn.NextReply, room int) error {
	var count int64
	err := next(e.rows.selection.Columns(), func(text []byte) error {
		count++
		if count > e.mostRows || e.rows.size()+len(text) > room {
			e.rows = nil
		}
		if e.rows != nil {
			e.rows.add(text)
		}
		return nil
	})
	if err == nil && e.defines {
		var shown [][]string
		if shown, err = next.Strings(); err == nil {
			e.table.setDefinition(conn.Answer{Rows: shown}, "")
		}
	}
	if err != nil {
		return err
	}
	return next(0, nil)
}

// deliver gives the tables their rows. It pins them only now, so that a session which is lost takes no table with it.
func (v *View) deliver(s *conn.Session, b *batch, whole []*earlyScan) {
	for _, scan := range whole {
		t := scan.table
		if scan.rows == nil || !v.pool.tryPin(&t.pin, s) {
			continue
		}
		b.read = append(b.read, t)
		t.batch.Store(b)
		t.early.Store(scan.rows)
		if t.ended.Load() != nil { // while the batch was under way
			t.early.Store(nil)
		}
	}
}

// onlyBatch gives the batch that read a table, if nothing else has.
func (t *liveTable) onlyBatch() *batch {
	if t.scannedAlone.Load() {
		return nil
	}
	return t.batch.Load()
}
