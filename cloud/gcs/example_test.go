package gcs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/cloud/gcs"
	"github.com/rowproof/rowproof/verify"
)

func ExampleEnable() {
	ctx := gcs.Enable(context.Background())
	const snapshot = "gs://bucket/shop/monday"
	if _, err := baseline.Create(ctx, "../../examples/shop-dump", snapshot, baseline.Options{}); err != nil {
		log.Fatal(err)
	}
	report, err := verify.Intact(ctx, snapshot, verify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	// Output: match
}
