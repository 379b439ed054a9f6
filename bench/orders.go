package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// loadOrders loads orders.sql once for each size, with a second snapshot and DuckDB's files for the diffs.
func (b *bench) loadOrders(ctx context.Context, rows int) (*dataset, error) {
	name := fmt.Sprintf("orders%d", rows)
	if d := b.loaded[name]; d != nil {
		return d, nil
	}
	d := &dataset{name: name, tables: []string{"orders"}, halves: []string{fmt.Sprintf("id <= %d", rows/2), fmt.Sprintf("id > %d", rows/2)}}
	script := strings.NewReplacer("EXISTS bench", "EXISTS "+name, "USE bench", "USE "+name).Replace(string(b.ordersSQL))
	if err := b.load(ctx, d, fmt.Sprintf("SET @rows = %d;\n%s", rows, script), rows == b.rows); err != nil {
		return nil, err
	}
	// The changed snapshot comes from the dump too, with another customer in some rows.
	_, err := b.shell(ctx, fmt.Sprintf(`set -e; cd %s; mkdir edited; cp dump/metadata dump/*-schema*.sql edited
		awk '/^\(/ && ++n %% %d == 7 { sub(/,/, ",1") } 1' dump/%[1]s.orders.sql >edited/%[1]s.orders.sql
		rowproof baseline edited changed; rm -r edited
		duckdb -c "SET memory_limit = '8GB'; COPY (FROM 'snapshot/*/*/*.parquet') TO 'plain.parquet' (COMPRESSION zstd);
			COPY (FROM 'changed/*/*/*.parquet') TO 'changed.parquet' (COMPRESSION zstd);
			COPY (FROM 'changed.parquet' ORDER BY hash(id)) TO 'shuffled.parquet' (COMPRESSION zstd)"`, name, rows/changes))
	b.loaded[name] = d
	return d, err
}

func (d *dataset) diffs() (all []comparison, err error) {
	for _, sides := range [][3]string{
		{"`diff` of two snapshots", "snapshot", "changed"},
		{"`diff` of two DuckDB files", "plain.parquet", "changed.parquet"},
		{"`diff`, one file shuffled", "plain.parquet", "shuffled.parquet"},
		{"`diff` of a snapshot and a shuffled file", "snapshot", "shuffled.parquet"},
	} {
		c, errDiff := d.diff(sides[0], sides[1], sides[2])
		all, err = append(all, c), errors.Join(err, errDiff)
	}
	return all, err
}

func (b *bench) orders(ctx context.Context) error {
	d, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	_, port, _ := strings.Cut(b.server.Addr, ":")
	if _, err := b.shell(ctx, b.mysql("")+` -e "CREATE USER percona IDENTIFIED WITH mysql_native_password BY ''; GRANT ALL ON *.* TO percona"`); err != nil {
		return err
	}
	percona := &job{name: "pt-table-checksum", want: `\s` + d.count + `\s`, command: fmt.Sprintf(
		"pt-table-checksum --no-version-check --recursion-method=none --no-check-binlog-format --databases %s h=127.0.0.1,P=%s,u=percona", d.name, port)}
	// Keeping its output would count toward its CPU, so the server says how many rows it sent.
	client := &job{name: "`mysql --quick`", want: `\s` + d.count + `\n`, command: b.mysql(d.name) + ` --quick -e 'SELECT * FROM orders' >/dev/null && ` + b.mysql("") +
		` -e 'SELECT "sent", SUM_ROWS_SENT DIV COUNT_STAR FROM performance_schema.events_statements_summary_by_digest WHERE QUERY_SAMPLE_TEXT = "SELECT * FROM orders"'`}
	crc, errCRC := d.crc()
	convert, errConvert := d.convert("rows.csv")
	hash, errHash := d.hash()
	diffs, errDiffs := d.diffs()
	if err := errors.Join(errCRC, errConvert, errHash, errDiffs); err != nil {
		return err
	}
	checksum := d.checksum()
	all := append([]comparison{
		{ours: checksum, peer: crc}, {ours: checksum, peer: percona}, {ours: checksum, peer: client, byCPU: true},
		{ours: d.baseline(), peer: convert}, {ours: d.verify(), peer: hash}, {ours: d.verifySource(), peer: checksum},
	}, diffs...)
	if err := b.measure(ctx, jobsOf(all)...); err != nil {
		return err
	}
	printComparisons(d.count+" orders", all)
	sizes, err := b.shell(ctx, fmt.Sprintf(`cat %s/snapshot/*/*/*.parquet | wc -c; wc -c <%[1]s/orders.parquet`, d.name))
	if err != nil {
		return err
	}
	var ours, theirs float64
	if _, err := fmt.Sscan(sizes, &ours, &theirs); err != nil {
		return err
	}
	fmt.Printf("\nThe snapshot takes %.1f MB, and DuckDB's file %.1f MB.\n", ours/1e6, theirs/1e6)
	return b.draw([]comparison{all[0], all[1], all[3], all[4], all[6], all[8]})
}

// rewind updates every row of a table of half the size, and gets its earlier digest back.
func (b *bench) rewind(ctx context.Context) error {
	const transactions = 1000
	rows := b.rows / 2
	d, err := b.loadOrders(ctx, rows)
	if err != nil {
		return err
	}
	script := "FLUSH BINARY LOGS; SELECT @@datadir; SHOW BINARY LOG STATUS;\n"
	for i := range transactions {
		script += fmt.Sprintf("UPDATE orders SET amount = amount + 1 WHERE id > %d AND id <= %d;\n", rows*i/transactions, rows*(i+1)/transactions)
	}
	if err := b.write("changes.sql", script); err != nil {
		return err
	}
	status, err := b.shell(ctx, b.mysql(d.name)+" <changes.sql")
	if err != nil {
		return err
	}
	fields := strings.Fields(status)
	folder, file, position := fields[0], fields[1], fields[len(fields)-1]
	printer := &job{name: "`mysqlbinlog -v`", want: "^printed", command: "mysqlbinlog --no-defaults -v --base64-output=decode-rows " + folder + file + " >/dev/null && echo printed"}
	rewound := &job{name: "`checksum --at`, with its scan", command: d.checksum().command + " --at " + position, want: d.digest}
	tight := &job{name: "The same with `--memory 64MiB`", command: rewound.command + " --memory 64MiB", want: d.digest}
	all := []comparison{{ours: rewound, peer: printer}, {ours: tight, peer: printer}}
	if err := b.measure(ctx, jobsOf(all)...); err != nil {
		return err
	}
	printComparisons("Rewinding "+d.count+" updated rows", all)
	return nil
}
