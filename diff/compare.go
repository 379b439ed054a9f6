// Package diff compares the rows of two tables, and holds the report of a
// check. It knows no engine and no file format.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/internal/work"
)

// Side is one of the two tables. Unless the rule float6 applies, its rows
// should carry [consistency.Row.Floats]; without them a FLOAT is what its text says.
type Side struct {
	Table consistency.Table
	Parts []consistency.Part
	// Threads is how many parts may be scanned at once. The default is the CPU count.
	Threads int
}

// Options adjust [Compare].
type Options struct {
	// Float6 compares FLOAT columns by the six digits that MySQL prints.
	Float6 bool
}

// Result is a comparison's report, and the sum of each side's unchanged rows.
type Result struct {
	Report         TableReport
	Source, Target consistency.Hasher
}

// Compare reads both sides once, at the same time, and compares them as
// multisets of rows. Columns pair by name. The report has the target's name.
func Compare(ctx context.Context, source, target Side, opts Options) (Result, error) {
	p, err := pairColumns(source.Table.Columns, target.Table.Columns, opts)
	if err != nil {
		return Result{}, err
	}
	var sourceSums, targetSums sums
	var sides sync.WaitGroup
	sides.Go(func() { sourceSums.scan(ctx, source, p.source) })
	targetSums.scan(ctx, target, p.target)
	sides.Wait()
	if err := cmp.Or(sourceSums.err, targetSums.err); err != nil {
		return Result{}, err
	}

	r := NewTableReport(target.Table.TableName, source.Table.Key)
	r.Source = &Totals{Rows: sourceSums.whole.Count(), Digest: sourceSums.whole.Digest()}
	r.Target = &Totals{Rows: targetSums.whole.Count(), Digest: targetSums.whole.Digest()}
	r.Coverage.SkippedColumns = append(r.Coverage.SkippedColumns, slices.Concat(p.sourceOnly, p.targetOnly)...)
	if len(p.float6) > 0 {
		r.Rules = append(r.Rules, Rule{"float6", p.float6})
	}
	r.Verdict, r.Reason, r.Detail = p.judge(&sourceSums.compared, &targetSums.compared)
	return Result{r, sourceSums.whole, targetSums.whole}, nil
}

func (p *pairing) judge(source, target *consistency.Hasher) (Verdict, Reason, string) {
	verdict, reason, rows := Match, Reason(""), ""
	switch {
	case source.Count() != target.Count():
		verdict, reason, rows = Mismatch, RowsDiffer, fmt.Sprintf("the row count is %d in the source and %d in the target", source.Count(), target.Count())
	case source.Digest() == target.Digest():
	case len(p.respelled) > 0:
		verdict, reason = Inconclusive, TypesDiffer
		rows = "the rows differ, perhaps only in spelling, since these types do: " + strings.Join(p.respelled, ", ")
	default:
		verdict, reason, rows = Mismatch, RowsDiffer, "the row counts are equal, and some values differ"
	}
	var lacks []string
	if len(p.sourceOnly) > 0 {
		lacks = append(lacks, "the target lacks the columns: "+strings.Join(p.sourceOnly, ", "))
	}
	if len(p.targetOnly) > 0 {
		lacks = append(lacks, "the source lacks the columns: "+strings.Join(p.targetOnly, ", "))
	}
	if len(lacks) == 0 {
		return verdict, reason, rows
	}
	return Mismatch, ColumnsDiffer, strings.Join(lacks, "; ") + "; in the shared columns " + cmp.Or(rows, "the rows are equal")
}

// sums are the digests of one side.
type sums struct {
	mu              sync.Mutex
	whole, compared consistency.Hasher
	err             error
}

// scan stops at an error, but lets running parts end: cancelling a live scan
// would cost its connection, which other tables need.
func (s *sums) scan(ctx context.Context, side Side, view projection) {
	err := work.Each(ctx, side.Threads, len(side.Parts), func(ctx context.Context, i int) error {
		s.mu.Lock()
		failed := s.err != nil
		s.mu.Unlock()
		if failed {
			return nil
		}
		var whole, compared consistency.Hasher
		project := view.start()
		err := side.Parts[i].Scan(ctx, func(row consistency.Row) error {
			if whole.AddRow(row.Text); project == nil {
				return nil
			}
			text, err := project(row)
			compared.AddRow(text)
			return err
		})
		if project == nil {
			compared = whole
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.whole.Merge(&whole)
		s.compared.Merge(&compared)
		s.err = cmp.Or(s.err, err)
		return nil
	})
	s.err = cmp.Or(err, s.err)
}
