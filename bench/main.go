// Command bench times rowproof beside its peers, on a MySQL of its own. Run it with make bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// serverFlags let pt-table-checksum log in, which uses the older method.
func serverFlags() []string {
	return []string{"--innodb-buffer-pool-size=8G", "--innodb-redo-log-capacity=2G", "--mysql-native-password=ON"}
}

func run(ctx context.Context) (err error) {
	b := &bench{loaded: make(map[string]*dataset)}
	flag.IntVar(&b.rows, "rows", 2_000_000, "the rows of the orders table; the other tables follow it")
	flag.IntVar(&b.runs, "runs", 5, "the timed runs of each job")
	flag.StringVar(&b.chart, "chart", "", "draw the orders suite into this SVG `FILE`")
	flag.StringVar(&b.only, "shape", "", "measure only the shapes whose names hold this `TEXT`")
	chosen := flag.String("suites", "orders,rewind,shapes", "any of orders, rewind, shapes, scale, long, lakes, mysqldump, restore, replica and lag; the last two change the orders, so name them last")
	flag.Parse()
	suites := map[string]func(context.Context) error{"orders": b.orders, "rewind": b.rewind, "shapes": b.shapes, "scale": b.scale, "long": b.long, "distance": b.distance, "cold": b.cold, "lakes": b.lakes, "mysqldump": b.mysqldump, "restore": b.restore, "replica": b.replica, "lag": b.lag}
	names := strings.Split(*chosen, ",")
	if slices.ContainsFunc(names, func(name string) bool { return suites[name] == nil }) {
		return errors.New("the suites are orders, rewind, shapes, scale, long, lakes, mysqldump, restore, replica and lag")
	}

	if b.ordersSQL, err = os.ReadFile("bench/orders.sql"); err != nil {
		return fmt.Errorf("%w; run from the repository's root", err)
	}
	if b.dir, err = os.MkdirTemp("", "rowproof-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if b.server, err = testserver.Launch(ctx, "mysqld", serverFlags()...); err != nil {
		return err
	}
	defer b.server.Stop()
	for _, name := range names {
		if err := suites[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
