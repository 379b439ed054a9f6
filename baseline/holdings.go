package baseline

// A dump records no filter, so a table that a snapshot of one lacks was either
// dropped or left out. Until that is known, the policy also applies to the
// snapshots that hold the table, as if they were a series of their own.

import (
	"slices"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/rows"
)

// droppedAfter is how long a series must lack a table before that counts as dropped. It outlasts a full dump each quarter.
const droppedAfter = 100 * 24 * time.Hour

// extent is how much of a table a snapshot has. Each includes those before it.
type extent int

const (
	definitionOnly extent = iota
	someRows
	allRows
	noKnownLoss
)

func extentOf(t *Table) extent {
	switch {
	case slices.Contains(t.Caveats, rows.CaveatUnread):
		return definitionOnly
	case slices.Contains(t.Caveats, rows.CaveatFiltered):
		return someRows
	case len(t.Caveats) > 0:
		return allRows
	}
	return noKnownLoss
}

// holding is something that a snapshot can give back.
type holding struct {
	table  rowproof.TableName
	extent extent
}

// holdingsOf gives none for a snapshot of a server, which has every table of its scope.
func holdingsOf(m *Manifest) (holdings []holding) {
	if m.Origin == OriginLive {
		return nil
	}
	for _, t := range m.Tables {
		for held := range extentOf(&t) + 1 {
			holdings = append(holdings, holding{table: t.TableName, extent: held})
		}
	}
	return holdings
}

// keepHolders adds the snapshots that only narrower ones would push out. series has the newest first.
func (p Policy) keepHolders(series []*surveyed, kept keepReasons) {
	holdersOf := make(map[holding][]*surveyed)
	for _, s := range series {
		for _, h := range s.holdings {
			holdersOf[h] = append(holdersOf[h], s)
		}
	}
	for _, holders := range holdersOf {
		if len(holders) == len(series) || wasDropped(series, holders[0]) {
			continue
		}
		keptOfHolders := make(keepReasons)
		p.apply(holders, keptOfHolders)
		for s, reasons := range keptOfHolders {
			// Otherwise each added table would keep the first snapshot that has it.
			isOnlyOldest := slices.Equal(reasons, []Keep{KeepOldest})
			if kept[s] == nil && !isOnlyOldest {
				kept.add(s, KeepTables)
			}
		}
	}
}

// wasDropped reports whether the snapshots after the last that holds a table show that the server no longer has it.
func wasDropped(series []*surveyed, last *surveyed) bool {
	later := series[:slices.Index(series, last)]
	isProved := func(s *surveyed) bool { return s.Proof == diff.OutcomeProved } // so it lacks no table of the server's
	if slices.ContainsFunc(later, isProved) {
		return true
	}
	// It takes two, so that one dump after a long pause proves nothing.
	return len(later) > 1 && later[1].DataTime.Sub(last.DataTime) > droppedAfter
}
