// Package pushdown has engines hash their own rows, and narrows two tables to
// the buckets in which the sums differ. Only those rows need to be read.
package pushdown

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

// Traffic counts what engines have sent.
type Traffic struct{ Rows, Bytes atomic.Int64 }

// ErrUnhashed reports a key that an engine could not hash, so that its row is in no bucket.
var ErrUnhashed = errors.New("a key is too long for the engine to hash")

// Engine is a [Side] that a Remote works out.
type Engine struct {
	*rows.Remote
	Queries *dialect.Queries
	Where   string
	Traffic *Traffic
}

func (e Engine) ask(ctx context.Context, whole bool, statement func(string) string, columns int, take func([]string) error) error {
	var mu sync.Mutex
	err := e.Ask(ctx, whole, e.Where, statement, func(row []string) error {
		if len(row) != columns {
			return fmt.Errorf("the answer has %d columns, and should have %d", len(row), columns)
		}
		for _, cell := range row {
			e.Traffic.Bytes.Add(int64(1 + len(cell)))
		}
		mu.Lock()
		defer mu.Unlock()
		return take(row)
	})
	if err != nil {
		return fmt.Errorf("%s could not hash the rows: %w. To read the rows instead: --pushdown off", e.Dialect.Title, err)
	}
	return nil
}

// Sums implements [Side].
func (e Engine) Sums(ctx context.Context, within dialect.Buckets, bits int) (map[uint64]Sum, error) {
	sums, unhashed := make(map[uint64]Sum), false
	err := e.ask(ctx, false, func(source string) string { return e.Queries.Sums(source, within, bits) }, 4, func(row []string) error {
		bucket, errBucket := strconv.ParseInt(row[0], 10, 64)
		rows, errRows := strconv.ParseInt(row[1], 10, 64)
		if err := errors.Join(errBucket, errRows); err != nil || rows == 0 {
			return err
		}
		part, sum := Sum{Rows: rows}, sums[uint64(bucket)]
		for i, text := range row[2:] {
			if text == "" || strings.HasPrefix(text, "-") {
				part.Unhashed = true
				continue
			}
			half, err := parseWide(text)
			if err != nil {
				return err
			}
			part.halves[i] = half
		}
		sum.Add(part)
		sums[uint64(bucket)], unhashed = sum, unhashed || bucket < 0
		return nil
	})
	if err == nil && unhashed {
		err = ErrUnhashed
	}
	return sums, err
}

// Count counts the rows that pass the filter, in the sample or not.
func (e Engine) Count(ctx context.Context) (total int64, err error) {
	err = e.ask(ctx, false, e.Queries.Count, 1, func(row []string) error {
		rows, err := strconv.ParseInt(row[0], 10, 64)
		total += rows
		return err
	})
	return total, err
}

// Census is the odd keys among some rows.
type Census struct{ NullKeyRows, RepeatedKeys, RepeatedRows int64 }

// Census counts them outside some buckets.
func (e Engine) Census(ctx context.Context, outside dialect.Buckets) (c Census, err error) {
	err = e.ask(ctx, true, func(source string) string { return e.Queries.Census(source, outside) }, 3, func(row []string) error {
		keys, errKeys := strconv.ParseInt(row[1], 10, 64)
		rows, errRows := strconv.ParseInt(row[2], 10, 64)
		if row[0] == "1" {
			c.NullKeyRows = rows
		} else {
			c.RepeatedKeys, c.RepeatedRows = keys, rows
		}
		return errors.Join(errKeys, errRows)
	})
	return c, err
}
