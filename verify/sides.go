package verify

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/source/kinds"
	"github.com/rowproof/rowproof/internal/source/locate"
)

// This file opens the sides and holds them.
//
// Invariant: a server is held last, after the tables are paired and the files
// are described, so that slow storage never lengthens its read view. The pairs
// that a run goes on with are made from the tables that the server had once it was held.

// mostHolds is how often a server is held anew for tables that appeared meanwhile.
const mostHolds = 3

// side is an open source or target.
type side struct {
	rows.Source
	about rows.About
	// label is its address, as a report may show it.
	label string
	// catalog is the one from which the tables were paired.
	catalog rows.Catalog
	// view is nil until the side is held. held are the tables that were asked for then.
	view rows.View
	held map[rowproof.TableName]bool
	// heldAt is when that was.
	heldAt time.Time
	closed bool
}

func (s *side) close(ctx context.Context) {
	if !s.closed {
		s.closed = true
		s.Close(ctx)
	}
}

func (r *run) open(ctx context.Context, which int, given Side) error {
	opened, err := r.openSource(ctx, which, given)
	if err != nil {
		return err
	}
	r.sides[which] = &side{Source: opened, about: opened.About(), label: locate.Parse(given.Address).Label()}
	return nil
}

// nameSide tells the report what a side is. It gives nil for a side that was never opened,
// since any part of an address that could not be read may be its password.
func (r *run) nameSide(which int) *diff.Side {
	if r.sides[which] == nil {
		return nil
	}
	return &diff.Side{Address: r.sides[which].label, Database: r.renamed[which]}
}

func (r *run) openSource(ctx context.Context, which int, given Side) (rows.Source, error) {
	if len(given.Table.Columns) > 0 || given.Parts != nil {
		return newOwnRows(given, sideName(which), r.opts.Threads)
	}
	opts := kinds.Options{
		Called: sideName(which), Threads: r.opts.Threads,
		Limits: r.opts.Limits, Lock: r.opts.Lock, Memory: r.opts.Compare.Memory, TempDir: r.opts.Compare.TempDir,
		Named:        slices.Concat(r.namedTables(which), strings.Fields(r.opts.TargetTable)),
		DumpTimeZone: r.opts.DumpTimeZone,
		Parquet:      r.parquet,

		AllowLocations: r.opts.AllowLocations,
	}
	if which == target {
		var err error
		if opts.Version, err = lake.ParseVersion(r.opts.TargetVersion); err != nil {
			return nil, err
		}
	}
	if which == source && r.sides[target].about.Bare { // between two exports, the zone is the target's
		opts.Parquet = r.parquet.WithoutZone()
	}
	address := locate.Parse(given.Address)
	switch {
	case which == target && r.check == diff.CheckIntact:
		return kinds.OpenStored(ctx, address, opts)
	case which == target && r.check == diff.CheckSource:
		opts.At = r.opts.At
		return kinds.OpenCopy(ctx, address, opts)
	}
	return kinds.Open(ctx, address, opts)
}

// openSides yields the source, if it is open, and then the target.
func (r *run) openSides() iter.Seq2[int, *side] {
	return func(yield func(int, *side) bool) {
		for which, s := range r.sides {
			if s != nil && !yield(which, s) {
				return
			}
		}
	}
}

func (r *run) closeSides(ctx context.Context) {
	for _, s := range r.openSides() {
		s.close(ctx)
	}
	if r.audit != nil {
		r.audit.Close()
	}
}

// prepareTables pairs the tables, holds the sides, and describes each table. It reads no row.
func (r *run) prepareTables(ctx context.Context) error {
	for round, paired := 1, false; !paired; round++ {
		if err := r.pairTables(); err != nil {
			return err
		}
		if err := r.describeFiles(ctx); err != nil {
			return err
		}
		if round > mostHolds {
			break
		}
		changed, err := r.holdServers(ctx)
		if err != nil {
			return err
		}
		paired = !changed
	}
	for which, s := range r.openSides() {
		if s.about.IsLive() {
			r.describeTables(ctx, which)
		}
	}
	if r.check == diff.CheckSource && !r.sides[source].about.IsLive() {
		if err := r.locateCopy(ctx); err != nil {
			return err
		}
	}
	for _, t := range r.tables {
		t.prepare(ctx, r.meter, r.naming(t))
	}
	r.ofSides = r.describeSides()
	return nil
}

func (r *run) describeFiles(ctx context.Context) error {
	for which, s := range r.openSides() {
		if s.about.IsLive() {
			continue
		}
		if err := r.hold(ctx, which); err != nil {
			return err
		}
		r.describeTables(ctx, which)
		s.about = s.About() // a lake table has its time once it is described
	}
	return nil
}

// holdServers holds each server that does not yet hold all that is needed. It reports whether one's tables have come or gone.
func (r *run) holdServers(ctx context.Context) (changed bool, _ error) {
	order := []int{source, target}
	if r.check == diff.CheckSource {
		order = []int{target, source}
	}
	copyMoved := false
	for _, which := range order {
		s := r.sides[which]
		if s == nil || !s.about.IsLive() {
			continue
		}
		// Where the copy stands bears on which tables the source is asked for.
		if r.check == diff.CheckSource && which == source {
			if err := r.locateCopy(ctx); err != nil {
				return false, fmt.Errorf("find the copy in the source's history: %w", err)
			}
		}
		lacks := func(name rowproof.TableName) bool { return !s.held[name] }
		if s.view != nil && !copyMoved && !slices.ContainsFunc(r.tablesToHold(which), lacks) {
			continue
		}
		if err := r.hold(ctx, which); err != nil {
			return false, fmt.Errorf("the %s: %w", sideName(which), err)
		}
		if r.check == diff.CheckSource && which == target {
			r.describeTables(ctx, target) // some engines hold a table only from then on
			copyMoved = true
		}
		now, err := s.List(r.sides[1-which].catalog)
		if err != nil {
			return false, err
		}
		changed = changed || !slices.Equal(now.Tables, s.catalog.Tables)
	}
	return changed, nil
}

func (r *run) request(which int) rows.Request {
	return rows.Request{
		Tables:  r.tablesToHold(which),
		Slots:   r.slots,
		Reaches: func(schema string) bool { return r.reaches(which, schema) },
		StoredElsewhere: func(ctx context.Context, name rowproof.TableName, columns []string) ([]string, error) {
			return r.storedByOther(ctx, which, name, columns)
		},
	}
}

func (r *run) hold(ctx context.Context, which int) (err error) {
	request := r.request(which)
	switch {
	case r.check != diff.CheckSource:
	case which == target:
		request.Placed, request.AsFollower = true, r.opts.At == nil
	case r.copy.position.Exact:
		request.Rewind = r.rewindTarget()
	default:
		request.Placed = true
	}
	s := r.sides[which]
	s.held = make(map[rowproof.TableName]bool)
	for _, name := range request.Tables {
		s.held[name] = true
	}
	s.view, err = s.Hold(ctx, request)
	s.heldAt = time.Now()
	return err
}

func (r *run) tablesToHold(which int) (names []rowproof.TableName) {
	for _, t := range r.tables {
		mayBeRenamed := which == source && r.followsDDL() && t.has[target]
		if r.needsRows(t, which) || mayBeRenamed {
			names = append(names, t.names[which])
		}
	}
	return names
}

// followsDDL reports whether the copy has MySQL's definitions of its tables, which a rewind can follow.
func (r *run) followsDDL() bool {
	return r.check == diff.CheckSource && (r.sides[target].about.Defined || r.copy.following.IsReplica && r.copy.position.Exact)
}

// needsRows reports whether a side's rows bear on a table's verdict. Verified files are checked for damage in any case.
func (r *run) needsRows(t *table, which int) bool {
	if t.skipped || !t.has[which] {
		return false
	}
	// A replica may have a table that its source has since renamed.
	verified := which == target && r.check != diff.CheckDiff && (!r.sides[target].about.IsLive() || r.sides[target].about.IsMySQL())
	return verified || t.has[1-which] || t.mayBeEmpty
}

// rewindTarget is where the stored rows are from, but for the tables that have positions of their own.
func (r *run) rewindTarget() rows.Rewind {
	stored := r.sides[target].about
	rewind := rows.Rewind{Position: r.copy.position, Time: stored.Time, Wait: r.opts.Wait}
	if r.copy.following.IsReplica {
		rewind.Wait = max(rewind.Wait, leastReplicaWait)
	}
	for _, t := range r.tables {
		if slices.Contains(stored.Adrift, t.names[target]) {
			rewind.Except = append(rewind.Except, t.names[source])
		}
	}
	if r.followsDDL() {
		rewind.Stored = r.newStoredTables(func(name rowproof.TableName) bool { return !slices.Contains(stored.Adrift, name) })
	}
	return rewind
}

// describeTables keeps an error with its table, so that the others are still checked.
func (r *run) describeTables(ctx context.Context, which int) {
	for _, t := range r.tables {
		if r.needsRows(t, which) && t.sides[which] == nil {
			t.sides[which], t.errs[which] = r.sides[which].view.Table(ctx, t.names[which])
		}
	}
}
