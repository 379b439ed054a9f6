package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const tinyTables = "2,000 tables of 10 rows"

// shape is a table that stresses something other than the orders do.
type shape struct {
	name    string
	columns string
	// values makes a row from n, which counts from 1, and h, its SHA-256 in hex.
	values       string
	rows, tables int
	halves       []string
}

func (b *bench) allShapes() []shape {
	byID := func(rows int) []string {
		return []string{fmt.Sprintf("id <= %d", rows/2), fmt.Sprintf("id > %d", rows/2)}
	}
	const order, orderValues = "total DECIMAL(12,2), note VARCHAR(64)", "CRC32(h) % 500000 / 100, LEFT(h, 10 + n % 50)"
	wide, wideValues := "id INT PRIMARY KEY", "n"
	for i := 1; i < 200; i++ {
		wide += fmt.Sprintf(", c%d %s", i, []string{"INT", "VARCHAR(20)", "DECIMAL(9,2)", "DATE"}[i%4])
		number := fmt.Sprintf("CRC32(CONCAT(h, %d))", i)
		wideValues += ", " + []string{number + " % 100000", fmt.Sprintf("SUBSTR(h, %d, 8)", i%50+1), number + " % 99999 / 100", "FROM_DAYS(737000 + " + number + " % 900)"}[i%4]
	}
	many, few, blobs := b.rows*2, b.rows/20, b.rows/10_000
	return []shape{
		{"Three integers", "id INT PRIMARY KEY, a INT, b BIGINT", "n, n % 1000, CRC32(h)", many, 1, byID(many)},
		{"200 columns", wide, wideValues, few, 1, byID(few)},
		{"1 MB blobs", "id INT PRIMARY KEY, b LONGBLOB", "n, AES_ENCRYPT(REPEAT(h, 15625), h, h)", blobs, 1, byID(blobs)},
		{"A UUID key", "id CHAR(36) PRIMARY KEY, " + order, "BIN_TO_UUID(UNHEX(LEFT(h, 32))), " + orderValues, b.rows / 2, 1, []string{"id < '8'", "id >= '8'"}},
		{"A skewed composite key", "shop INT, id INT, " + order + ", PRIMARY KEY (shop, id)", "IF(n % 20, 1, n), n, " + orderValues, b.rows, 1,
			[]string{fmt.Sprintf("shop = 1 AND id <= %d", b.rows*10/19), fmt.Sprintf("(shop = 1 AND id > %d OR shop > 1)", b.rows*10/19)}},
		{"No key", "id INT, " + order, "n, " + orderValues, b.rows, 1, nil},
		{tinyTables, "id INT PRIMARY KEY, " + order, "n, " + orderValues, 10, 2000, nil},
	}
}

func (s shape) script(database string) (script string, tables []string) {
	script = fmt.Sprintf(`CREATE DATABASE %s; USE %[1]s; SET cte_max_recursion_depth = 1000000000, block_encryption_mode = 'aes-128-cbc', sql_mode = '';
		CREATE TABLE t0 (%s); INSERT INTO t0 WITH RECURSIVE ns (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ns WHERE n < %d)
		SELECT %s FROM (SELECT n, SHA2(n, 256) AS h FROM ns LIMIT 1000000000) AS seeded; ANALYZE TABLE t0;`, database, s.columns, s.rows, s.values)
	for i := range s.tables {
		if tables = append(tables, fmt.Sprintf("t%d", i)); i > 0 {
			script += fmt.Sprintf("\nCREATE TABLE t%d LIKE t0; INSERT INTO t%[1]d SELECT * FROM t0;", i)
		}
	}
	return script, tables
}

// loadShape loads a shape once.
func (b *bench) loadShape(ctx context.Context, name string) (*dataset, error) {
	if d := b.loaded[name]; d != nil {
		return d, nil
	}
	shapes := b.allShapes()
	at := slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })
	d := &dataset{name: fmt.Sprintf("shape%d", at), halves: shapes[at].halves}
	var script string
	script, d.tables = shapes[at].script(d.name)
	b.loaded[name] = d
	return d, b.load(ctx, d, script, true)
}

func (b *bench) wants(shape string) bool { return strings.Contains(shape, b.only) }

func (b *bench) shapes(ctx context.Context) error {
	fmt.Printf("\n## Other shapes\n\n| Table | `checksum` | `baseline` | `verify` | `verify --source` | Most MB |\n|---|---|---|---|---|---|\n")
	for _, s := range b.allShapes() {
		if !b.wants(s.name) {
			continue
		}
		d, err := b.loadShape(ctx, s.name)
		if err != nil {
			return err
		}
		crc, errCRC := d.crc()
		convert, errConvert := d.convert("rows.csv")
		hash, errHash := d.hash()
		checksum := d.checksum()
		all := []comparison{{ours: checksum, peer: crc}, {ours: d.baseline(), peer: convert}, {ours: d.verify(), peer: hash}, {ours: d.verifySource(), peer: checksum}}
		if err := errors.Join(errCRC, errConvert, errHash, b.measure(ctx, jobsOf(all)...)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		line, peak := "| "+s.name, 0.0
		for _, c := range all {
			line, peak = line+fmt.Sprintf(" | **%.2f** (%.2f s)", c.ratio(), c.ours.wall()), max(peak, c.ours.peakMB)
		}
		fmt.Printf("%s | %.0f |\n", line, peak)
	}
	if !b.wants("orders") {
		return nil
	}
	return b.ordersInOtherForms(ctx)
}

func (b *bench) ordersInOtherForms(ctx context.Context) error {
	d, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	if _, err := b.shell(ctx, fmt.Sprintf(`set -e; cd %s; mkdir packed; cp dump/metadata dump/*-schema*.sql packed
		zstd -q dump/%[1]s.orders.sql -o packed/%[1]s.orders.sql.zst; zstd -q rows.csv
		duckdb -c "COPY (FROM 'plain.parquet') TO 'whole.parquet' (COMPRESSION zstd, ROW_GROUP_SIZE %[2]d);
			COPY (FROM 'changed.parquet') TO 'whole-changed.parquet' (COMPRESSION zstd, ROW_GROUP_SIZE %[2]d)"`, d.name, 2*b.rows)); err != nil {
		return err
	}
	secured, packed := d.checksum(), d.baseline()
	secured.name, secured.command = "`checksum` over TLS", strings.Replace(secured.command, "DISABLED", "REQUIRED", 1)
	packed.name, packed.command = "`baseline` from one zstd dump file", strings.Replace(packed.command, "/dump", "/packed", 1)
	crc, errCRC := d.crc()
	convert, errConvert := d.convert("rows.csv.zst")
	whole, errWhole := d.diff("`diff` of files of one row group", "whole.parquet", "whole-changed.parquet")
	all := []comparison{{ours: secured, peer: crc}, {ours: packed, peer: convert}, whole}
	if err := errors.Join(errCRC, errConvert, errWhole, b.measure(ctx, jobsOf(all)...)); err != nil {
		return err
	}
	printComparisons("The orders in other forms", all)
	return nil
}
