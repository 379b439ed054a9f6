// Package limits bounds what rowproof reads, so that a damaged or absurd input is refused and not allocated for.
package limits

import (
	"fmt"
	"math"
)

const unlimited = math.MaxUint64

// Each is above real use. docs/reference/limits.md lists them.
const (
	// Value is the most that MySQL's protocol carries, and so bounds a row too.
	Value = 1 << 30
	// Page has room for the largest value and its neighbours.
	Page = Value + 1<<28
	// Columns is four times what MySQL allows.
	Columns = 16_384
	// JSONDepth is ten times what MySQL allows.
	JSONDepth = 1000
	Footer    = 256 << 20
	Manifest  = 256 << 20
	// List is the entries of one list in a manifest, a footer or a dump's metadata.
	List = 1_000_000
	// Entries is those of all the lists together. A real manifest or footer reaches its size in bytes first.
	Entries = 8_000_000
	// Patterns is the table patterns of a scope, each of which is compiled.
	Patterns = 100_000
	// Schema is the size of a dump's schema file: more than a table of the most columns and partitions takes.
	Schema = 32 << 20
	// Schemas is the memory that a dump's schema files may take beyond what their sizes explain.
	Schemas = 256 << 20
	// Window is the history that a zstd file may ask for. The zstd program has the same limit.
	Window = 128 << 20
	// GTIDSet has room for a hundred thousand servers.
	GTIDSet = 8 << 20
	// Claim is the size of a claim's document.
	Claim = 256 << 20
	// TiedKeys is how many of a change log's keys may be left out one by one. With more, none is proved.
	TiedKeys = 1_000_000
	// Settings is the size of a configuration, option or password file.
	Settings = 4 << 20
)

// Exceeded is the error for something that has more units than its limit.
func Exceeded(what string, limit int, units string) error {
	if units == "bytes" {
		limit, units = limit>>20, "MiB"
	}
	return fmt.Errorf("%s has more than %d %s, which is the most that rowproof reads", what, limit, units)
}
