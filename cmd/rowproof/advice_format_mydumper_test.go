//go:build unix

package main

import (
	"strings"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func formatMydumperTrials() map[string]func(*trial) {
	redump := func(script string, exit int, causes ...string) func(*trial) {
		return formatRedump(formatMydumperOf, script, exit, causes...)
	}
	chunked := "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t SELECT id FROM " + testserver.Numbers("id", 100) +
		"; ANALYZE TABLE t; CREATE TABLE `t.00001` (id INT PRIMARY KEY); INSERT INTO `t.00001` VALUES (0)"
	return map[string]func(*trial){
		"the dump has no schema for this file's table":         redump(formatOneRow, 2, "--no-schemas"),
		"has no row count to show that the table was empty":    redump("CREATE TABLE t (id INT)", 2, "--build-empty-files"),
		"are written to this file, and one replaces the other": redump(chunked, 2, "--rows=10 --threads=1"),
		"dump again with --routines":                           redump(formatRoutine, 0, ""),
		"dump again with --triggers":                           redump(formatTrigger, 0, ""),
		"dump again with --events":                             redump(formatEvent, 0, ""),

		// The mydumper that tests run is 0.10, which lacks these flags or this output. So the files stand in for its later versions.
		"but the table's schema file is missing": formatTryListedWithoutSchema,
		"dump again with --complete-insert":      formatTryLeftOutColumn,
		"Dump again with --set-names binary":     formatTrySetNames,
		"Dump again without --views-as-tables":   formatTryViewsAsTables,
		"the output of mydumper --stream":        formatTryStream,
	}
}

func formatHandmade() map[string]string {
	return fixture.OneTable("`id` int, `v` text", "INSERT INTO `t` VALUES(1,'a');")
}

// formatTryFiles converts a dump that has the finding, and then the one that the advice leads to.
func formatTryFiles(a *trial, exit int, before string, after map[string]string) {
	a.finds(exit, "baseline", before, "out")
	a.clears(0, "baseline", fixture.Folder(a, after), "out")
}

func formatTryListedWithoutSchema(a *trial) {
	after := formatHandmade()
	after["metadata"] = fixture.Started + "[`db`.`t`]\nrows = 1\n" + fixture.Finished
	formatTryFiles(a, 2, fixture.Folder(a, map[string]string{"metadata": after["metadata"]}), after)
}

func formatTryLeftOutColumn(a *trial) {
	const columns = "`id` int, `v` text"
	before := fixture.OneTable(columns, "INSERT INTO `t` (`id`) VALUES(1);")
	formatTryFiles(a, 2, fixture.Folder(a, before), fixture.OneTable(columns, "INSERT INTO `t` (`id`,`v`) VALUES(1,'a');"))
}

func formatTrySetNames(a *trial) {
	before := formatHandmade()
	before["db.t.00000.sql"] = strings.Replace(before["db.t.00000.sql"], "NAMES binary", "NAMES gbk", 1)
	formatTryFiles(a, 2, fixture.Folder(a, before), formatHandmade())
}

func formatTryViewsAsTables(a *trial) {
	files := formatHandmade()
	files["db.v-schema.sql"] = fixture.Header + "CREATE TABLE `v` (`id` int);\n"
	files["db.v-schema-view.sql"] = fixture.Header + "CREATE VIEW `v` AS SELECT `id` FROM `t`;\n"
	files["db.v.00000.sql"] = fixture.Header + "INSERT INTO `v` VALUES(1);"
	before := fixture.Folder(a, files)
	delete(files, "db.v.00000.sql")
	formatTryFiles(a, 0, before, files)
}

func formatTryStream(a *trial) {
	formatTryFiles(a, 2, formatFile(a.T, "stream.sql", "\n-- metadata.header 38\n"+fixture.Started), formatHandmade())
}
