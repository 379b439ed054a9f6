package main

import (
	"context"
	"fmt"
)

// long measures the memory that one row of 60 MB takes: where it differs, and where it only passes in the binary log.
func (b *bench) long(ctx context.Context) error {
	const table = "CREATE DATABASE %s; CREATE TABLE %[1]s.t (id INT PRIMARY KEY, v LONGTEXT); INSERT INTO %[1]s.t VALUES (1, %s);"
	const half = "REPEAT('abcdefghij', 3000000)"
	run := func(sql string) error {
		_, err := b.shell(ctx, b.mysql("")+` -e "`+sql+`"`)
		return err
	}
	url := func(database string) string { return b.server.URL(database) + "?ssl-mode=DISABLED" }

	if err := run(fmt.Sprintf(table, "long_small", "'a'")); err != nil {
		return err
	}
	if _, err := b.shell(ctx, "rowproof baseline --no-defaults "+url("long_small")+" long_small"); err != nil {
		return err
	}
	if err := run("UPDATE long_small.t SET v = 'b'"); err != nil {
		return err
	}
	rewind := func(name string) *job {
		command := "rowproof verify --no-defaults --threads 2 long_small --source " + url("long_small")
		return &job{name: name, command: command, want: "(?s)^match.*1 transaction undone"}
	}
	alone := rewind("A rewind of one short row")
	if err := b.measure(ctx, alone); err != nil {
		return err
	}

	both := fmt.Sprintf(table, "long_a", "CONCAT("+half+", 'a', "+half+")") + fmt.Sprintf(table, "long_b", "CONCAT("+half+", 'b', "+half+")")
	if err := run(both); err != nil {
		return err
	}
	past := rewind("The same, past two such rows of other databases")
	differing := &job{name: "`diff` with one such cell that differs", command: "rowproof diff --no-defaults --threads 2 " + url("long_a") + " " + url("long_b"), want: "1 changed"}
	if err := b.measure(ctx, past, differing); err != nil {
		return err
	}
	fmt.Printf("\n## A row of 60 MB\n\n| Job | Seconds | MB |\n|---|---|---|\n")
	for _, j := range []*job{alone, past, differing} {
		fmt.Printf("| %s | %.2f | %.0f |\n", j.name, j.wall(), j.peakMB)
	}
	return nil
}
