// Command bench times rowproof beside its peers, on a MySQL of its own. Run it with make bench.
package main

import (
	"context"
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

type suite struct {
	name string
	run  func(context.Context) error
}

// suites are in the order in which they run. The last two change the orders.
func (b *bench) suites() []suite {
	return []suite{
		{"orders", b.orders}, {"rewind", b.rewind}, {"shapes", b.shapes}, {"long", b.long}, {"distance", b.distance}, {"bucket", b.bucket}, {"cold", b.cold},
		{"lakes", b.lakes}, {"mysqldump", b.mysqldump}, {"restore", b.restore}, {"scale", b.scale}, {"replica", b.replica}, {"lag", b.lag},
	}
}

func namesOf(suites []suite) string {
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	return strings.Join(names, ",")
}

func run(ctx context.Context) (err error) {
	b := &bench{loaded: make(map[string]*dataset)}
	flag.IntVar(&b.rows, "rows", 2_000_000, "the rows of the orders table; the other tables follow it")
	flag.IntVar(&b.manyRows, "many-rows", 50_000_000, "the rows of the long orders table in the scale suite")
	flag.IntVar(&b.runs, "runs", 5, "the timed runs of each job")
	flag.StringVar(&b.chart, "chart", "", "draw the orders suite into this SVG `FILE`")
	flag.StringVar(&b.only, "shape", "", "measure only the shapes whose names hold this `TEXT`")
	all := b.suites()
	chosen := flag.String("suites", namesOf(all), "the suites to run")
	flag.Parse()
	names := strings.Split(*chosen, ",")
	all = slices.DeleteFunc(all, func(s suite) bool { return !slices.Contains(names, s.name) })
	if len(all) != len(names) {
		return fmt.Errorf("the suites are %s", namesOf(b.suites()))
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
	for _, s := range all {
		if err := s.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
