package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const (
	// poolsPerTable is how many times the buffer pool the orders take.
	poolsPerTable = 4
	// The application has so many clients, and each begins a transaction at this interval.
	clients, interval = 4, 8 * time.Millisecond
	idleTime          = 3 * time.Second
)

// cold scans a table that the buffer pool cannot hold, on a server that bypasses the kernel's cache, beside an application.
func (b *bench) cold(ctx context.Context) error {
	own := &bench{rows: b.rows, runs: b.runs, ordersSQL: b.ordersSQL, loaded: make(map[string]*dataset)}
	var err error
	if own.dir, err = os.MkdirTemp(b.dir, "cold"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(own.dir) }()
	own.server, err = testserver.Launch(ctx, "mysqld", append(serverFlags(),
		"--innodb-flush-method=O_DIRECT", "--innodb-buffer-pool-size=1G", "--innodb-buffer-pool-instances=1", "--innodb-buffer-pool-chunk-size=1M")...)
	if err != nil {
		return err
	}
	defer own.server.Stop()
	d, err := own.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	tableBytes, poolBytes, err := d.shrinkPool(ctx)
	if err != nil {
		return err
	}

	crc, err := d.crc()
	if err != nil {
		return err
	}
	idle := &job{name: "None", command: fmt.Sprintf("sleep %g; echo slept", idleTime.Seconds()), want: "^slept"}
	checksum, oneThread, throttled := d.checksum(), d.checksum(), d.checksum()
	oneThread.name, oneThread.command = "The same with `--threads 1`", strings.Replace(checksum.command, "--threads 2", "--threads 1", 1)
	throttled.name, throttled.command = "The same with `--max-rate 20MiB`", checksum.command+" --max-rate 20MiB"
	jobs := []*job{idle, crc, checksum, oneThread, throttled}
	latencies, err := own.measureBesideApplication(ctx, poolBytes, jobs)
	if err != nil {
		return err
	}

	fmt.Printf("\n## A table of %.0f MB, and a buffer pool of %.0f MB\n\n", float64(tableBytes)/1e6, float64(poolBytes)/1e6)
	fmt.Printf("| Scan | Seconds | MB | The application's median, ms | 99th percentile | Worst |\n|---|---|---|---|---|---|\n")
	for _, j := range jobs {
		sorted := slices.Sorted(slices.Values(latencies[j]))
		at := func(percent int) float64 { return sorted[(len(sorted)-1)*percent/100].Seconds() * 1000 }
		fmt.Printf("| %s | %.2f | %.0f | %.2f | %.2f | %.0f |\n", j.name, j.wall(), j.peakMB, at(50), at(99), at(100))
	}
	return nil
}

func (d *dataset) shrinkPool(ctx context.Context) (tableBytes, poolBytes int64, err error) {
	db := d.server.DB
	err = db.QueryRowContext(ctx, "SELECT DATA_LENGTH FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = 'orders'", d.name).Scan(&tableBytes)
	if err != nil {
		return 0, 0, err
	}
	poolBytes = tableBytes / poolsPerTable >> 20 << 20
	if _, err := db.ExecContext(ctx, "SET GLOBAL innodb_buffer_pool_size = "+strconv.FormatInt(poolBytes, 10)); err != nil {
		return 0, 0, err
	}
	const pageBytes, mostSeconds = 16 << 10, 300
	for range mostSeconds {
		var name string
		var pages int64
		err := db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_total'").Scan(&name, &pages)
		if err != nil || pages*pageBytes <= poolBytes {
			return tableBytes, poolBytes, err
		}
		if err := work.Sleep(ctx, time.Second); err != nil {
			return 0, 0, err
		}
	}
	return 0, 0, fmt.Errorf("the buffer pool did not shrink to %d bytes", poolBytes)
}

// measureBesideApplication is like measure. It gives the time of each of the application's transactions during each job.
func (b *bench) measureBesideApplication(ctx context.Context, poolBytes int64, jobs []*job) (map[*job][]time.Duration, error) {
	const rowBytes = 256
	accounts := int(poolBytes / 2 / rowBytes) // the application's table fills half of the pool
	_, err := b.server.DB.ExecContext(ctx, fmt.Sprintf(`SET sql_log_bin = 0, cte_max_recursion_depth = 1000000000; CREATE DATABASE app;
		CREATE TABLE app.accounts (id INT PRIMARY KEY, balance INT, pad CHAR(200));
		INSERT INTO app.accounts WITH RECURSIVE ns (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ns WHERE n < %d) SELECT n, 0, REPEAT('x', 200) FROM ns`, accounts))
	if err != nil {
		return nil, err
	}
	latencies := make(map[*job][]time.Duration)
	for round := range b.runs + 1 {
		for _, j := range jobs {
			took, err := b.runApplication(ctx, accounts, func() error { return b.once(ctx, j, round > 0) })
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.name, err)
			}
			if round > 0 {
				latencies[j] = append(latencies[j], took...)
			}
		}
	}
	return latencies, nil
}

// runApplication lasts as long as beside does.
func (b *bench) runApplication(ctx context.Context, accounts int, beside func() error) ([]time.Duration, error) {
	ended := make(chan struct{})
	var took [clients][]time.Duration
	var group errgroup.Group
	for i := range clients {
		session, err := b.server.DB.Conn(ctx)
		if err != nil {
			close(ended)
			return nil, err
		}
		group.Go(func() (err error) {
			defer func() { _ = session.Close() }()
			time.Sleep(interval * time.Duration(i) / clients)
			took[i], err = runClient(ctx, session, accounts, ended)
			return err
		})
	}
	group.Go(func() error {
		defer close(ended)
		return beside()
	})
	err := group.Wait()
	return slices.Concat(took[:]...), err
}

// runClient times each transaction from when it was due, so that a stall counts against all that it delays.
func runClient(ctx context.Context, session *sql.Conn, accounts int, ended <-chan struct{}) (took []time.Duration, _ error) {
	for due := time.Now(); ; due = due.Add(interval) {
		began := due
		if wait := time.Until(due); wait > 0 {
			time.Sleep(wait)
			began = time.Now() // the timer's own lateness is not the server's
		}
		select {
		case <-ended:
			return took, nil
		default:
		}
		const transaction = "SELECT SUM(balance) INTO @sum FROM app.accounts WHERE id IN (%d, %d, %d); UPDATE app.accounts SET balance = balance + 1 WHERE id = %d"
		if _, err := session.ExecContext(ctx, fmt.Sprintf(transaction, rand.IntN(accounts), rand.IntN(accounts), rand.IntN(accounts), rand.IntN(accounts))); err != nil {
			return nil, err
		}
		took = append(took, time.Since(began))
	}
}
