package rewind

import (
	"context"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/binlog"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Mark is a place among the changes that a window has read.
type Mark uint64

// Growing is a window that follows the log while the tables are scanned, so
// that a read view which opens during the scan can be turned back too.
//
// Invariant: after Build, an [Undo] hides just the keys whose first change lies
// before the window's mark at that time. A later Build keeps each such key's image.
type Growing struct {
	window *Window
	end    gtid.Coordinate
	// Patience is how long Extend keeps trying to connect.
	Patience time.Duration
}

const redialPause = 250 * time.Millisecond

// OpenGrowing starts at a boundary that was read from the server in this run. Close the window.
// It asks s, which is in no transaction and stays the caller's, for as long as ctx lasts.
func OpenGrowing(ctx context.Context, opts Options, s *conn.Session, from gtid.Coordinate) (*Growing, error) {
	w := newWindow(opts)
	g := &Growing{window: w, end: from}
	w.session = s
	w.dump = g.redialing(w.dump)
	err := w.open(ctx, Target{At: from, Trust: Fresh}, End{At: from})
	if err := w.blockOrFail(ctx, err); err != nil {
		g.Close(ctx)
		return nil, err
	}
	return g, nil
}

// redialing repeats a dump that failed before its first event.
func (g *Growing) redialing(dump binlog.Dump) binlog.Dump {
	return func(ctx context.Context, file string, offset uint32, emit func(conn.LogEvent) error) error {
		for deadline := time.Now().Add(g.Patience); ; {
			begun := false
			err := dump(ctx, file, offset, func(event conn.LogEvent) error {
				begun = true
				return emit(event)
			})
			if err == nil || begun || time.Now().After(deadline) || work.Sleep(ctx, redialPause) != nil {
				return err
			}
		}
	}
}

// Extend reads on to a later end. It finds the obstacles so far, and leaves the rows of each [Undo] as they are.
func (g *Growing) Extend(ctx context.Context, end gtid.Coordinate) (err error) {
	w := g.window
	switch {
	case w.all != nil:
	case end.Compare(g.end) < 0:
		err = halt(diff.ReasonSourceDiverged, "the server's binary log was reset during the scan. Run again")
	default:
		err = w.readRest(ctx, End{At: end})
	}
	g.end = end
	if err := w.blockOrFail(ctx, err); err != nil || w.all != nil {
		return err
	}
	w.weighAllObstacles()
	return nil
}

// Build has each [Undo] cover all that has been read. None may be in use meanwhile.
// After an error each stays as it was, and the window can grow no more.
func (g *Growing) Build(ctx context.Context) error {
	return g.window.buildUndos(ctx, g.window.store.Rebuild)
}

// Mark returns the end of what has been read.
func (g *Growing) Mark() Mark { return Mark(g.window.store.Next()) }

// Undo is [Window.Undo].
func (g *Growing) Undo(name binlog.Name) (*Undo, *history.Obstacle) { return g.window.Undo(name) }

// Forget stops keeping the changes of a table that has been read.
func (g *Growing) Forget(name binlog.Name) {
	t := g.window.byName[g.window.fold(name)]
	if t == nil || t.undo == nil {
		return
	}
	t.forgotten = true
	t.undo.overlay.Drop()
}

// Close frees the window's files and memory.
func (g *Growing) Close(ctx context.Context) {
	g.window.session = nil
	g.window.Close(ctx)
}
