// Package caveat names the kinds of notes and caveats that decide what a quiet run prints.
//
// Reports and manifests hold them as plain text, so a kind is the words that mark it. The code that
// writes one and the code that looks for it share these constants. Stored manifests hold the
// words too, so they must not change. The rest of each sentence may.
package caveat

import "strings"

// Kind is the words that mark a note or a caveat.
type Kind string

const (
	// Inherited starts a report's note that repeats a caveat of the manifest.
	Inherited Kind = "when the snapshot was made: "
	// PassedOver marks a newer snapshot that was not checked.
	PassedOver Kind = "--latest passed over "
	// Unread marks files that were not read, though no flag names them.
	Unread Kind = ", and were not read"
	// Shadows marks the tables of an online migration that a snapshot leaves out.
	Shadows Kind = "the shadow tables of an online migration are left out"

	// A good run may have any of the rest, and the user has no step to take.

	SystemDatabases Kind = "the dump's system databases are left out"
	Versioned       Kind = "the table is system-versioned, and "
	Reread          Kind = "so it was read again, at a later moment than the other tables"
	Pruned          Kind = "it was removed during the run"
)

// Marks reports whether a message is of the kind.
func (k Kind) Marks(message string) bool { return strings.Contains(message, string(k)) }

// IsRoutine reports whether a message only says what a good run may have too.
func IsRoutine(message string) bool {
	// The baseline that leaves shadow tables out warns of it. Each later verify need not.
	for _, kind := range []Kind{Inherited + Shadows, SystemDatabases, Versioned, Reread, Pruned} {
		if kind.Marks(message) {
			return true
		}
	}
	return false
}

// IsWarning reports whether a report's note says that something was left unchecked, unasked.
func IsWarning(note string) bool {
	return Inherited.Marks(note) || PassedOver.Marks(note) || Unread.Marks(note)
}
