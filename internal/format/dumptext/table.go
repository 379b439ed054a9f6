package dumptext

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rowproof/rowproof/internal/rows/caveat"
)

// Table is what reading one table's rows needs, and keeps what the dump has lost of them.
type Table struct {
	Definition *Definition
	// Zone is that of TIMESTAMPs whose file names none. It may be nil.
	Zone *time.Location
	// AcceptLoss makes a known loss a caveat and not an error.
	AcceptLoss bool
	// BinaryFlag is how to tell the dump's program to leave text as it is stored.
	BinaryFlag string
	// UTF8Flag, if set, is the better advice for text that is stored as UTF-8.
	UTF8Flag string
	// ZoneAdvice, if set, replaces the usual advice for TIMESTAMPs whose zone is unknown.
	ZoneAdvice string
	// ChecksLoad has each scan look for [Table.LoadFaults], under the Loader's rules too.
	ChecksLoad bool
	Loader     Loader

	mu      sync.Mutex
	caveats map[string]bool
	// loadFaults has the fault of each column that has one.
	loadFaults map[string]string
}

// Lose refuses a table that is known to fall short of the server's. If losses
// are accepted, it keeps the text as a caveat. The text ends with the remedy.
func (t *Table) Lose(format string, args ...any) error {
	text := fmt.Sprintf(format, args...)
	if !t.AcceptLoss {
		return RefuseLoss(text)
	}
	t.Note(text)
	return nil
}

// RefuseLoss is the error for a loss that has not been accepted. The loss's text ends with the remedy.
func RefuseLoss(loss string) error {
	return fmt.Errorf("refused without --accept-loss: %s", loss)
}

// columnLoss is Lose for the values of a column. It costs little after the first call.
func (t *Table) columnLoss(c *column, text string) func() error {
	if !t.AcceptLoss {
		return func() error { return t.Lose("%s", text) } // the arranger names the column
	}
	return sync.OnceValue(func() error { return t.Lose("column %s: %s", c.Name, text) })
}

// NoteHistory adds the caveat of a system-versioned table. It is no loss of the dump's: a scan of the server gives the same rows.
func (t *Table) NoteHistory() {
	if t.Definition.Versioned {
		t.Note(string(caveat.Versioned) + "the dump has its current rows without their history")
	}
}

// Note adds a caveat.
func (t *Table) Note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.caveats == nil {
		t.caveats = make(map[string]bool)
	}
	t.caveats[text] = true
}

// Caveats gives those so far, in order. It is never nil.
func (t *Table) Caveats() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string{}, slices.Sorted(maps.Keys(t.caveats))...)
}
