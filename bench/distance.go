package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// farTrip is the round trip to a server or a bucket in another region.
const farTrip = 20 * time.Millisecond

// distance runs the jobs on 2,000 tiny tables and on the orders, directly and through a proxy that delays each byte.
func (b *bench) distance(ctx context.Context) error {
	tiny, err := b.loadShape(ctx, tinyTables)
	if err != nil {
		return err
	}
	orders, err := b.loadOrders(ctx, b.rows)
	if err != nil {
		return err
	}
	far, err := testserver.Away(ctx, b.server.Addr, farTrip)
	if err != nil {
		return err
	}
	defer far.Close()
	compare := func(name string, near *job) comparison {
		near.name = "The same, on loopback"
		return comparison{ours: &job{name: name, command: strings.ReplaceAll(near.command, b.server.Addr, far.Addr), want: near.want}, peer: near}
	}

	if _, err := b.shell(ctx, "rowproof baseline --no-defaults "+tiny.url()+" "+tiny.name+"/live"); err != nil {
		return err
	}
	verify := "rowproof verify --no-defaults --threads 2 " + tiny.name + "/live --source " + tiny.url()
	all := []comparison{
		compare("`checksum` of 2,000 tables", tiny.checksum()),
		compare("`baseline` of them", &job{command: "rowproof baseline --no-defaults --threads 2 " + tiny.url() + " out", want: tiny.digest}),
		compare("`verify --source` of them", &job{command: verify, want: "^match"}),
		compare("`checksum` of the orders", orders.checksum()),
	}
	if err := b.measure(ctx, jobsOf(all)...); err != nil {
		return err
	}

	stop, err := b.keepLogging(ctx)
	if err != nil {
		return err
	}
	defer stop()
	busy := compare("`verify --source` of the 2,000, while another table is written to", &job{command: verify, want: "^match"})
	if err := b.measure(ctx, busy.ours, busy.peer); err != nil {
		return err
	}
	printComparisons(fmt.Sprintf("A server %s away", farTrip), append(all, busy))
	return nil
}

// keepLogging commits 100 transactions a second in a database of its own, for at most an hour.
func (b *bench) keepLogging(ctx context.Context) (stop func(), _ error) {
	const table = "CREATE DATABASE elsewhere; CREATE TABLE elsewhere.t (id INT PRIMARY KEY AUTO_INCREMENT);\n"
	return b.background(ctx, "", table+strings.Repeat("INSERT INTO elsewhere.t VALUES (); DO SLEEP(0.01);\n", 3600*100))
}
