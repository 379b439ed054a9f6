package baseline

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/shell"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// candidate is as much of a manifest as choosing among snapshots needs.
type candidate struct {
	dir                        string
	dataTime, created, written time.Time
	origin                     Origin
	scope                      Scope
	tables                     []rowproof.TableName
	databases                  map[string]bool
}

func newCandidate(dir string, m *Manifest, written time.Time) candidate {
	c := candidate{
		dir: dir, dataTime: m.DataTime, created: m.CreatedAt, written: written,
		origin: m.Origin, scope: m.Scope, databases: make(map[string]bool),
	}
	if c.dataTime.After(time.Now()) { // a wrong clock or zone must not hide every later snapshot
		c.dataTime = written
	}
	for _, t := range m.Tables {
		c.tables = append(c.tables, t.TableName)
		c.databases[t.Schema] = true
	}
	return c
}

// matcher returns a function that reports whether the scope holds a table.
func (s Scope) matcher() (func(rowproof.TableName) bool, error) {
	matches, err := pattern.Matcher(s.Scope)
	if err != nil {
		return nil, err
	}
	return func(name rowproof.TableName) bool {
		return matches(name) && (len(s.Schemas) == 0 || slices.Contains(s.Schemas, name.Schema))
	}, nil
}

// withoutShadows is like matcher, but holds no shadow table. A snapshot that kept one is no wider than one that left it out.
func (s Scope) withoutShadows(all []candidate) (func(rowproof.TableName) bool, error) {
	var names []rowproof.TableName
	for _, c := range all {
		names = append(names, c.tables...)
	}
	s.Scope = pattern.Resolve(s.Scope, names)
	holds, err := s.matcher()
	if err != nil {
		return nil, err
	}
	shadows, err := pattern.Shadows(s.Scope, names)
	return func(name rowproof.TableName) bool { return holds(name) && !shadows[name] }, err
}

// newestWhole picks the newest snapshot that leaves out no needed table of an
// older one. all is in order, the oldest first, so its first always qualifies.
func newestWhole(all []candidate, needed Scope) (chosen candidate, passedOver []string, err error) {
	hasNeededDatabase := func(c candidate) bool {
		return slices.ContainsFunc(needed.Schemas, func(schema string) bool { return c.databases[schema] })
	}
	if !slices.ContainsFunc(all, hasNeededDatabase) {
		needed.Schemas = nil
	}
	isNeeded, err := needed.withoutShadows(all)
	if err != nil {
		return candidate{}, nil, err
	}
	seriesLength := seriesCounter(all, isNeeded)
	for i := len(all) - 1; i > 0; i-- {
		why := all[i].whyNarrower(all[:i], seriesLength, isNeeded)
		if why == "" {
			break
		}
		passedOver = append(passedOver, why)
	}
	// A series that has nothing of this run's is another job's.
	newer := slices.DeleteFunc(slices.Clone(all[len(all)-len(passedOver):]), func(c candidate) bool { return !slices.ContainsFunc(c.tables, isNeeded) })
	if isSeries(newer) {
		return candidate{}, nil, fmt.Errorf("the %d newest snapshots have fewer tables than an older one, so it is unclear which to check: %s", len(newer), passedOver[0])
	}
	return all[len(all)-len(passedOver)-1], passedOver, nil
}

// isSeries reports whether the newest of some snapshots looks like a regular job's, and not like one made by hand.
// Passing over such snapshots would leave every later night unchecked.
func isSeries(snapshots []candidate) bool {
	const leastCount, leastSpan = 3, 12 * time.Hour
	if len(snapshots) == 0 {
		return false
	}
	newest := snapshots[len(snapshots)-1]
	alike := slices.DeleteFunc(slices.Clone(snapshots), func(c candidate) bool { return !reflect.DeepEqual(c.scope, newest.scope) })
	return len(alike) >= leastCount || newest.dataTime.Sub(alike[0].dataTime) >= leastSpan
}

// seriesCounter returns a function that counts the snapshots which have a
// needed table and share a database with the given one.
func seriesCounter(all []candidate, isNeeded func(rowproof.TableName) bool) func(candidate) int {
	return func(c candidate) (count int) {
		for _, other := range all {
			if c.sharesDatabase(other) && slices.ContainsFunc(other.tables, isNeeded) {
				count++
			}
		}
		return count
	}
}

func (c candidate) sharesDatabase(other candidate) bool {
	for name := range c.databases {
		if other.databases[name] {
			return true
		}
	}
	return false
}

// whyNarrower names what the snapshot leaves out of an earlier one, or gives "".
func (c candidate) whyNarrower(earlier []candidate, seriesLength func(candidate) int, isNeeded func(rowproof.TableName) bool) string {
	for _, older := range slices.Backward(earlier) {
		// One stray snapshot of another database must not hide every later night.
		if !c.sharesDatabase(older) && seriesLength(older) < seriesLength(c) {
			continue
		}
		needed := slices.DeleteFunc(slices.Clone(older.tables), func(name rowproof.TableName) bool { return !isNeeded(name) })
		if left := c.leavesOut(needed); len(left) > 0 {
			return string(caveat.PassedOver) + fmt.Sprintf("the newer %s, which leaves out %d of the tables of %s, such as %s. To check the newer snapshot: %s",
				c.dir, len(left), older.dir, left[0], c.flagsWithout(left))
		}
	}
	return ""
}

// flagsWithout gives the flags of a run that does not need the tables which the snapshot leaves out.
func (c candidate) flagsWithout(left []rowproof.TableName) string {
	const mostNamed = 8
	var flags []string
	for _, text := range c.scope.Tables {
		flags = append(flags, "--table "+shell.Word(text))
	}
	for _, text := range c.scope.Exclude {
		flags = append(flags, "--exclude "+shell.Word(text))
	}
	if flags != nil && len(left) > mostNamed {
		return strings.Join(flags, " ")
	}
	// An --exclude narrows a run that has its own --table too, which another --table would widen.
	flags = nil
	for _, name := range left {
		flags = append(flags, "--exclude "+shell.Word(name.String()))
	}
	return strings.Join(flags, " ")
}

// leavesOut gives those of the tables that the snapshot was not meant to hold.
// A table that is in its scope and not in its files has been dropped since.
func (c candidate) leavesOut(tables []rowproof.TableName) []rowproof.TableName {
	inScope, _ := c.scope.matcher() // validate has read the patterns
	if outside := slices.DeleteFunc(slices.Clone(tables), inScope); len(outside) > 0 || c.origin != OriginDump {
		return outside
	}
	// A dump does not record its own filters, and most of a database is seldom dropped overnight.
	held := make(map[rowproof.TableName]bool)
	for _, name := range c.tables {
		held[name] = true
	}
	if absent := slices.DeleteFunc(slices.Clone(tables), func(name rowproof.TableName) bool { return held[name] }); len(absent) > len(tables)/2 && len(c.tables) < len(tables) {
		return absent
	}
	return nil
}
