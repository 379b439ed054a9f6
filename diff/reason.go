package diff

// Reason is why a table got its verdict. Later versions may add reasons.
type Reason string

// The reasons for a match.
const (
	ReasonEqualNow Reason = "equal-now" // equal to the table now, which is not known to be at the snapshot's position
)

// The reasons for a mismatch.
const (
	ReasonRowsDiffer    Reason = "rows-differ"    // the counts and the differences say how
	ReasonColumnsDiffer Reason = "columns-differ" // a column is on one side only
	ReasonTableMissing  Reason = "table-missing"  // the table is on one side only
	ReasonDiffersNow    Reason = "differs-now"    // unlike the table now, and the snapshot has no position in this server's history
	ReasonFilesDamaged  Reason = "files-damaged"  // the report's Files say how
	ReasonDigestDiffers Reason = "digest-differs" // the files are whole, and their rows are not the manifest's
	ReasonWillNotLoad   Reason = "will-not-load"  // a load of the dump would fail, or store other values than the dump has
	ReasonStale         Reason = "stale"          // the copy is too old, or there is none; it is a run's reason, and no table's
)

// The reasons for an inconclusive result.
const (
	ReasonSourceMoved     Reason = "source-moved"      // it has been written to, and there is no exact position to rewind to
	ReasonCopyBehind      Reason = "copy-behind"       // the copy lacks only changes that may be on their way, and no horizon says how late they may be
	ReasonSourceBehind    Reason = "source-behind"     // it has yet to reach the position
	ReasonSourceDiverged  Reason = "source-diverged"   // its history has parted from the snapshot's
	ReasonPositionUnknown Reason = "position-unknown"  // the two positions cannot be related
	ReasonSchemaChanged   Reason = "schema-changed"    // DDL came after the position
	ReasonDDLWaiting      Reason = "ddl-waiting"       // the table was let go for it
	ReasonSnapshotTooOld  Reason = "snapshot-too-old"  // the table was let go at Limits.MaxSnapshotAge
	ReasonNothingSelected Reason = "nothing-selected"  // the filter or the sample holds no row
	ReasonAmbiguousType   Reason = "ambiguous-type"    // nothing else differs, and a column could be read in several ways
	ReasonColumnNotDumped Reason = "column-not-dumped" // nothing else differs, and the table has a column that neither side holds
	ReasonGeneratedColumn Reason = "generated-column"  // nothing else differs, and one side stores a generated column that the other has no values of
	ReasonNotPlainParquet Reason = "not-plain-parquet" // a log or a file of changes alters the files' rows
	ReasonNoSource        Reason = "no-source"         // the files are sound, and there is nothing to prove them against
	ReasonNoKey           Reason = "no-key"            // no key pairs the rows that differ, so a tolerance cannot be tried, or a change log folded
	ReasonTiedChanges     Reason = "tied-changes"      // unlike rows of a change log tie for a key's last change
	ReasonUnsteady        Reason = "unsteady"          // a table did not hold still while it was read
	ReasonTypesDiffer     Reason = "types-differ"      // text differs, in a character set that rowproof does not know; or a dump has FLOAT for a wider column
	ReasonDigestVersion   Reason = "digest-version"    // the manifest's digest has a tag that this version does not know
)

// The reasons for an inconclusive result, when a table that differs cannot be rewound.
const (
	ReasonBinlogOff        Reason = "binlog-off"        // the server keeps no binary log
	ReasonBinlogDenied     Reason = "binlog-denied"     // the user may not read it
	ReasonBinlogPurged     Reason = "binlog-purged"     // it begins after the position
	ReasonBinlogFiltered   Reason = "binlog-filtered"   // it leaves out the table's database
	ReasonBinlogIncomplete Reason = "binlog-incomplete" // it may lack changes
	ReasonBinlogUnreadable Reason = "binlog-unreadable" // it is damaged, or a column cannot be decoded
	ReasonBinlogOrder      Reason = "binlog-order"      // the position has a change to a row, and lacks an earlier one
	ReasonUnknownEvent     Reason = "unknown-event"     // it has an event that this version does not know
	ReasonPartialRowImage  Reason = "partial-row-image" // a change was logged without the whole row
	ReasonStatementLogged  Reason = "statement-logged"  // a change was logged as a statement
	ReasonUnloggedCascade  Reason = "unlogged-cascade"  // a foreign key may have changed the table
	ReasonXATransaction    Reason = "xa-transaction"    // one committed after the position, and its prepare is not in the log
	ReasonKeylessTable     Reason = "keyless-table"     // it has no key, and no read view had a known place in the log
	ReasonNonTransactional Reason = "non-transactional" // its engine has no snapshot
)

// The reasons for an error.
const (
	ReasonUnreadable Reason = "unreadable" // the detail says why
)
