package main

import (
	"context"
	"fmt"
	"strings"
)

// mostMysqldumpRatio is the goal for a mysqldump file's conversion, beside a mydumper folder's.
const mostMysqldumpRatio = 1.3

// mysqldump converts the orders from a mysqldump file, and from a mydumper folder that is stored alike.
func (b *bench) mysqldump(ctx context.Context) error {
	d, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	_, port, _ := strings.Cut(b.server.Addr, ":")
	_, err = b.shell(ctx, fmt.Sprintf(`set -e; cd %s
		mysqldump --no-defaults -uroot -h127.0.0.1 -P%s --ssl-mode=DISABLED --get-server-public-key \
			--single-transaction --source-data=2 --result-file dump.sql %[1]s
		gzip -k dump.sql
		cp -r dump gzipped; gzip gzipped/*.sql`, d.name, port))
	if err != nil {
		return err
	}
	convert := func(name, source string) *job {
		return &job{name: name, command: "rowproof baseline --threads 2 " + source, want: d.digest}
	}
	folder := convert("A mydumper folder", d.name+"/dump out")
	all := []comparison{
		{ours: convert("A mysqldump file", d.name+"/dump.sql out"), peer: folder},
		{ours: convert("The same, redirected to stdin", "- out <"+d.name+"/dump.sql"), peer: folder},
		{ours: convert("The same with gzip", d.name+"/dump.sql.gz out"), peer: convert("A mydumper folder with gzip", d.name+"/gzipped out")},
	}
	if err := b.measure(ctx, jobsOf(all)...); err != nil {
		return err
	}
	printComparisons("`baseline` of "+d.count+" orders from a dump", all)
	for _, c := range all {
		if c.ratio() > mostMysqldumpRatio {
			fmt.Printf("\n%s misses the goal of %.1f.\n", c.ours.name, mostMysqldumpRatio)
		}
	}
	return nil
}
