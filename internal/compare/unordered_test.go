package compare_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows/columnar"
)

// storedSide is a table that is large enough for a merge. reads counts how often its first row is read by column, in full.
func storedSide(columns string, rows []string, seed uint64) (_ table, reads *atomic.Int64) {
	s, reads := side(columns, rows...), new(atomic.Int64)
	s.Rows[0].Size, s.stored = 1<<30, stored(rows, seed)
	open := s.stored.Files[0].Open
	s.stored.Files[0].Open = func(ctx context.Context, columns []int, from, to int64) (*columnar.Reader, func(), error) {
		if from == 0 && len(columns) == 3 {
			reads.Add(1)
		}
		return open(ctx, columns, from, to)
	}
	return s, reads
}

func shuffle(r *rand.Rand, rows []string) {
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

func TestAMergeOfShuffledRowsGivesThePlainReport(t *testing.T) {
	taken := make(map[string]int)
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		values := []string{null, `{"a": 1}`, `{"a":1}`, "", "a", strings.Repeat("long", 20)}
		row := func(id any) string {
			return fmt.Sprintf("%v|%s|%s", id, values[r.IntN(len(values))], []string{null, "0", "-7"}[r.IntN(3)])
		}
		count, changes := 10+r.IntN(2000), []int{0, 1, 1, 3, 30, 1000}[r.IntN(6)]
		if seed%100 == 0 { // enough for several ranges, and more changes than a sketch gives back
			count, changes = 140_000, 2000
		}
		var rows [2][]string
		for id := range count {
			rows[0] = append(rows[0], row(2*id))
		}
		rows[1] = slices.Clone(rows[0])
		sound := r.IntN(2)
		for range min(changes, count/2) {
			which := r.IntN(2)
			side := &rows[which]
			at := r.IntN(len(*side))
			id, _, _ := strings.Cut((*side)[at], "|")
			switch fault := r.IntN(8); {
			case fault == 0:
				*side = slices.Delete(*side, at, at+1)
			case which == sound || fault < 3:
				(*side)[at] = row(id)
			case fault == 3:
				(*side)[at] = id + "|" + strings.Repeat("too long for a sketch", 200+800*r.IntN(2)) + "|0"
			case fault == 4:
				*side = append(*side, (*side)[at])
			default:
				*side = append(*side, row([]any{id, 2*at + 1, null}[r.IntN(3)]))
			}
		}
		// The sound side's keys are distinct by their order, by a constraint, or not known to be.
		enforced := r.IntN(3) == 0
		if shuffle(r, rows[1-sound]); r.IntN(3) == 0 {
			shuffle(r, rows[sound])
		}
		key := []string{"id", "id", "id", "keyless"}[r.IntN(4)]
		columns := [2]string{key + " int; v text; n int", key + " int; v text; n int"}
		if changes < 10 && r.IntN(2) == 0 { // among many rows with no key, either spelling of one might be listed
			columns[1] = key + " int; v json; n int"
		}
		opts := diff.Options{MaxDifferences: diff.AllDifferences, Memory: []int64{0, 1 << 20}[r.IntN(2)]}
		if key == "id" && r.IntN(6) == 0 { // a constraint then keeps it distinct, but not free of NULL
			opts.Key = []string{"id", "n"}
		}

		var reports [2]string
		for way := range reports {
			sides := [2]table{side(columns[0], rows[0]...), side(columns[1], rows[1]...)}
			var reads *atomic.Int64
			if way == 1 {
				sides[0], reads = storedSide(columns[0], rows[0], seed)
				sides[1], _ = storedSide(columns[1], rows[1], seed+1)
			}
			sides[sound].Unique = enforced
			passes := counted(&sides[0])
			report := compareSides(t, sides[0], sides[1], opts)
			if way == 1 && passes.Load() == 0 {
				taken[fmt.Sprint(report.Verdict, reads.Load() > 2)]++
			}
			for i := range report.Rules { // a merge can tell this where the plain way cannot
				report.Rules[i].Cells = nil
			}
			text, err := json.Marshal(report)
			require.NoError(t, err)
			reports[way] = string(text)
		}
		require.JSONEq(t, reports[0], reports[1], "seed %d", seed)
	}
	for _, way := range []string{fmt.Sprint(diff.Match, false), fmt.Sprint(diff.Mismatch, false), fmt.Sprint(diff.Mismatch, true)} {
		require.Greater(t, taken[way], 10, "too few cases: %v", taken)
	}
}

func TestRowsThatChangeBeforeAMergeReadsThemAgainAreNoMatch(t *testing.T) {
	const columns = "id int; v text; n int"
	var ours []string
	for id := range 1000 {
		ours = append(ours, fmt.Sprintf("%d|a|%s", id, null))
	}
	theirs := slices.Clone(ours)
	slices.Reverse(theirs)
	sound := theirs[999]
	theirs[999] = "0|" + strings.Repeat("too long for a sketch", 200) + "|" + null

	from, _ := storedSide(columns, ours, 1)
	to, _ := storedSide(columns, theirs, 2)
	// With one thread, a file is checked at the end of the first pass that is not given up.
	to.stored.Files[1].Check = func(ctx context.Context) error {
		if ctx.Err() == nil {
			theirs[999] = sound
		}
		return nil
	}
	from.Threads = 1
	report := compareSides(t, from, to, diff.Options{})
	assert.Equal(t, diff.Inconclusive, report.Verdict)
}
