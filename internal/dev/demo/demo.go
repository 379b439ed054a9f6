package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/dev/lakefeed"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const (
	// lag is how far behind the pipeline stays, and maxDelay how far it may.
	lag      = 2 * time.Second
	maxDelay = 10 * time.Second
	// pace is the time between two orders, and between two batches.
	pace = 500 * time.Millisecond
	// longest ends a demo that is stuck.
	longest = 5 * time.Minute
)

type demo struct {
	rowproof, mysqld string
	out              io.Writer

	dir      string
	server   *testserver.Server
	pipeline *lakefeed.Pipeline
}

func (d *demo) run(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	if d.dir, err = os.MkdirTemp("", "rowproof-demo"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(d.dir) }()
	d.say("Starting a MySQL in a temporary folder.")
	if d.server, err = testserver.Launch(ctx, d.mysqld); err != nil {
		return err
	}
	defer d.server.Stop()

	if err := d.showHealthy(ctx); err != nil {
		return err
	}
	report, err := d.showLoss(ctx)
	if err != nil {
		return err
	}
	return d.showReplay(ctx, report)
}

func (d *demo) showHealthy(ctx context.Context) (err error) {
	if d.pipeline, err = lakefeed.New(ctx, d.server, filepath.Join(d.dir, "lake", "orders")); err != nil {
		return err
	}
	if _, err := d.server.DB.ExecContext(ctx, lakefeed.Orders); err != nil {
		return err
	}
	d.say("1. A shop takes orders, and a pipeline copies them into a Delta table, %s late. Late is not wrong.", lag)
	if err := d.tradeFor(ctx, 2*lag); err != nil {
		return err
	}
	_, err = d.verify(ctx, 0)
	return err
}

func (d *demo) showLoss(ctx context.Context) (report string, err error) {
	if err := d.pipeline.LoseNext(ctx); err != nil {
		return "", err
	}
	if _, err := d.server.DB.ExecContext(ctx, "UPDATE shop.orders SET status = 'refunded' WHERE id = 42"); err != nil {
		return "", err
	}
	var lost string
	const lastGTID = "SELECT CONCAT(@@server_uuid, ':', SUBSTRING_INDEX(@@gtid_executed, '-', -1))"
	if err := d.server.DB.QueryRowContext(ctx, lastGTID).Scan(&lost); err != nil {
		return "", err
	}
	d.say("2. Order 42 is refunded, in the transaction %s. The pipeline loses it, and goes on for %s.", lost, maxDelay)
	if err := d.tradeFor(ctx, maxDelay+pace); err != nil {
		return "", err
	}
	if report, err = d.verify(ctx, 1); err != nil {
		return "", err
	}
	if !strings.Contains(report, lost) {
		return "", fmt.Errorf("the report does not name %s", lost)
	}
	return report, nil
}

func (d *demo) showReplay(ctx context.Context, report string) error {
	place := regexp.MustCompile(`(?i)replay.*? from ([\w.]+):(\d+)`).FindStringSubmatch(report)
	if place == nil {
		return errors.New("the report does not say where to replay from")
	}
	offset, err := strconv.ParseUint(place[2], 10, 32)
	if err != nil {
		return err
	}
	d.say("3. The pipeline is set back to %s:%d, as the report says.", place[1], offset)
	d.pipeline.ReplayFrom(place[1], uint32(offset))
	if err := d.tradeFor(ctx, pace); err != nil {
		return err
	}
	_, err = d.verify(ctx, 0)
	return err
}

// verify shows a check that runs while the shop and the pipeline do, and requires its exit code.
func (d *demo) verify(ctx context.Context, exit int) (string, error) {
	args := []string{"verify", "lake", "--source", d.server.URL("shop"), "--max-delay", maxDelay.String()}
	d.say("$ rowproof %s", strings.Join(args, " "))
	var report strings.Builder
	command := exec.CommandContext(ctx, d.rowproof, args...)
	command.Dir = d.dir
	command.Env = []string{"HOME=" + d.dir} // the user's own settings are for other servers
	command.Stdout = io.MultiWriter(d.out, &report)
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		return "", err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = command.Wait() // the exit code is checked below
	}()
	err := d.tradeUntil(ctx, done)
	<-done
	if err != nil {
		return "", err
	}
	got := command.ProcessState.ExitCode()
	_, _ = fmt.Fprintf(d.out, "(exit code %d)\n", got)
	if got != exit {
		return "", fmt.Errorf("the exit code should have been %d", exit)
	}
	return report.String(), nil
}

func (d *demo) tradeFor(ctx context.Context, duration time.Duration) error {
	timer, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	return d.tradeUntil(ctx, timer.Done())
}

// tradeUntil runs the shop and the pipeline. With each new order, the one before it is paid.
func (d *demo) tradeUntil(ctx context.Context, done <-chan struct{}) error {
	const order = `BEGIN; INSERT INTO shop.orders (status, cents) VALUES ('placed', 1999);
		UPDATE shop.orders SET status = 'paid' WHERE id = LAST_INSERT_ID() - 1; COMMIT`
	for {
		if _, err := d.server.DB.ExecContext(ctx, order); err != nil {
			return err
		}
		if err := d.pipeline.Batch(ctx, lag); err != nil {
			return err
		}
		select {
		case <-done:
			return nil
		case <-time.After(pace):
		}
	}
}

func (d *demo) say(format string, values ...any) {
	_, _ = fmt.Fprintf(d.out, "\n"+format+"\n", values...)
}
