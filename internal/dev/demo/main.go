// Demo starts a MySQL and a pipeline into a Delta table, has the pipeline lose a transaction, and shows rowproof naming it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	d := demo{out: os.Stdout}
	flag.StringVar(&d.rowproof, "rowproof", "rowproof", "the command to show")
	flag.StringVar(&d.mysqld, "mysqld", "mysqld", "the server program of MySQL 8 or later")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := d.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}
