package layout

import "time"

// This file has the names in a folder of snapshots.

// datedForm is in UTC, so that names sort by time, and has no colon, which Windows refuses.
const datedForm = "2006-01-02T150405Z"

// DatedName names a snapshot that is begun at a time.
func DatedName(at time.Time) string { return at.UTC().Format(datedForm) }

// IsDatedName reports whether [DatedName] can have given a name.
func IsDatedName(name string) bool {
	at, err := time.Parse(datedForm, name)
	return err == nil && DatedName(at) == name
}

// RecordsName is the folder, beside snapshots, that has a folder of records for each.
// It is hidden, so nothing that looks for snapshots or for Parquet goes into it.
const RecordsName = ".rowproof-records"

// PruningName is what a manifest is called while its files are being removed.
const PruningName = ".rowproof-pruning.json"

// PruneLockName is the folder, beside snapshots, that a prune claims while it removes some of them.
const PruneLockName = ".rowproof-prune-lock"
