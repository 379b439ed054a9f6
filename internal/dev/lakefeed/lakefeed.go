// Package lakefeed is a small CDC pipeline, for the demo and for the manual's tests.
// It reads the changes to shop.orders from MySQL's binlog, and appends them to a
// Delta table with the columns that Debezium gives a flattened change.
package lakefeed

import (
	"context"
	"log/slog"
	"net/netip"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// Orders makes the table that a [Pipeline] copies, with 200 rows.
const Orders = `
	CREATE DATABASE shop;
	CREATE TABLE shop.orders (id BIGINT PRIMARY KEY AUTO_INCREMENT, status VARCHAR(10) NOT NULL, cents BIGINT NOT NULL);
	INSERT INTO shop.orders
		WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 200)
		SELECT id, 'placed', id * 7919 % 30000 FROM ids`

// Pipeline copies in batches, when it is asked to. It is not for concurrent use.
type Pipeline struct {
	server *testserver.Server
	table  deltaTable
	// next is the place in the binlog from which the next batch reads.
	next mysql.Position
	// lost is where the transaction to be dropped begins.
	lost mysql.Position
}

// New gives a pipeline into the folder dir, which starts at the present end of the server's binlog.
func New(ctx context.Context, server *testserver.Server, dir string) (*Pipeline, error) {
	p := &Pipeline{server: server, table: deltaTable{dir: dir}}
	var err error
	p.next, err = p.logEnd(ctx)
	return p, err
}

// LoseNext makes the pipeline drop the next transaction that the server commits.
func (p *Pipeline) LoseNext(ctx context.Context) (err error) {
	p.lost, err = p.logEnd(ctx)
	return err
}

// ReplayFrom sets the pipeline back, and has it lose nothing.
func (p *Pipeline) ReplayFrom(file string, offset uint32) {
	p.next = mysql.Position{Name: file, Pos: offset}
	p.lost = mysql.Position{}
}

// Batch appends the transactions that are older than lag to the table, in one commit.
func (p *Pipeline) Batch(ctx context.Context, lag time.Duration) error {
	end, err := p.logEnd(ctx)
	if err != nil {
		return err
	}
	address, err := netip.ParseAddrPort(p.server.Addr)
	if err != nil {
		return err
	}
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 77, Flavor: mysql.MySQLFlavor, Host: address.Addr().String(), Port: address.Port(), User: "root",
		DisableRetrySync: true, Logger: slog.New(slog.DiscardHandler),
	})
	defer syncer.Close()
	events, err := syncer.StartSync(p.next)
	if err != nil {
		return err
	}
	changes, err := p.read(ctx, events, end, time.Now().Add(-lag))
	if err != nil || len(changes) == 0 {
		return err
	}
	return p.table.append(changes)
}

// read gives the changes up to end, or up to the first transaction that was committed after newest.
func (p *Pipeline) read(ctx context.Context, events *replication.BinlogStreamer, end mysql.Position, newest time.Time) ([]change, error) {
	var changes []change
	var transaction mysql.Position
	for p.next.Compare(end) < 0 {
		event, err := events.GetEvent(ctx)
		if err != nil {
			return nil, err
		}
		switch e := event.Event.(type) {
		case *replication.RotateEvent:
			p.next = mysql.Position{Name: string(e.NextLogName), Pos: uint32(e.Position)}
			continue
		case *replication.GTIDEvent:
			if e.ImmediateCommitTime().After(newest) {
				return changes, nil
			}
			transaction = p.next
		case *replication.RowsEvent:
			if transaction != p.lost && string(e.Table.Table) == "orders" {
				changes = append(changes, changesOf(e, p.next)...)
			}
		}
		// The server repeats a file's first event at the start of each reading.
		p.next.Pos = max(p.next.Pos, event.Header.LogPos)
	}
	return changes, nil
}

func changesOf(e *replication.RowsEvent, at mysql.Position) []change {
	var changes []change
	for i, row := range e.Rows {
		c := change{ID: row[0].(int64), Status: row[1].(string), Cents: row[2].(int64), File: at.Name, Pos: int64(at.Pos), Row: int64(i)}
		switch {
		case e.Type() == replication.EnumRowsEventTypeInsert:
			c.Op = "c"
		case e.Type() == replication.EnumRowsEventTypeDelete:
			c.Op = "d"
		case i%2 == 1:
			c.Op = "u"
		default: // the row before an update
			continue
		}
		changes = append(changes, c)
	}
	return changes
}

func (p *Pipeline) logEnd(ctx context.Context) (end mysql.Position, err error) {
	const query = "SELECT LOCAL->>'$.binary_log_file', LOCAL->>'$.binary_log_position' FROM performance_schema.log_status"
	err = p.server.DB.QueryRowContext(ctx, query).Scan(&end.Name, &end.Pos)
	return end, err
}
