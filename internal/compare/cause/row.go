package cause

import "github.com/rowproof/rowproof/diff"

// Copy is what the advice for a whole row depends on.
type Copy struct {
	// Writer is empty if it is not known.
	Writer  diff.Tool
	IsFiles bool
}

// RowDetail says what happened to the rows that have a cause of their own, and what to do.
func (c Copy) RowDetail(count diff.RowCauseCount) string {
	switch {
	case count.Cause == diff.CauseLostDelete && count.Untraced > 0:
		return "the source lacks these rows, and the change log holds no delete at all, so the pipeline is behind or drops deletes. " + c.deleteSetting()
	case count.Cause == diff.CauseLostDelete:
		return "the source deleted these rows, and the copy still has them. " + c.deleteSetting()
	case count.Cause == diff.CauseOldKey:
		return "an update gave these rows new keys, and the copy kept the old keys too. " + c.keySetting()
	case count.Cause == diff.CauseUnlockedDump:
		return "these rows changed while the dump ran, so the dump has no single position. Dump again with a lock"
	case c.IsFiles:
		return "the files lack a change to each of these rows. Look for a file that was lost, or a run of the export that was skipped"
	}
	return "the copy lacks a change to each of these rows. Replay the binlog from the position that the gap gives"
}

func (c Copy) deleteSetting() string {
	switch c.Writer {
	case diff.ToolDebezium: // sinks drop tombstones
		return "Set delete.tombstone.handling.mode=rewrite on Debezium's ExtractNewRecordState"
	case diff.ToolDMS:
		return "Turn off CdcInsertsOnly and CdcInsertsAndUpdates on the DMS endpoint"
	}
	return "Have the pipeline read the binlog and pass deletes on"
}

func (c Copy) keySetting() string {
	switch c.Writer {
	case diff.ToolDebezium: // it sends an update of the key as a delete and an insert
		return c.deleteSetting()
	case diff.ToolDMS:
		return "Have DMS write the old key with the rule action add-before-image-columns, and delete that key downstream"
	}
	return "Have the pipeline delete the old key"
}
