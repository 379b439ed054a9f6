package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/consistency"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/mysqlconn"
)

// side is an open server, dump or snapshot.
type side interface {
	table(context.Context, consistency.TableName) (*sideTable, error)
	// confirmAbsent fails unless a table that the side did not list is really not there.
	confirmAbsent(context.Context, consistency.TableName) error
	// relate places a recorded position relative to a table that has been read, or to the side if t is nil.
	relate(ctx context.Context, recorded consistency.Position, t *sideTable) (relation consistency.Relation, why string, err error)
	position() consistency.Position
	notes() []string
	strayFiles() []diff.FileReport
	close(context.Context)
}

// catalog is what a side holds, and what it was meant to.
type catalog struct {
	tables []consistency.TableName
	// schemas are the databases that it was meant to hold. None means any.
	schemas []string
	// scope is the tables in them that it was meant to hold.
	scope consistency.Scope
}

// chooser picks the tables that a side must read. A server may call it again.
type chooser func(catalog) ([]consistency.TableName, error)

// sideTable is one side's table, and what reading it has shown.
type sideTable struct {
	diff.Side
	position consistency.Position
	caveats  []string
	// settle, if set, is called after the last pass, to update the two above.
	settle func(context.Context) error

	// listed is a snapshot's entry for it.
	listed *baseline.Table
	// summary is a server's account of it.
	summary consistency.Summary
	// fault is a verdict that no comparison can change.
	fault *fault

	mu     sync.Mutex
	damage []diff.FileReport
}

type fault struct {
	verdict diff.Verdict
	reason  diff.Reason
	detail  string
}

// errSettled ends a comparison whose verdict is already in a sideTable.
var errSettled = errors.New("the table's files are not sound")

func (t *sideTable) record(found diff.FileReport) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.ContainsFunc(t.damage, func(f diff.FileReport) bool { return f.Path == found.Path }) {
		t.damage = append(t.damage, found)
	}
}

func (t *sideTable) damaged() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.damage) > 0
}

// open tells a side's kind from its address.
func (r *run) open(ctx context.Context, what, address string, choose chooser) (side, error) {
	info, err := os.Stat(address)
	switch {
	case address == "":
		return nil, fmt.Errorf("the %s is empty; name a server, a dump or a snapshot", what)
	case err != nil && mysqlconn.IsAddress(address):
		return r.openServer(ctx, what, address, choose)
	case err != nil || !info.IsDir():
		return nil, fmt.Errorf("the %s %s is not a folder, nor an address such as mysql://user:password@host/database", what, address)
	}
	for _, name := range []string{"metadata", "metadata.partial"} {
		if info, err := os.Stat(filepath.Join(address, name)); err == nil && !info.IsDir() {
			return r.openDump(ctx, address, choose)
		}
	}
	return r.openSnapshot(ctx, address, choose)
}

// limited makes the parts of files wait for one of the run's threads.
func (r *run) limited(parts []consistency.Part) []consistency.Part {
	for i, part := range parts {
		parts[i].Scan = func(ctx context.Context, emit func(consistency.Row) error) error {
			r.readers <- struct{}{}
			defer func() { <-r.readers }()
			return part.Scan(ctx, emit)
		}
	}
	return parts
}

// files is what a dump and a snapshot have in common: they stand still, and hide nothing.
type files struct{ at consistency.Position }

func (f files) position() consistency.Position                           { return f.at }
func (files) confirmAbsent(context.Context, consistency.TableName) error { return nil }
func (files) close(context.Context)                                      {}

func (f files) relate(_ context.Context, recorded consistency.Position, _ *sideTable) (consistency.Relation, string, error) {
	blank := func(p consistency.Position) bool { return p.GTIDSet == "" && p.BinlogFile == "" }
	switch {
	case recorded == f.at, !blank(recorded) && recorded.Exact && f.at.Exact && recorded.String() == f.at.String():
		return consistency.Same, "", nil
	case blank(recorded):
		return consistency.Absent, "", nil
	}
	return consistency.Unknown, fmt.Sprintf("the source's files are from another position (%s)", f.at), nil
}
