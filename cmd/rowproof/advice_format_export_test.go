//go:build unix

package main

import (
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func formatExportTrials() map[string]func(*trial) {
	return map[string]func(*trial){
		"If the writer used":                       formatTryForms,
		"Take the column out of --as":              formatTryWrongForm,
		"To take only":                             formatTryUnknownOperation,
		"is neither true nor false":                formatTryUnknownFlag,
		"is a date whose year comes last":          formatTryOrder("31/01/2026"),
		"is no number that changes can be ordered": formatTryOrder(math.NaN()),
		"no key says which rows its changes":       formatTryNoKey,
		"is a delete, and has NULL in its key":     formatTryNullKey,
		"is named as DMS names its changes":        formatTryDMSNames,
	}
}

// formatExport writes one file of the table t, and gives the table's folder.
func formatExport[Row any](a *trial, name string, rows ...Row) string {
	folder := filepath.Join(a.TempDir(), "t")
	require.NoError(a, os.Mkdir(folder, 0o700))
	require.NoError(a, parquet.WriteFile(filepath.Join(folder, name), rows))
	return folder
}

// formatSource is a dump of t with one row.
func formatSource(a *trial, columns, row string) string {
	return fixture.Folder(a, fixture.OneTable(columns, "INSERT INTO `t` VALUES("+row+");"))
}

func formatKeyedSource(a *trial) string {
	return formatSource(a, "`id` int NOT NULL, PRIMARY KEY (`id`)", "1")
}

type formatCell[Value any] struct {
	Value Value `parquet:"paid at"`
}

func formatTryForms(a *trial) {
	paid := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	try := func(columnType, value, export string) {
		a.finds(3, "diff", formatSource(a, "`paid at` "+columnType, value), export)
		a.follow(0)
	}
	try("date", "'2026-01-31'", formatExport(a, "a.parquet", formatCell[int64]{paid.Unix() / 86400}))
	for _, count := range []int64{paid.Unix(), paid.UnixMilli(), paid.UnixMicro(), paid.UnixNano()} {
		try("datetime", "'2026-01-31 00:00:00'", formatExport(a, "a.parquet", formatCell[int64]{count}))
	}
	try("time", "'00:00:02'", formatExport(a, "a.parquet", formatCell[int32]{2000}))
	try("decimal(5,2)", "2.58", formatExport(a, "a.parquet", formatCell[[]byte]{[]byte{1, 2}}))
}

func formatTryWrongForm(a *trial) {
	type row struct {
		ID int32 `parquet:"id"`
	}
	command := []string{"diff", formatKeyedSource(a), formatExport(a, "a.parquet", row{1})}
	a.finds(2, append(command, "--as", "id=days")...)
	a.clears(0, command...)
}

func formatTryUnknownOperation(a *trial) {
	type flat struct {
		ID        int32  `parquet:"id"`
		Operation string `parquet:"__op"`
	}
	a.finds(2, "diff", formatKeyedSource(a), formatExport(a, "a.parquet", flat{1, "upsert"}, flat{2, "d"}))
	a.follow(0)

	type change struct {
		Operation string `parquet:"op"`
		Offset    int64  `parquet:"offset"`
	}
	type nested struct {
		ID     int32  `parquet:"id"`
		Change change `parquet:"_cdc"`
	}
	a.finds(2, "diff", formatKeyedSource(a), formatExport(a, "a.parquet", nested{1, change{"X", 1}}, nested{2, change{"D", 2}}))
	a.follow(0)

	hidden := run(a.T, 2, formatWith(a, "--redact")...)
	assert.NotContains(a, hidden.stdout.String(), `"X"`)
}

func formatTryUnknownFlag(a *trial) {
	type row struct {
		ID      int32  `parquet:"id"`
		Deleted string `parquet:"__deleted"`
	}
	a.finds(2, "diff", formatKeyedSource(a), formatExport(a, "a.parquet", row{1, "no"}, row{2, "yes"}))
	a.clears(0, formatWith(a, "--deleted-when", "__deleted = 'yes'")...)
}

// formatTryOrder orders a log by a column that has a value with no order, and then by another.
func formatTryOrder[Value any](value Value) func(*trial) {
	type row struct {
		ID       int32  `parquet:"id"`
		Seen     Value  `parquet:"__seen"`
		Sequence int64  `parquet:"__sequence"`
		Op       string `parquet:"__op"`
	}
	return func(a *trial) {
		command := []string{"diff", formatKeyedSource(a), formatExport(a, "a.parquet", row{1, value, 1, "c"}, row{1, value, 2, "u"}), "--latest-by"}
		a.finds(2, append(command, "__seen")...)
		a.clears(0, append(command, "__sequence")...)
	}
}

type formatChange struct {
	ID       *int32 `parquet:"id,optional"`
	Code     string `parquet:"code"`
	Action   string `parquet:"action"`
	Sequence int64  `parquet:"sequence"`
}

var formatLogFlags = []string{"--latest-by", "sequence", "--deleted-when", "action = 'delete'"}

// formatChanges leaves the row (1, 'a'). Its delete has only the code.
func formatChanges(a *trial, name string) string {
	return formatExport(a, name,
		formatChange{new(int32(1)), "a", "insert", 1}, formatChange{new(int32(2)), "b", "insert", 2}, formatChange{nil, "b", "delete", 3})
}

func formatTryNoKey(a *trial) {
	source := formatSource(a, "`id` int, `code` text", "1,'a'")
	a.finds(3, append([]string{"diff", source, formatChanges(a, "a.parquet")}, formatLogFlags...)...)
	a.clears(0, formatWith(a, "--key", "code")...)
}

func formatTryNullKey(a *trial) {
	source := formatSource(a, "`id` int NOT NULL, `code` text, PRIMARY KEY (`id`)", "1,'a'")
	a.finds(2, append([]string{"diff", source, formatChanges(a, "a.parquet")}, formatLogFlags...)...)
	a.clears(0, formatWith(a, "--key", "code")...)
}

func formatTryDMSNames(a *trial) {
	source := formatSource(a, "`id` int, `code` varchar(9) NOT NULL, PRIMARY KEY (`code`)", "1,'a'")
	a.finds(3, "diff", source, formatChanges(a, "20260131-020000000.parquet"))
	a.clears(0, formatWith(a, formatLogFlags...)...)
}
