package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// scale runs our jobs on the orders, and once on a far longer table of them.
func (b *bench) scale(ctx context.Context) error {
	_, short, err := b.scaledJobs(ctx, b.rows)
	if err != nil {
		return err
	}
	if err := b.measure(ctx, short...); err != nil {
		return err
	}
	d, long, err := b.scaledJobs(ctx, b.manyRows)
	if err != nil {
		return err
	}
	times := float64(b.manyRows) / float64(b.rows)
	fmt.Printf("\n## %g times the rows\n\n| Job | Time for each row | Memory | Seconds | MB |\n|---|---|---|---|---|\n", times)
	for i, small := range short {
		large := long[i]
		if err := b.once(ctx, large, true); err != nil {
			return fmt.Errorf("%s: %w", large.name, err)
		}
		fmt.Printf("| %s | **%.2f** | **%.2f** | %.2f, then %.1f | %.0f, then %.0f |\n",
			small.name, large.wall()/small.wall()/times, large.peakMB/small.peakMB, small.wall(), large.wall(), small.peakMB, large.peakMB)
	}
	return d.remove(ctx)
}

func (b *bench) scaledJobs(ctx context.Context, rows int) (*dataset, []*job, error) {
	d, err := b.loadOrders(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	diffs, err := d.diffs()
	if err != nil {
		return nil, nil, err
	}
	return d, []*job{d.checksum(), d.baseline(), d.verify(), d.verifySource(), diffs[0].ours, diffs[1].ours, diffs[2].ours}, nil
}

// remove frees the disk and the server's cache.
func (d *dataset) remove(ctx context.Context) error {
	delete(d.loaded, d.name)
	if _, err := d.shell(ctx, d.mysql("")+" -e 'SET sql_log_bin = 0; DROP DATABASE "+d.name+"'"); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(d.dir, d.name))
}
