package compare

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/compare/buckets"
	"github.com/rowproof/rowproof/internal/compare/cause"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/ddl"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// findings turns the groups of tier 2 into counts and differences.
type findings struct {
	*plan
	heat     *heat
	observer Observer
	unproved *unproved
	// postpone, if set, takes each group that would be a difference.
	postpone  func(*buckets.Group) error
	postponed int64
	// standing is that of the current group, once it has been traced.
	standing standing
	// hasUnprovedCell is set if the current row has one, beside a difference.
	hasUnprovedCell bool
	// group is the one being visited.
	group *buckets.Group
	canon [2]*canonicalizer
	shown [2][][]byte
	// charsets has each side's for each pair.
	charsets [2][]*mysqltext.Charset
	// ruled has the current row's cells as they are compared.
	ruled              [2][][]byte
	changed, tolerated []int        // pairs, of the current row
	causes             []diff.Cause // of each pair
	texts              [2][]byte

	diagnoses  []*cause.Diagnosis
	duplicated int64
	gaps       gaps

	rowCauses map[diff.Cause]diff.RowCauseCount
	// impliesLostDeletes is set if the target's own keys get that cause with no log to show it.
	impliesLostDeletes bool
	// isFiles is set by an audit of a copy that was written once.
	isFiles bool

	counts diff.Counts
	// claimed is how many of the source's rows are not unchanged.
	claimed  int64
	byColumn []int64
	total    int64
	listing  *lister
	// certain is set once a difference cannot be one of spelling, or within a tolerance.
	certain  bool
	unpaired uint64
}

func newFindings(p *plan, heat *heat, observer Observer, unproved *unproved) *findings {
	f := &findings{plan: p, heat: heat, observer: observer, unproved: unproved, byColumn: make([]int64, len(p.pairs)), listing: newLister(p.opts.TempDir)}
	f.causes = make([]diff.Cause, len(p.pairs))
	f.rowCauses = make(map[diff.Cause]diff.RowCauseCount)
	f.impliesLostDeletes = p.mayImplyLostDeletes()
	defaults := ddl.Defaults(p.sides[source].Table.CreateTable)
	copied := &p.sides[target]
	for _, c := range p.pairs {
		f.diagnoses = append(f.diagnoses, cause.New(cause.Column{
			Name: c.Name, Reference: p.reference(c.Name),
			Source: &c.types[source], Target: &c.types[target], Declared: c.declared[source],
			Default: defaults[c.Name], Writer: copied.Writer, Rereading: copied.Rereadings[copied.ownName(c.Name)],
		}))
	}
	for side := range f.canon {
		f.canon[side], f.shown[side] = newCanonicalizer(p.pairs, side), make([][]byte, len(p.pairs))
		for _, c := range p.pairs {
			f.charsets[side] = append(f.charsets[side], mysqltext.LookupCharset(c.types[side].Charset))
		}
	}
	if observer != nil {
		observer.Begin(p.layout())
	}
	return f
}

func (f *findings) visit(ctx context.Context, g *buckets.Group) error {
	if err := f.load(g); err != nil {
		return err
	}
	if dismissed, err := f.dismiss(ctx); dismissed || err != nil {
		return err
	}
	if f.postpone != nil {
		f.postponed++
		return f.postpone(g)
	}
	return f.record(ctx)
}

// visitTraced is visit for a group that was postponed. touched is set if its key has been written to since a horizon.
func (f *findings) visitTraced(ctx context.Context, g *buckets.Group, touched bool) error {
	if err := f.load(g); err != nil {
		return err
	}
	if dismissed, err := f.dismiss(ctx); dismissed || err != nil {
		return err
	}
	if touched {
		if isUnproved, err := f.setAsideTouched(ctx); isUnproved || err != nil {
			return err
		}
	}
	return f.record(ctx)
}

func (f *findings) load(g *buckets.Group) error {
	f.group = g
	f.hasUnprovedCell = false
	f.tolerated = f.tolerated[:0]
	for side, rows := range g.Rows {
		if rows > 0 && mysqltext.SplitRow(f.shown[side], g.First[side]) != nil {
			return mysqltext.ErrRow
		}
	}
	return nil
}

// larger gives the side that has more of the group's rows, or else the source, and how many more.
func (f *findings) larger() (side int, surplus int64) {
	rows := f.group.Rows
	if rows[target] > rows[source] {
		return target, rows[target] - rows[source]
	}
	return source, rows[source] - rows[target]
}

// dismiss counts a group that is no difference: it is unproved, equal, or within a tolerance.
func (f *findings) dismiss(ctx context.Context) (dismissed bool, _ error) {
	g := f.group
	side, surplus := f.larger()
	if isUnproved, err := f.setAsideRows(ctx, side, surplus); isUnproved || err != nil {
		return isUnproved, err
	}
	switch {
	case g.Keyed && g.Rows[side] > 1 && g.Equal:
		f.counts.AmbiguousKeys++
		f.claim(g)
		return true, nil
	case !g.Keyed, g.Rows[side] > 1, surplus > 0:
		return false, nil
	}
	f.findChangedCells()
	if err := f.setAsideCells(ctx); err != nil || len(f.changed) > 0 {
		return false, err
	}
	f.countTolerated()
	return true, nil
}

// record counts and lists a group that dismiss has left.
func (f *findings) record(ctx context.Context) error {
	g, kind := f.group, diff.KindSourceOnly
	side, surplus := f.larger()
	if side == target {
		kind = diff.KindTargetOnly
	}
	if side == target && g.Rows[source] > 0 {
		f.duplicated += surplus
	}
	switch {
	case !g.Keyed:
		if len(f.keys) == 0 {
			f.countOneSided(side, surplus)
		}
		f.weighUnpaired(side, surplus)
		return f.list(ctx, diff.Difference{Kind: kind, Count: surplus}, side)
	case g.Rows[side] > 1:
		f.counts.AmbiguousKeys++
		f.claim(g)
		f.certain = f.certain || surplus > 0 || !f.unpairable()
		return f.list(ctx, diff.Difference{Kind: diff.KindAmbiguous, SourceRows: new(g.Rows[source]), TargetRows: new(g.Rows[target])}, side)
	case surplus > 0:
		if f.countOneSided(side, 1); side == source && len(f.keys) == 1 && f.pairs[f.keys[0]].types[source].Kind == mysqltext.Int {
			f.gaps.add(f.shown[source][f.keys[0]])
		}
		f.certain = f.certain || !slices.ContainsFunc(f.keys, func(i int) bool { return f.pairs[i].doubtful })
		return f.list(ctx, diff.Difference{Kind: kind}, side)
	}
	return f.recordCells(ctx)
}

// weighUnpaired sums the rows that no key pairs, without the columns that may
// differ harmlessly. If that does not cancel out, the sides differ for certain.
func (f *findings) weighUnpaired(side int, surplus int64) {
	if !f.unpairable() {
		f.certain = true
		return
	}
	var text []byte
	for i, cell := range f.canon[side].apply(f.shown[side]) {
		if c := f.pairs[i]; c.tolerance == nil && !c.doubtful {
			text = mysqltext.AppendCell(text, cell)
		}
	}
	f.unpaired += xxh3.Hash(text) * uint64(surplus*int64(1-2*side))
}

// unpairable reports whether rows that no key pairs could be equal after all.
func (p *plan) unpairable() bool {
	return slices.ContainsFunc(p.pairs, func(c *pair) bool { return c.tolerance != nil || c.doubtful })
}

func (f *findings) countOneSided(side int, rows int64) {
	if side == target {
		f.counts.TargetOnly += rows
		return
	}
	f.counts.SourceOnly += rows
	f.claimed += rows
}

// findChangedCells compares the two rows that are shown.
func (f *findings) findChangedCells() {
	from, to := f.canon[source].apply(f.shown[source]), f.canon[target].apply(f.shown[target])
	f.ruled = [2][][]byte{from, to}
	f.changed, f.tolerated = f.changed[:0], f.tolerated[:0]
	for i, c := range f.pairs {
		switch {
		case sameValue(from[i], to[i]):
		case c.tolerance != nil && c.tolerance.Within(from[i], to[i]):
			f.tolerated = append(f.tolerated, i)
		default:
			f.changed = append(f.changed, i)
		}
	}
}

func (f *findings) countTolerated() {
	for _, i := range f.tolerated {
		f.pairs[i].tolerance.settled++
	}
}

func (f *findings) recordCells(ctx context.Context) error {
	f.countTolerated()
	from, to := f.ruled[source], f.ruled[target]
	for _, i := range f.changed {
		bothASCII := mysqltext.IsASCII(f.shown[source][i]) && mysqltext.IsASCII(f.shown[target][i])
		f.certain = f.certain || !f.pairs[i].doubtful || from[i] == nil || to[i] == nil || bothASCII
		f.byColumn[i]++
		if f.causes[i] = ""; f.standing.cause == "" { // another version of a row is no damage to its cells
			f.causes[i] = f.diagnose(i)
		}
	}
	for i, d := range f.diagnoses {
		if d.Rereading.Zone != rows.ZoneIgnored && !slices.Contains(f.changed, i) {
			d.AddEqual(to[i])
		}
	}
	f.counts.Changed++
	f.claimed++
	return f.list(ctx, diff.Difference{Kind: diff.KindChanged}, source)
}

// list counts a difference and, within the limit, lists it with its values from the given side.
func (f *findings) list(ctx context.Context, d diff.Difference, side int) error {
	f.setRowCause(&d)
	if f.heat != nil {
		d.Bucket = f.heat.count(&d, f.canon[side].apply(f.shown[side]), f.group.Key)
	}
	if f.observer != nil {
		observed := d // a copy, so that d stays off the heap when there is no observer
		if err := f.observer.Observe(ctx, f.change(side), &observed); err != nil {
			return err
		}
		d = observed
	}
	if f.total++; f.opts.MaxDifferences >= 0 && f.total > int64(f.opts.MaxDifferences) {
		return nil
	}
	if d.Kind == diff.KindChanged {
		for _, i := range f.changed {
			if name := f.pairs[i].Name; f.opts.Redact {
				d.Columns = append(d.Columns, name)
			} else {
				d.Cells = append(d.Cells, f.cell(i))
			}
		}
	}
	if f.opts.Redact {
		d.Repair = ""
		return f.listing.add(d)
	}
	for _, i := range f.keys {
		d.Key = append(d.Key, f.listing.text(f.show(side, i)))
	}
	if d.Kind == diff.KindSourceOnly || d.Kind == diff.KindTargetOnly {
		for i := range f.pairs {
			d.Row = append(d.Row, f.listing.text(f.show(side, i)))
		}
	}
	if len(f.keys) == 0 {
		d.Key, d.Row = d.Row, nil
	}
	return f.listing.add(d)
}

// text gives a value in UTF-8, with [mysqltext.NoCharacter] for each code that has no Unicode form.
func (f *findings) text(side, i int) []byte {
	value, name, charset := f.shown[side][i], f.pairs[i].types[side].Charset, f.charsets[side][i]
	if len(value) == 0 || charset == nil || mysqltext.IsUTF8(name) {
		return value
	}
	f.texts[side], _ = charset.ToUTF8(f.texts[side][:0], value)
	return f.texts[side]
}

func (f *findings) cell(i int) diff.Cell {
	from, to := f.show(source, i), f.show(target, i)
	if from.looksLike(to) && f.pairs[i].mask == nil { // such as bytes, and their hex as text
		from = shownValue{bytes: f.shown[source][i], asHex: true}
		to = shownValue{bytes: f.shown[target][i], asHex: true}
	}
	return diff.Cell{Column: f.pairs[i].Name, Source: f.listing.text(from), Target: f.listing.text(to), Cause: f.causes[i]}
}

// show gives a value before any rule, as UTF-8 where it is text and else as hex.
func (f *findings) show(side, i int) shownValue {
	value, t := f.shown[side][i], &f.pairs[i].types[side]
	if value == nil {
		return shownValue{}
	}
	if isUnknown(value) {
		return shownValue{bytes: []byte("(unknown)")}
	}
	if side == target && f.isHidden(i) {
		return shownValue{bytes: []byte(hiddenValue)}
	}
	if t.Kind != mysqltext.Binary && t.Kind != mysqltext.Bit {
		if mysqltext.IsUTF8(t.Charset) && utf8.Valid(value) { // spares a copy of what may be megabytes
			return shownValue{bytes: value}
		}
		if text, ok := toUTF8([]byte{}, value, f.charsets[side][i]); ok {
			return shownValue{bytes: text}
		}
	}
	return shownValue{bytes: value, asHex: true}
}
