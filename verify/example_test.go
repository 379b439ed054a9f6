package verify_test

import (
	"context"
	"fmt"
	"os"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/verify"
)

// Snapshot a mydumper folder, then prove the snapshot.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "snapshot")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = os.RemoveAll(dir) }()

	if _, err := baseline.Create(ctx, "../examples/shop-dump", dir, baseline.Options{}); err != nil {
		fmt.Println(err)
		return
	}
	report, err := verify.Intact(ctx, dir, verify.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, table := range report.Tables {
		fmt.Println(table.TableName, table.Verdict, table.Target.Rows)
	}
	// Output:
	// shop.customers match 40
	// shop.orders match 200
}
