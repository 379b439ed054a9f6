package mydumper_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/format/mydumper"
)

// compressed returns the files with one of them compressed as the ending says.
func compressed(t *testing.T, files map[string]string, name, ending string) map[string]string {
	t.Helper()
	text := files[name]
	delete(files, name)
	switch ending {
	case ".gz":
		text = gzipped(t, text)
	case ".zst":
		encoder, err := zstd.NewWriter(nil)
		require.NoError(t, err)
		text = string(encoder.EncodeAll([]byte(text), nil))
	}
	files[name+ending] = text
	return files
}

func openLimited(t *testing.T, files map[string]string, mostRow uint64) *mydumper.Dump {
	t.Helper()
	dump, err := mydumper.Open(t.Context(), pathOf(t, fixture.Folder(t, files)), mydumper.Options{})
	require.NoError(t, err)
	dump.LimitRows(mostRow)
	return dump
}

// The values hold whatever could be taken for the end of a row.
func TestLongRowsAreReadUpToTheLimitInEveryFormat(t *testing.T) {
	const value, times = "x),(\"'\n\t\\-----------------------", mydumper.LongRow / 32
	insert := func(rows string) map[string]string { return fixture.OneTable(twoColumns, rows) }
	csv := func(rows string) map[string]string {
		return loadData(`FIELDS TERMINATED BY ',' ENCLOSED BY '"' LINES TERMINATED BY '\r\n'`, rows)
	}
	tabs := func(rows string) map[string]string { return loadData("", rows) }
	for _, c := range []struct {
		dump                       func(rows string) map[string]string
		file, ending, row, escaped string
	}{
		{insert, "db.t.00000.sql", ".gz", "INSERT INTO `t` VALUES(%d,\"%s\");\n", "x),(\\\"\\'\n\t\\\\-----------------------"},
		{csv, "db.t.00000.dat", ".zst", "%d,\"%s\"\r\n", "x),(\"\"'\n\t\\\\-----------------------"},
		{tabs, "db.t.00000.dat", "", "%d\t%s\n", "x),(\"'\\n\\\t\\\\-----------------------"},
	} {
		var rows strings.Builder
		var want []string
		for id, n := range []int{1, times, 1, times * 3 / 2, 1} {
			fmt.Fprintf(&rows, c.row, id, strings.Repeat(c.escaped, n))
			want = append(want, fmt.Sprintf("%d|%s", id, strings.Repeat(value, n)))
		}
		files := compressed(t, c.dump(rows.String()), c.file, c.ending)
		dump := openLimited(t, files, 2*mydumper.LongRow)
		got, err := read(t, dump, dump.Tables()[0])
		require.NoError(t, err)
		assert.True(t, assert.ObjectsAreEqual(want, got.rows), c.row)

		dump = openLimited(t, files, mydumper.LongRow*5/4)
		_, err = read(t, dump, dump.Tables()[0])
		assert.ErrorContains(t, requireFault(t, err, c.file+c.ending), "more than 10 MiB")
	}
}

func TestEndlessTextThatIsNoRowIsRefused(t *testing.T) {
	for _, start := range []string{"(1,'a')", "(1,_binary", "(1,'"} {
		files := fixture.OneTable(twoColumns, "INSERT INTO `t` VALUES"+start+strings.Repeat(" ", 2*mydumper.LongRow))
		_, err := readAll(t, fixture.Folder(t, files), mydumper.Options{})
		assert.ErrorContains(t, requireFault(t, err, "db.t.00000.sql"), "Dump the table again")
	}
}

func TestThreadsTakeTurnsWithLongRows(t *testing.T) {
	const threads = 3
	files := fixture.OneTable(twoColumns, "")
	for i := range threads {
		name := fmt.Sprintf("db.t.%05d.sql", i)
		files[name] = fmt.Sprintf("%sINSERT INTO `t` VALUES(%d,'%s');", fixture.Header, i, strings.Repeat("a", mydumper.LongRow))
		compressed(t, files, name, ".zst")
	}
	dump := openLimited(t, files, mydumper.LongRow*3/2)
	_, parts, err := dump.Read(t.Context(), dump.Tables()[0])
	require.NoError(t, err)

	// While the first thread has its row, a second can only give up.
	require.NoError(t, parts[0].Scan(t.Context(), func(rowproof.Row) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, parts[1].Scan(ctx, func(rowproof.Row) error { return nil }), context.DeadlineExceeded)
		return nil
	}))
	var rows atomic.Int64
	require.NoError(t, work.Each(t.Context(), threads, len(parts), func(ctx context.Context, i int) error {
		return parts[i].Scan(ctx, func(rowproof.Row) error { rows.Add(1); return nil })
	}))
	assert.EqualValues(t, threads, rows.Load())
}

func TestFilesThatExpandAreRefused(t *testing.T) {
	// An empty zstd frame that asks for a window of 512 MiB.
	const wideWindow = "\x28\xb5\x2f\xfd\x00\x98\x01\x00\x00"
	manySchemas := make(map[string]string)
	padding := gzipped(t, "/*"+strings.Repeat("x", limits.Schema/2)+"*/;")
	for i := range 24 {
		manySchemas[fmt.Sprintf("db.t%d-schema.sql.gz", i)] = gzipped(t, fmt.Sprintf("CREATE TABLE `t%d` (`a` int)", i)) + padding
	}
	for want, extra := range map[string]map[string]string{
		"zstd window":         {"db.t.00001.sql.zst": wideWindow},
		"1000000 words":       {"db.u-schema.sql": "CREATE TABLE `u` (`a` int " + strings.Repeat("(", limits.List)},
		"more than 32 MiB":    {"db.u-schema.sql.gz": gzipped(t, "CREATE TABLE `u` (`a` int)") + padding + padding},
		"schema files expand": manySchemas,
		"1000000 tables":      {"metadata": fixture.Started + strings.Repeat("[`a`.`b`]\n", limits.List+1) + fixture.Finished},
		"the dump's GTID set": {"metadata": fixture.Started + "[source]\ngtid = a,\n" + strings.Repeat("aaaaaaa,\n", limits.GTIDSet/8) + fixture.Finished},
	} {
		files := fixture.OneTable(twoColumns, "INSERT INTO `t` VALUES(1,'a');")
		maps.Copy(files, extra)
		_, err := readAll(t, fixture.Folder(t, files), mydumper.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestTheWidestRealSchemaIsRead(t *testing.T) {
	var columns, partitions []string
	for i := range 4096 {
		columns = append(columns, fmt.Sprintf("`c%d` tinyint unsigned NOT NULL DEFAULT '0' COMMENT '%s'", i, strings.Repeat("x", 1024)))
	}
	for i := range 8192 {
		partitions = append(partitions, fmt.Sprintf("PARTITION p%d VALUES LESS THAN (%[1]d,%[1]d) ENGINE = InnoDB", i))
	}
	files := map[string]string{
		"metadata":        fixture.Started + fixture.Finished,
		"db.t-schema.sql": fmt.Sprintf("CREATE TABLE `t` (%s) PARTITION BY RANGE COLUMNS(c0,c1) (%s);", strings.Join(columns, ",\n"), strings.Join(partitions, ",\n")),
	}
	tables, err := readAll(t, fixture.Folder(t, compressed(t, files, "db.t-schema.sql", ".zst")), mydumper.Options{})
	require.NoError(t, err)
	assert.Len(t, tables["t"].Columns, len(columns))
}
