package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Paces reports whether the guard may ever pause the scans.
func (g *Guard) Paces() bool { return g != nil && g.paces() }

func (g *Guard) paces() bool { return len(g.limits.MaxLoad) > 0 || g.limits.MaxLag > 0 }

// PausedFor returns how long the present pause has lasted, or 0 if there is none.
func (g *Guard) PausedFor() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.resumed == nil {
		return 0
	}
	return time.Since(g.pausedAt)
}

// Wait returns when there is no reason to pause.
func (g *Guard) Wait(ctx context.Context) error { return g.wait(ctx, nil) }

func (g *Guard) wait(ctx context.Context, interrupted <-chan struct{}) error {
	if !g.Paces() {
		return nil
	}
	g.mu.Lock()
	resumed := g.resumed
	g.mu.Unlock()
	if resumed == nil {
		return nil
	}
	return g.Do(ctx, func(ctx context.Context) error {
		select {
		case <-interrupted:
			return nil
		case <-resumed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// pace begins or ends a pause.
func (g *Guard) pace(ctx context.Context) error {
	reason, err := g.measureLoad(ctx)
	if reason == "" && err == nil {
		reason, err = g.measureLag(ctx)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch paused := g.resumed != nil; {
	case err != nil:
	case reason != "" && !paused:
		g.resumed = make(chan struct{})
		g.pausedAt = time.Now()
		g.notify("paused: " + reason)
	case reason == "" && paused:
		close(g.resumed)
		g.resumed = nil
		g.notify("resumed")
	}
	return err
}

func (g *Guard) measureLoad(ctx context.Context) (reason string, err error) {
	for _, name := range slices.Sorted(maps.Keys(g.limits.MaxLoad)) {
		rows, err := g.session.Query(ctx, "SHOW GLOBAL STATUS WHERE Variable_name = "+sqltext.String(name))
		if err != nil {
			return "", err
		}
		var value float64
		if len(rows) == 1 {
			value, err = strconv.ParseFloat(rows[0][1], 64)
		}
		if len(rows) != 1 || err != nil {
			return "", fmt.Errorf("--max-load: the server has no status variable %s that is a number. Choose one from SHOW GLOBAL STATUS", name)
		}
		if strings.EqualFold(name, "Threads_running") { // a scan that pauses still counts, and would never resume
			ours := 1 + g.running()
			if value-float64(ours) > float64(g.limits.MaxLoad[name]) { // the other side of a diff may be here too
				all, err := g.session.Statements(ctx)
				if ours = max(ours, all); err != nil {
					return "", err
				}
			}
			value -= float64(ours)
		}
		if most := g.limits.MaxLoad[name]; value > float64(most) {
			return fmt.Sprintf("%s is %g, above %d", name, value, most), nil
		}
	}
	return "", nil
}

func (g *Guard) replication(ctx context.Context) ([]map[string]string, error) {
	sources, err := g.session.Sources(ctx)
	if conn.Denied(err) {
		privilege := "REPLICATION CLIENT ON *.*"
		if g.session.MariaDB {
			privilege = "SLAVE MONITOR ON *.*"
		}
		err = fmt.Errorf("the user may not read the lag for --max-lag: %w. %s", err, g.session.Grantee(ctx).Needs(privilege))
	}
	return sources, err
}

func (g *Guard) checkReplica(ctx context.Context) error {
	if g.limits.MaxLag == 0 {
		return nil
	}
	sources, err := g.replication(ctx)
	if g.replica = len(sources) > 0; !g.replica && err == nil {
		g.notify("--max-lag has no effect on " + g.address.String() + ", which is no replica. Leave it out")
	}
	return err
}

func (g *Guard) measureLag(ctx context.Context) (reason string, err error) {
	if !g.replica {
		return "", nil
	}
	sources, err := g.replication(ctx)
	for _, source := range sources {
		seconds, errNumber := strconv.Atoi(source["Seconds_Behind_Source"] + source["Seconds_Behind_Master"])
		if lag := time.Duration(seconds) * time.Second; errNumber != nil {
			reason = "replication is stopped, so the replica's lag is unknown"
		} else if lag > g.limits.MaxLag {
			reason = fmt.Sprintf("the replica is %s behind, more than %s", lag, g.limits.MaxLag)
		}
	}
	return reason, err
}
