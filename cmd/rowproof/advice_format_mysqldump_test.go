//go:build unix

package main

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	formatText      = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9)) CHARSET utf8mb4; INSERT INTO t VALUES (1, _utf8mb4 '中')"
	formatTimestamp = "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL); INSERT INTO t VALUES (1, '2026-01-02 03:04:05')"
	formatJSON      = `CREATE TABLE t (id INT PRIMARY KEY, j JSON); INSERT INTO t VALUES (1, '{"a": 1}')`
	formatTrigger   = formatOneRow + "; CREATE TRIGGER shift BEFORE INSERT ON t FOR EACH ROW SET NEW.id = NEW.id + 1"
	formatRoutine   = formatOneRow + "; CREATE PROCEDURE p() SELECT 1"
	formatEvent     = formatOneRow + "; CREATE EVENT e ON SCHEDULE EVERY 1 YEAR DISABLE DO SELECT 1"
)

func formatMysqldumpTrials() map[string]func(*trial) {
	redump := func(script string, exit int, causes ...string) func(*trial) {
		return formatRedump(formatMysqldumpOf, script, exit, causes...)
	}
	return map[string]func(*trial){
		"the dump is XML":                                 redump(formatOneRow, 2, "--xml"),
		"the dump has no end marker":                      redump(formatOneRow, 2, "--compact"),
		"the dump does not name its character set":        redump(formatOneRow, 2, "--skip-set-charset", "--skip-opt"),
		"the CREATE TABLE names no character set":         redump(formatText, 2, "--compatible=ansi"),
		"a name has no quotes":                            redump(formatOneRow, 2, "--skip-quote-names"),
		"the dump has no CREATE TABLE before these rows":  redump(formatOneRow, 2, "--no-create-info"),
		"the dump's text was converted to gbk":            redump(formatText, 2, "--default-character-set=gbk"),
		"may stand for a lost character":                  redump(formatText, 2, "--default-character-set=latin1"),
		"the dump does not name its database":             redump(formatOneRow, 0, "--skip-comments"),
		"the dump has no CREATE DATABASE":                 redump(formatOneRow, 0, ""),
		"the dump does not show that it has the routines": redump(formatRoutine, 0, ""),
		"the dump does not show that it has the events":   redump(formatEvent, 0, ""),
		"the dump has no trigger":                         redump(formatTrigger, 0, "--skip-triggers"),
		". Dump again with --single-transaction":          formatTryPosition,
		"the dump records another server's position":      formatTryReplicasPosition,
		"the dump does not show where it ends":            formatTryCompactPosition,
		"the table's engine has no transactions":          formatTryMyISAM,
		"refused without --accept-loss":                   formatTryAcceptLoss,
		"Give the dumped server's zone with":              formatTryUnnamedZone,
		"To read them as UTC":                             formatTryCompactZone,
		"never showed this time":                          formatTryWrongZone,
		"repeats, and are read as the earlier one":        formatTryRepeatedHour,
		"has JSON that was dumped as binary":              formatTryBinaryJSON,
		"MySQL will not load any JSON value":              formatTryBinaryJSON,
		"the rows include the table's history":            formatTryHistory,
		"the dump is UTF-16":                              formatTryUTF16,
		"the file joins several dumps":                    formatTryJoinedPositions,
		"the file lacks a USE before the table":           formatTryJoinedWithoutUse,
		"the file joins dumps of several databases":       formatTryJoinedWithoutUse,
		"so a load would fire it for each of them":        formatTryTriggerFirst,
		"the file creates a trigger twice":                formatTryTriggerTwice,
	}
}

// positionFlag is the flag that records a position, under the name that the server's program knows.
func (d *formatDump) positionFlag() string {
	if d.server.MariaDB() || d.server.MySQL57() {
		return "--master-data=2"
	}
	return "--source-data=2"
}

func formatRequireExact(a *trial, p *process) {
	require.Contains(a, p.stdout.String(), `"exact": true`)
	require.NotContains(a, p.stdout.String(), `"exact": false`)
}

func formatTryPosition(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow)
	formatRequireExact(a, d.redump(0, d.snapshot()))
	assert.Contains(a, a.output, d.positionFlag())
	formatRequireExact(a, d.redump(0, d.snapshot(), "--skip-comments")) // with no header to tell the version
}

func formatTryReplicasPosition(a *trial) {
	s := fleet.One(a)
	replica := s.Replica(a)
	d := formatMysqldump(a, replica, s.Database(a, formatOneRow))
	replica.CatchUp(a, s)
	flag := "--dump-replica=2"
	if s.MariaDB() || s.MySQL57() {
		flag = "--dump-slave=2"
	}
	formatRequireExact(a, d.redump(0, d.snapshot(), flag))
}

func formatTryCompactPosition(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow)
	formatRequireExact(a, d.redump(0, append(d.snapshot(), "--accept-loss"), "--compact", d.positionFlag()))
}

func formatTryMyISAM(a *trial) {
	d := formatMysqldumpOf(a, "CREATE TABLE t (id INT) ENGINE=MyISAM")
	d.write(d.positionFlag())
	a.finds(0, d.snapshot()...)
	formatRequireExact(a, a.clears(0, "baseline", d.server.URL(d.db), "out", "--format", "json", "--lock"))
}

func formatTryAcceptLoss(a *trial) {
	d := formatMysqldumpOf(a, formatText)
	d.write("--default-character-set=latin1")
	a.finds(2, d.snapshot()...)
	a.clears(0, formatWith(a, "--accept-loss")...)
}

func formatTryUnnamedZone(a *trial) {
	d := formatMysqldumpOf(a, formatTimestamp)
	d.server.Global(a, "time_zone", "'-05:00'")
	d.write("--skip-tz-utc")
	a.finds(2, d.diff()...)
	a.clears(0, formatWith(a, "--dump-time-zone", "-05:00")...)
}

func formatTryCompactZone(a *trial) {
	d := formatMysqldumpOf(a, formatTimestamp)
	d.server.Global(a, "time_zone", "'-05:00'")
	d.write("--compact")
	a.finds(2, d.diff()...)
	a.follow(0)
}

// formatWinterDump has one TIMESTAMP, of a server whose zone is that of New York in winter.
func formatWinterDump(a *trial, local string) *formatDump {
	d := formatMysqldumpOf(a, "CREATE TABLE t (at TIMESTAMP NULL); SET time_zone = '-05:00'; INSERT INTO t VALUES ('"+local+"'); SET time_zone = DEFAULT")
	d.server.Global(a, "time_zone", "'-05:00'")
	return d
}

func formatTryWrongZone(a *trial) {
	d := formatWinterDump(a, "2026-03-08 02:30:00")
	d.write("--skip-tz-utc")
	a.finds(2, append(d.diff(), "--dump-time-zone", "America/New_York")...)
	a.clears(0, formatWith(a, "--dump-time-zone", "-05:00")...)
}

func formatTryRepeatedHour(a *trial) {
	d := formatWinterDump(a, "2026-11-01 01:30:00")
	d.redump(1, append(d.diff(), "--dump-time-zone", "America/New_York"), "--skip-tz-utc")
}

func formatTryBinaryJSON(a *trial) {
	d := formatMysqldumpOf(a, formatJSON)
	if d.server.MariaDB() {
		a.Skip("MariaDB's JSON is text")
	}
	d.redump(1, d.verify(), "--default-character-set=binary")
}

func formatTryHistory(a *trial) {
	s := formatMariaDB(a)
	d := formatMysqldump(a, s, s.Database(a, "CREATE TABLE t (id INT) WITH SYSTEM VERSIONING; INSERT INTO t VALUES (1)"))
	d.redump(2, d.snapshot(), "--dump-history")
}

func formatTryUTF16(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow)
	redirected, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+d.mysqldump(d.db))))
	require.NoError(a, err)
	d.store(string(redirected))
	a.finds(2, d.snapshot()...)
	d.mysqldump(slices.Concat(d.advised(), []string{d.path, d.db})...)
	a.clears(0)
}

func formatTryJoinedPositions(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow)
	other := d.server.Database(a, formatOneRow)
	d.store(d.mysqldump("--databases", d.db) + d.mysqldump("--databases", other))
	a.finds(0, d.snapshot()...)
	d.store(d.mysqldump(append(d.advised(), d.db, other)...))
	a.clears(0)
}

func formatTryJoinedWithoutUse(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow)
	other := d.server.Database(a, formatOneRow)
	write := func(flags ...string) {
		d.store(d.mysqldump(append(flags, other)...) + d.mysqldump(append(flags, d.db)...))
	}
	write()
	stored := filepath.Join(a.TempDir(), "snapshot")
	run(a.T, 0, "baseline", d.path, stored)
	a.finds(1, "verify", d.path, "--source", stored)
	write(d.advised()...)
	a.clears(0)
}

// writeInTwo joins a dump of the schema, made with some flags, and one of the rows.
func (d *formatDump) writeInTwo(flags ...string) {
	d.store(d.mysqldump(append(flags, "--no-data", d.db)...) + d.mysqldump("--no-create-info", d.db))
}

func formatTryTriggerFirst(a *trial) {
	d := formatMysqldumpOf(a, formatTrigger)
	d.write = d.writeInTwo
	d.redump(2, d.diff())
}

func formatTryTriggerTwice(a *trial) {
	d := formatMysqldumpOf(a, formatOneRow+"; CREATE TRIGGER keep BEFORE UPDATE ON t FOR EACH ROW SET NEW.id = OLD.id")
	d.write = d.writeInTwo
	d.redump(1, d.verify())
}
