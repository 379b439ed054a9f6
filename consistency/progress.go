package consistency

import (
	"context"
	"sync"
)

// Progress says how far a run has come.
type Progress struct {
	// Rows is the number read so far.
	Rows int64
	// Fraction is the estimated share of the work that is done, from 0 to 1.
	Fraction float64
}

// progressStep is how many bytes of rows a part reads between reports.
const progressStep = 1 << 20

// Track changes the parts of a run so that scanning them calls report, often
// and from one goroutine at a time. It does nothing if report is nil.
func Track(report func(Progress), tables ...[]Part) {
	if report == nil {
		return
	}
	m := &meter{report: report}
	for _, parts := range tables {
		for i, part := range parts {
			m.total += float64(part.Size + 1)
			parts[i].Scan = m.wrap(part)
		}
	}
}

type meter struct {
	report func(Progress)
	total  float64

	mu   sync.Mutex
	done float64
	rows int64
}

func (m *meter) wrap(part Part) func(context.Context, func(Row) error) error {
	return func(ctx context.Context, emit func(Row) error) error {
		var rows, reportedRows int64
		var pending int
		var reportedShare float64
		advance := func(share float64) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.rows += rows - reportedRows
			m.done += (share - reportedShare) * float64(part.Size+1)
			reportedRows, reportedShare, pending = rows, share, 0
			m.report(Progress{Rows: m.rows, Fraction: min(m.done/m.total, 1)})
		}
		err := part.Scan(ctx, func(row Row) error {
			rows++
			if pending += len(row.Text); pending >= progressStep && part.Done != nil {
				advance(min(part.Done(rows), 1))
			}
			return emit(row)
		})
		advance(1)
		return err
	}
}
