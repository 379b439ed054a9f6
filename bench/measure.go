package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

type bench struct {
	rows, manyRows, runs int
	chart, only          string
	ordersSQL            []byte
	dir                  string
	server               *testserver.Server
	loaded               map[string]*dataset
}

// job is a shell command, and what it must print.
type job struct {
	name, command string
	want          string // a regular expression

	walls, cpus []float64
	peakMB      float64
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (j *job) wall() float64 { return median(j.walls) }
func (j *job) cpu() float64  { return median(j.cpus) }

// shell runs a command in the working folder, and returns what it prints.
func (b *bench) shell(ctx context.Context, command string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%.300s: %w\n%.2000s", command, err, &stderr)
	}
	return stdout.String(), nil
}

// measure runs the jobs in turn, so that a slow minute weighs on all alike. The first round warms the caches.
func (b *bench) measure(ctx context.Context, jobs ...*job) error {
	for round := range b.runs + 1 {
		for _, j := range jobs {
			if err := b.once(ctx, j, round > 0); err != nil {
				return fmt.Errorf("%s: %w", j.name, err)
			}
		}
	}
	return nil
}

func (b *bench) once(ctx context.Context, j *job, timed bool) error {
	if err := os.RemoveAll(filepath.Join(b.dir, "out")); err != nil {
		return err
	}
	if err := b.write("job.sh", j.command); err != nil {
		return err
	}
	start := time.Now()
	output, err := b.shell(ctx, "env time -q -o usage -f '%U %S %M' sh job.sh")
	wall := time.Since(start).Seconds()
	if !regexp.MustCompile(j.want).MatchString(output) { // a diff's exit code is 1
		return errors.Join(fmt.Errorf("it printed %.500q, which lacks %q", output, j.want), err)
	}
	usage, err := os.ReadFile(filepath.Join(b.dir, "usage"))
	if err != nil || !timed {
		return err
	}
	var user, system, peakKiB float64
	_, err = fmt.Sscan(string(usage), &user, &system, &peakKiB)
	j.walls, j.cpus, j.peakMB = append(j.walls, wall), append(j.cpus, user+system), max(j.peakMB, peakKiB*1024/1e6)
	return err
}

func (b *bench) write(name, text string) error {
	return os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600)
}

// comparison is one of our jobs beside a peer.
type comparison struct {
	ours, peer *job
	// byCPU compares the clients' CPU time, and not the time that passed.
	byCPU bool
}

func (c comparison) ratio() float64 {
	if c.byCPU {
		return c.ours.cpu() / c.peer.cpu()
	}
	return c.ours.wall() / c.peer.wall()
}

func printComparisons(title string, comparisons []comparison) {
	fmt.Printf("\n## %s\n\n| Job | Peer | Ratio | Seconds | CPU, s | MB | Peer's seconds | CPU, s | MB |\n|---|---|---|---|---|---|---|---|---|\n", title)
	cells := func(j *job) string {
		return fmt.Sprintf("%.2f (%.2f–%.2f) | %.2f | %.0f", j.wall(), slices.Min(j.walls), slices.Max(j.walls), j.cpu(), j.peakMB)
	}
	for _, c := range comparisons {
		name := c.ours.name
		if c.byCPU {
			name += ", client CPU"
		}
		fmt.Printf("| %s | %s | **%.2f** | %s | %s |\n", name, c.peer.name, c.ratio(), cells(c.ours), cells(c.peer))
	}
}
