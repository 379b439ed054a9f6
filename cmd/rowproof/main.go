// Command rowproof proves that a Parquet snapshot holds exactly what a MySQL table held.
package main

import (
	"os"

	"github.com/rowproof/rowproof/cloud/azure"
	"github.com/rowproof/rowproof/cloud/gcs"
	"github.com/rowproof/rowproof/internal/app/cli"
)

func main() {
	cli.TuneCollector()
	ctx := cli.UntilSignal()
	ctx = gcs.Enable(ctx)
	ctx = azure.Enable(ctx)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
