package diff_test

import (
	"context"
	"fmt"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
)

// Compare two sets of rows of your own.
func ExampleCompare() {
	prices := func(rows ...[][]byte) diff.Side {
		scan := func(_ context.Context, emit func(consistency.Row) error) error {
			for _, values := range rows {
				if err := emit(consistency.NewRow(values)); err != nil {
					return err
				}
			}
			return nil
		}
		columns := []consistency.Column{{Name: "id", Type: "int"}, {Name: "price", Type: "decimal(6,2)"}}
		return diff.Side{Table: consistency.Table{Columns: columns, Key: []string{"id"}}, Parts: []consistency.Part{{Scan: scan}}}
	}
	source := prices([][]byte{[]byte("1"), []byte("9.99")}, [][]byte{[]byte("2"), []byte("5.00")})
	target := prices([][]byte{[]byte("1"), []byte("10.00")}, [][]byte{[]byte("2"), []byte("50.00")})

	report, err := diff.Compare(context.Background(), source, target, diff.Options{Rules: []string{"tolerance=0.01:price"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer report.Differences.Close()
	for d, err := range report.Differences.All() {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(report.Verdict, d.Kind, *d.Key[0], *d.Cells[0].Source, *d.Cells[0].Target)
	}
	// Output: mismatch changed 2 5.00 50.00
}
