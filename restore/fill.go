package restore

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/mysql/load"
	"github.com/rowproof/rowproof/internal/rows"
)

const (
	defaultConnections = 4
	// loadWeight is about how many times as long the rows take as the indexes and the proof.
	loadWeight = 2
)

// task is one part of a table. Whichever ends a table's last part also builds its indexes, and proves it.
type task struct {
	table *table
	part  rowproof.Part
}

// fillAndProve returns nil only if every table is proved.
func (r *run) fillAndProve(ctx context.Context) error {
	tasks, err := r.planTasks(ctx)
	if err != nil {
		return err
	}
	threads := r.opts.Threads
	if threads <= 0 {
		threads = min(runtime.GOMAXPROCS(0), defaultConnections)
	}
	threads = min(threads, len(tasks))
	idle := make(sessions, threads)
	for range threads {
		s, err := load.Dial(ctx, r.address)
		if err != nil {
			return err
		}
		defer s.Close(ctx)
		idle <- s
	}
	return work.Each(ctx, threads, len(tasks), func(ctx context.Context, i int) error {
		s := <-idle
		defer func() { idle <- s }()
		t := tasks[i].table
		last, err := t.readPart(ctx, s, tasks[i].part)
		if last {
			err = t.finish(ctx, s, idle)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		return nil
	})
}

// planTasks puts the largest tables first, so that their indexes are built while the others load.
// Every table has a file, and so a task.
func (r *run) planTasks(ctx context.Context) (tasks []task, err error) {
	meter := rows.NewMeter(r.opts.Progress)
	bySize := slices.SortedStableFunc(slices.Values(r.tables), func(a, b *table) int {
		return cmp.Compare(b.source.Describe().Size, a.source.Describe().Size)
	})
	for _, t := range bySize {
		parts, err := t.source.Parts(ctx, rows.Selection{})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name, err)
		}
		size := rows.SizeOf(parts)
		meter.Add(loadWeight * size).Track(parts)
		t.proofGauge = meter.Add(size)
		t.unread = len(parts)
		for _, part := range parts {
			tasks = append(tasks, task{t, part})
		}
	}
	return tasks, nil
}
