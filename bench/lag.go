package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// rowsPerTransaction is that of the writes in both suites of this file.
const rowsPerTransaction = 10

// updates gives count transactions, from the first on. They go round the table.
func updates(first, count, rows int) string {
	var script strings.Builder
	for i := first; i < first+count; i++ {
		from := i * rowsPerTransaction % rows
		fmt.Fprintf(&script, "UPDATE orders SET amount = amount + 1 WHERE id > %d AND id <= %d;\n", from, from+rowsPerTransaction)
	}
	return script.String()
}

func (d *dataset) run(ctx context.Context, script string) (string, error) {
	if err := d.write("script.sql", script); err != nil {
		return "", err
	}
	return d.shell(ctx, d.mysql(d.name)+" <script.sql")
}

// export has DuckDB write the table as it is now into a file with no position.
func (d *dataset) export(ctx context.Context, file string) error {
	_, err := d.shell(ctx, fmt.Sprintf(`set -e; rowproof baseline --no-defaults %s now
		duckdb -c "COPY (FROM 'now/*/*/*.parquet') TO '%s' (COMPRESSION zstd)"; rm -r now`, d.url(), file))
	return err
}

// lag audits copies against a log of 1.8 changes for each row: at the usual size, an hour of 1,000 a second.
func (b *bench) lag(ctx context.Context) error {
	const lastSecond = 1000 / rowsPerTransaction
	d, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	transactions := b.rows * 18 / 10 / rowsPerTransaction
	if err := d.export(ctx, "old.parquet"); err != nil {
		return err
	}
	status, err := d.run(ctx, "DO SLEEP(3); FLUSH BINARY LOGS; DO SLEEP(3); SELECT @@datadir; SHOW BINARY LOG STATUS;\n"+updates(0, transactions-lastSecond, b.rows))
	if err != nil {
		return err
	}
	fields := strings.Fields(status)
	folder, file, offset := fields[0], fields[1], fields[2]
	if err := d.export(ctx, "recent.parquet"); err != nil {
		return err
	}
	if _, err := d.run(ctx, updates(transactions-lastSecond, lastSecond, b.rows)); err != nil {
		return err
	}
	if err := d.export(ctx, "current.parquet"); err != nil {
		return err
	}
	// The files' time must be in the log that is measured, or the older ones would be read too.
	if _, err := b.shell(ctx, fmt.Sprintf(`touch -d "@$(($(od -An -tu4 -j4 -N4 %s%s) + 2))" old.parquet`, folder, file)); err != nil {
		return err
	}

	check := func(name, copy, flags, want string) *job {
		command := fmt.Sprintf("rowproof verify --no-defaults --threads 2 %s --source %s --table orders %s", copy, d.url(), flags)
		return &job{name: name, command: command, want: "^match: .* equal to the source as it " + want}
	}
	scan := check("A copy that is up to date", "current.parquet", "", "is now")
	printer := &job{name: "`mysqlbinlog -v`", want: "^printed", command: fmt.Sprintf(
		`cd %s; mysqlbinlog --no-defaults -v --base64-output=decode-rows $(sed -n '/%s/,$p' binlog.index) >/dev/null && echo printed`, folder, file)}
	checks := []*job{
		check("A second behind, with the horizon an hour ago", "recent.parquet", "--since "+file+":"+offset, "was"),
		check("An hour behind, with no flag", "old.parquet", "", "was"),
		check("The same with `--memory 64MiB`", "old.parquet", "--memory 64MiB", "was"),
	}
	if err := b.measure(ctx, append(checks, scan, printer)...); err != nil {
		return err
	}
	fmt.Printf("\n## Auditing a copy of %s orders against %d changes\n\nThe scan alone takes %.2f s and %.0f MB, and %s %.2f s.\n\n",
		d.count, transactions*rowsPerTransaction, scan.wall(), scan.peakMB, printer.name, printer.wall())
	fmt.Printf("| Copy | Beyond the scan, as a ratio to mysqlbinlog | Seconds | CPU, s | MB |\n|---|---|---|---|---|\n")
	for _, c := range checks {
		fmt.Printf("| %s | **%.2f** | %.2f | %.2f | %.0f |\n", c.name, (c.wall()-scan.wall())/printer.wall(), c.wall(), c.cpu(), c.peakMB)
	}
	return nil
}

// replica checks a second server while it applies about 1,000 changes a second.
func (b *bench) replica(ctx context.Context) error {
	d, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	server, err := testserver.Launch(ctx, "mysqld", append(serverFlags(), "--server-id=2", "--relay-log=relay", "--report-host=127.0.0.1")...)
	if err != nil {
		return err
	}
	defer server.Stop()
	replica := &bench{dir: b.dir, server: server}
	if err := b.seed(ctx, d, replica); err != nil {
		return err
	}

	stop, err := d.keepWriting(ctx)
	if err != nil {
		return err
	}
	defer stop()
	var all []comparison
	for _, delay := range []string{"0", "1"} {
		if _, err := b.shell(ctx, replica.mysql("")+" -e 'STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = "+delay+"; START REPLICA'"); err != nil {
			return err
		}
		c := comparison{
			ours: &job{name: "`verify` of a replica with SOURCE_DELAY=" + delay, want: "^match: .* equal to the source",
				command: fmt.Sprintf("rowproof verify --no-defaults --threads 2 %s?ssl-mode=DISABLED --source %s", server.URL(d.name), d.url())},
			peer: &job{name: "pt-table-checksum", want: "^0\t" + d.count + "\n", command: b.checksumReplica(d, replica)},
		}
		if err := b.measure(ctx, c.ours, c.peer); err != nil {
			return err
		}
		all = append(all, c)
	}
	printComparisons("A replica of "+d.count+" orders, under writes", all)
	return nil
}

// checksumReplica prints how many chunks differ, and how many rows they all have.
// Debian's pt-table-checksum cannot find a replica of MySQL 8.4, so the script waits for it and asks it, as the tool would.
func (b *bench) checksumReplica(d *dataset, replica *bench) string {
	_, port, _ := strings.Cut(b.server.Addr, ":")
	return fmt.Sprintf(`set -e
		pt-table-checksum --no-version-check --recursion-method=none --no-check-binlog-format --replicate pair.checksums --databases %s h=127.0.0.1,P=%s,u=checker >/dev/null
		written=$(%s -e 'SELECT @@global.gtid_executed')
		%s -e "DO WAIT_FOR_EXECUTED_GTID_SET('$written', 600); SELECT SUM(this_crc <> master_crc OR this_cnt <> master_cnt), SUM(this_cnt) FROM pair.checksums"`,
		d.name, port, b.mysql(""), replica.mysql(""))
}

// seed gives a new server the table, and has it replicate from there on.
func (b *bench) seed(ctx context.Context, d *dataset, replica *bench) error {
	_, port, _ := strings.Cut(b.server.Addr, ":")
	_, err := b.shell(ctx, fmt.Sprintf(`set -e
		%[2]s -e 'RESET BINARY LOGS AND GTIDS'
		mysqldump --no-defaults -uroot -h127.0.0.1 -P%[3]s --ssl-mode=DISABLED --get-server-public-key --single-transaction --databases %[4]s | %[2]s
		%[2]s -e "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %[3]s, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"
		%[1]s -e "CREATE USER checker IDENTIFIED WITH mysql_native_password BY ''; GRANT ALL ON *.* TO checker"`, b.mysql(""), replica.mysql(""), port, d.name))
	return err
}

// keepWriting updates the table until stop is called, and for at most an hour.
func (d *dataset) keepWriting(ctx context.Context) (stop func(), _ error) {
	const perSecond = 1000 / rowsPerTransaction
	script := strings.ReplaceAll(updates(0, 3600*perSecond, d.rows), ";\n", fmt.Sprintf("; DO SLEEP(%g);\n", 1.0/perSecond))
	return d.background(ctx, d.name, script)
}

// background runs a script until stop is called.
func (b *bench) background(ctx context.Context, database, script string) (stop func(), _ error) {
	running, cancel := context.WithCancel(ctx)
	client := strings.Fields(b.mysql(database))
	writer := exec.CommandContext(running, client[0], client[1:]...)
	writer.Stdin = strings.NewReader(script)
	if err := writer.Start(); err != nil {
		cancel()
		return nil, err
	}
	return func() {
		cancel()
		_ = writer.Wait() // it has been killed
	}, nil
}
