package rewind_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/base/spill"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/mysql/rewind"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// recordedLog is a server's recording.
type recordedLog struct {
	mariaDB bool
	file    []byte
	cases   map[string]recording
}

func eachRecordedLog(t *testing.T, test func(*testing.T, recordedLog)) {
	t.Helper()
	for _, server := range []string{"mysql57", "mysql84", "mariadb"} {
		t.Run(server, func(t *testing.T) {
			file, err := os.ReadFile(filepath.Join("testdata", server+".binlog"))
			require.NoError(t, err)
			lines, err := os.ReadFile(filepath.Join("testdata", server+".jsonl"))
			require.NoError(t, err)
			log := recordedLog{mariaDB: server == "mariadb", file: file, cases: make(map[string]recording)}
			for line := range bytes.Lines(lines) {
				var r recording
				require.NoError(t, json.Unmarshal(line, &r))
				log.cases[r.Name] = r
			}
			test(t, log)
		})
	}
}

// Where an event's header has its size, and the offset of its end.
const eventSizeAt, eventEndAt = 9, 13

// dump is the file's [binlog.Dump].
func (l recordedLog) dump(_ context.Context, _ string, offset uint32, emit func(conn.LogEvent) error) error {
	eventAt := func(offset uint32) []byte {
		return l.file[offset:][:binary.LittleEndian.Uint32(l.file[offset+eventSizeAt:])]
	}
	if offset > gtid.FirstOffset { // a server still begins with the file's format, and marks it as out of place
		format := slices.Clone(eventAt(gtid.FirstOffset))
		binary.LittleEndian.PutUint32(format[eventEndAt:], 0)
		if err := emit(conn.LogEvent{Start: format}); err != nil {
			return err
		}
	}
	for int(offset) < len(l.file) {
		event := eventAt(offset)
		if err := emit(conn.LogEvent{Start: event}); err != nil {
			return err
		}
		offset += uint32(len(event))
	}
	return nil
}

// A replay is one way to rewind a case.
type replay struct {
	from   gtid.Coordinate
	target rewind.Target
	// opened is where the log ends when the window opens. The rest is read when it finishes.
	opened moment
	memory int64
}

// byGTID starts at the position, as for a baseline of this server.
func byGTID(t *testing.T, r recording) replay {
	t.Helper()
	target := rewind.Target{ByGTID: true, GTIDs: r.Before.end(t).Executed, At: r.Before.At, Trust: rewind.Recorded}
	return replay{from: r.Before.At, target: target, opened: r.After, memory: spill.DefaultMemory}
}

// byOffset starts at the top of the file, as for a dump. So it passes the earlier cases, which must not count.
func byOffset(_ *testing.T, r recording) replay {
	top := gtid.Coordinate{File: r.Before.At.File, Offset: gtid.FirstOffset}
	return replay{from: top, target: rewind.Target{At: r.Before.At, Trust: rewind.Given}, opened: r.Before, memory: spill.DefaultMemory}
}

func spilled(t *testing.T, r recording) replay {
	t.Helper()
	p := byGTID(t, r)
	p.memory = 1
	return p
}

func (m moment) end(t *testing.T) rewind.End {
	t.Helper()
	executed, err := gtid.Parse(m.GTIDs)
	require.NoError(t, err)
	return rewind.End{At: m.At, Executed: executed}
}

func (l recordedLog) rewind(t *testing.T, r recording, p replay) *rewind.Window {
	t.Helper()
	opts := rewind.Options{Tables: r.Tables, Filtered: func(string) bool { return false }, Memory: p.memory, TempDir: t.TempDir()}
	window, err := rewind.OpenRecorded(t.Context(), opts, l.dump, l.mariaDB, p.from, p.target, p.opened.end(t))
	t.Cleanup(func() { window.Close(t.Context()) })
	require.NoError(t, err)
	require.NoError(t, window.Finish(t.Context(), r.After.end(t)))
	return window
}

// encode gives some columns of the rows, in the form of a scan.
func encode(rows []row, columns []int) (encoded []string) {
	for _, cells := range rows {
		var text []byte
		for _, column := range columns {
			var cell []byte
			if cells[column] != nil {
				cell = []byte(*cells[column])
			}
			text = mysqltext.AppendCell(text, cell)
		}
		encoded = append(encoded, string(text))
	}
	return encoded
}

// turnBack gives the selected columns of what undo makes of the rows.
func turnBack(t *testing.T, undo *rewind.Undo, rows []row, selected []int) (result []string) {
	t.Helper()
	collect := func(text []byte, _ []float32) error {
		result = append(result, string(text))
		return nil
	}
	scanned, _ := undo.Needs(selected)
	scan := func(emit rewind.Emit) error {
		for _, text := range encode(rows, scanned) {
			if err := emit([]byte(text), nil); err != nil {
				return err
			}
		}
		return nil
	}
	require.NoError(t, undo.Subtract(t.Context(), selected, scan, collect))
	require.NoError(t, undo.Restore(t.Context(), selected, collect))
	return result
}

func TestARecordedLogGivesBackTheServersRows(t *testing.T) {
	replays := map[string]func(*testing.T, recording) replay{"by GTID": byGTID, "by offset": byOffset, "spilled": spilled}
	eachRecordedLog(t, func(t *testing.T, log recordedLog) {
		for _, c := range logCases {
			for way, plan := range replays {
				t.Run(c.name+"/"+way, func(t *testing.T) {
					r := log.cases[c.name]
					require.Equal(t, c.setup+c.change, r.Setup+r.Change, "record the logs again, as docs/internals/testing.md says")
					require.NotEqual(t, r.Before.Rows, r.After.Rows)
					events := log.file[r.Before.At.Offset:r.After.At.Offset]
					require.True(t, bytes.Contains(events, []byte(c.logged)), "the server did not log %s", c.logged)
					if log.mariaDB {
						require.True(t, bytes.Contains(events, []byte(c.loggedByMariaDB)), "the server did not log %s", c.loggedByMariaDB)
					}
					checkCase(t, c, r, log.rewind(t, r, plan(t, r)))
				})
			}
		}
	})
}

func checkCase(t *testing.T, c logCase, r recording, window *rewind.Window) {
	t.Helper()
	var blocked map[string]diff.Reason
	for _, table := range r.Tables {
		name := table.Name.Table
		undo, obstacle := window.Undo(table.Name)
		if obstacle != nil {
			if blocked == nil {
				blocked = make(map[string]diff.Reason)
			}
			blocked[name] = obstacle.Reason
			continue
		}
		var all []int
		for column := range table.Columns {
			all = append(all, column)
		}
		// The last column alone leaves out the key, which the scan needs all the same.
		for _, selected := range [][]int{all, all[len(all)-1:]} {
			require.ElementsMatch(t, encode(r.Before.Rows[name], selected), turnBack(t, undo, r.After.Rows[name], selected), name)
		}
	}
	require.Equal(t, c.blocked, blocked)
	require.Equal(t, c.transactions, window.Transactions())
}

func TestTouchedKnowsBothKeysOfARowThatMoved(t *testing.T) {
	eachRecordedLog(t, func(t *testing.T, log recordedLog) {
		r := log.cases["a changed key"]
		undo, obstacle := log.rewind(t, r, byGTID(t, r)).Undo(r.Tables[0].Name)
		require.Nil(t, obstacle)
		touched, why := undo.Touched()
		require.Empty(t, why)
		for id, want := range map[string]bool{"1": true, "2": true, "9": true, "3": false, "4": false} {
			got, err := touched([][]byte{[]byte(id)})
			require.NoError(t, err)
			require.Equal(t, want, got, id)
		}
	})
}

func TestAnOffsetInsideATransactionIsRefused(t *testing.T) {
	eachRecordedLog(t, func(t *testing.T, log recordedLog) {
		r := log.cases["update"]
		p := byOffset(t, r)
		secondEvent := binary.LittleEndian.Uint32(log.file[r.Before.At.Offset+eventEndAt:])
		p.target.At.Offset = uint64(secondEvent)
		obstacle := log.rewind(t, r, p).Blocked()
		require.NotNil(t, obstacle)
		require.Equal(t, diff.ReasonPositionUnknown, obstacle.Reason)
	})
}

func TestADamagedEventBlocksEveryTable(t *testing.T) {
	eachRecordedLog(t, func(t *testing.T, log recordedLog) {
		r := log.cases["update"]
		log.file[r.Before.At.Offset+replication.EventHeaderSize] ^= 1
		obstacle := log.rewind(t, r, byGTID(t, r)).Blocked()
		require.NotNil(t, obstacle)
		require.Equal(t, diff.ReasonBinlogUnreadable, obstacle.Reason)
	})
}

// The update's three transactions all write row 1.
func TestATargetThatSkipsAnEarlierWriteToARowIsRefused(t *testing.T) {
	eachRecordedLog(t, func(t *testing.T, log recordedLog) {
		if log.mariaDB {
			t.Skip("a MariaDB position has no gaps")
		}
		r := log.cases["update"]
		p := byGTID(t, r)
		for _, last := range r.After.end(t).Executed.Heads() {
			p.target.GTIDs.Add(last)
		}
		_, obstacle := log.rewind(t, r, p).Undo(r.Tables[0].Name)
		require.NotNil(t, obstacle)
		require.Equal(t, diff.ReasonBinlogOrder, obstacle.Reason)
	})
}
