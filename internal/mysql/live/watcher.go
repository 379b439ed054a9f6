package live

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Invariant: if the server moved during a scan, the table counts as whole only
// after a search for DDL between the view's opening and the table's last key range.
//
// A read view holds a table's rows still, but not its name: a scan reads
// whichever table has the name when the statement begins, and a dropped
// partition is gone from old read views too. The watcher takes the cheapest
// evidence that decides: the table's time of creation, the server's count of
// ALTERs and RENAMEs, the binary log, and last whether the table could have
// been swapped unseen and has no alibi.

// tear is the sign that DDL reached a table while it was read. The zero value is none.
type tear struct {
	how string
	// suspected is set when the DDL may have been on another table.
	suspected bool
}

// watcher needs a session outside the read view: inside, MySQL shows the old catalog.
type watcher struct {
	// connect is called at most once, and only if the server moves during a scan or the read views are due.
	connect func(context.Context) (*conn.Session, error)

	// The renewer shares the session, and must not wait for mu, whose holder may be waiting for it.
	dialing sync.Mutex
	session *conn.Session
	err     error

	mu sync.Mutex
	// swaps is what countSwaps gave when swappable was found.
	swaps int64
	// ddl has the binary log's, as far as reader has come.
	ddl    binlog.DDL
	reader *binlog.Reader
	// swappable has the tables that DDL could give other rows and leave no mark on.
	swappable map[rowproof.TableName]bool
}

func (w *watcher) dial(ctx context.Context) (*conn.Session, error) {
	w.dialing.Lock()
	defer w.dialing.Unlock()
	if w.session == nil && w.err == nil {
		w.session, w.err = w.connect(ctx)
	}
	return w.session, w.err
}

// findTear looks for DDL on a table since the view opened. One search serves all the tables that have been read ahead.
func (v *View) findTear(ctx context.Context, t *liveTable) (tear, error) {
	w := &v.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if t.onlyBatch() == nil {
		tears, err := v.findTears(ctx, []*liveTable{t})
		return tears[t], err
	}
	if t.tearAfterBatch != nil {
		return *t.tearAfterBatch, nil
	}
	unsearched := slices.DeleteFunc(v.tablesOf(v.names), func(t *liveTable) bool { return t.batch.Load() == nil || t.tearAfterBatch != nil })
	tears, err := v.findTears(ctx, unsearched)
	if err != nil {
		return tear{}, err
	}
	for _, searched := range unsearched {
		searched.tearAfterBatch = new(tears[searched])
	}
	return tears[t], nil
}

// findTears looks for DDL on some tables, up to now. The caller holds the watcher's mutex.
func (v *View) findTears(ctx context.Context, tables []*liveTable) (map[*liveTable]tear, error) {
	s, err := v.watcher.dial(ctx)
	if err != nil {
		return nil, err
	}
	c := catalog{session: s}
	for _, t := range tables {
		c.names = append(c.names, t.present)
	}
	rows, err := c.rows(ctx, "TABLES", "CAST(CREATE_TIME AS BINARY)", "")
	if err != nil {
		return nil, err
	}
	tears := make(map[*liveTable]tear)
	var unmarked []*liveTable
	for _, t := range tables {
		if found := rows[t.present]; len(found) != 1 || found[0][0] != t.created {
			tears[t] = tear{how: "DDL altered or replaced the table during the scan"}
		} else {
			unmarked = append(unmarked, t)
		}
	}
	if len(unmarked) == 0 {
		return tears, nil
	}
	if err := v.findSwaps(ctx, unmarked, tears); err != nil {
		return nil, err
	}
	return tears, nil
}

// findSwaps adds to tears the DDL that leaves a table's time of creation as it is.
func (v *View) findSwaps(ctx context.Context, tables []*liveTable, tears map[*liveTable]tear) error {
	w := &v.watcher
	swaps, err := countSwaps(ctx, w.session)
	if err != nil {
		return err
	}
	counted := swaps != v.swaps
	if !v.hasReadableLog() {
		w.ddl.Unclear = true
	}
	if !counted && w.ddl.Unclear {
		return nil
	}
	stale := w.swappable == nil || swaps != w.swaps
	if stale {
		if w.swappable, err = findSwappable(ctx, w.session, schemasOf(v.names)); err != nil {
			return err
		}
		w.swaps = swaps
	}
	// A statement is counted when it begins, so one that was waiting as the view opened shows only in the log.
	isSwappable := func(t *liveTable) bool { return w.swappable[t.present] }
	if slices.ContainsFunc(tables, isSwappable) || counted && stale {
		v.readDDL(ctx)
	}
	// A statement that was counted and is not in the log was run with sql_log_bin=0, has failed, or is still running.
	unexplained := counted && (w.ddl.Unclear || swaps-v.swaps > w.ddl.Swaps)
	for _, t := range tables {
		switch {
		case w.ddl.Names(binlog.Name(t.present)):
			tears[t] = tear{how: "DDL named the table during the scan"}
		case isSwappable(t) && unexplained && !v.hasAlibi(ctx, t.present):
			tears[t] = tear{how: "an ALTER or a RENAME ran on the server during the scan, and may have swapped or dropped the table's rows", suspected: true}
		}
	}
	return nil
}

// countSwaps reads the server's count of the statements that can swap two tables' rows, or drop a partition.
func countSwaps(ctx context.Context, s *conn.Session) (swaps int64, err error) {
	rows, err := s.Query(ctx, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_alter_table', 'Com_rename_table')")
	for _, row := range rows {
		count, err := strconv.ParseInt(row[1], 10, 64)
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", row[0], err)
		}
		swaps += count
	}
	return swaps, err
}

// hasReadableLog reports whether the binary log can show all the logged DDL since the view opened.
func (v *View) hasReadableLog() bool {
	return !v.borrowed && v.log.obstacle() == nil && v.position.BinlogFile != "" && !v.log.hasFilter()
}

// readDDL follows the binary log from the view's opening to its present end.
func (v *View) readDDL(ctx context.Context) {
	w := &v.watcher
	if w.ddl.Unclear {
		return
	}
	if w.reader == nil {
		w.ddl.FoldNames = v.log.foldsNames
		w.reader = binlog.NewReader(binlog.FromServer(v.past.opts.Address), w.session.MariaDB, coordinateOf(v.position), &w.ddl)
	}
	defer v.guard.Busy()()
	end, err := v.log.read(ctx, w.session)
	if err == nil {
		err = w.reader.ReadTo(ctx, coordinateOf(end))
	}
	if err != nil { // as without the replication grants; the catalog still bounds the harm
		w.ddl.Unclear = true
	}
}

// findSwappable finds the partitioned tables of some databases, those that
// EXCHANGE PARTITION could reach, and those that a RENAME could swap with a
// like one that was made in the same second.
func findSwappable(ctx context.Context, s *conn.Session, schemas []string) (map[rowproof.TableName]bool, error) {
	c := catalog{session: s}
	for _, schema := range schemas {
		names, err := tablesOf(ctx, s, schema)
		if err != nil {
			return nil, err
		}
		c.names = append(c.names, names...)
	}
	columns, err := c.columns(ctx)
	if err != nil {
		return nil, err
	}
	stats, err := c.rows(ctx, "TABLES", swapColumns, "")
	return findSwappableAmong(columns, stats), err
}

// swapColumns are those of information_schema.TABLES that show whether a table is swappable.
const swapColumns = "CAST(CREATE_TIME AS BINARY), CREATE_OPTIONS"

// findSwappableAmong is [findSwappable] for tables that have these columns, and stats that begin with swapColumns.
func findSwappableAmong(columns, stats map[rowproof.TableName][][]string) map[rowproof.TableName]bool {
	shapes := make(map[rowproof.TableName]string)
	for name, rows := range columns {
		shapes[name] = strings.Join(slices.Concat(rows...), "\x00")
	}
	exchangeable := make(map[string]bool)
	twins := make(map[string]int)
	for name, rows := range stats {
		created, options := rows[0][0], rows[0][1]
		twins[shapes[name]+created]++
		if strings.Contains(options, "partitioned") {
			exchangeable[shapes[name]] = true
		}
	}
	swappable := make(map[rowproof.TableName]bool)
	for name, rows := range stats {
		swappable[name] = exchangeable[shapes[name]] || twins[shapes[name]+rows[0][0]] > 1
	}
	return swappable
}

func (w *watcher) close(ctx context.Context) {
	if w.session != nil {
		w.session.Close(ctx)
		w.session = nil
	}
	if w.reader != nil {
		w.reader.Close()
		w.reader = nil
	}
}
