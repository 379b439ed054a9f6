//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// matches gives the first group of each match.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheReadmesCommands(t *testing.T) {
	s, bucket, dir := fleet.One(t), fleet.S3(t), t.TempDir()
	readme, dump := contentOf(t, fixture.Path("README.md")), filepath.Join(dir, "dump")
	require.NoError(t, os.CopyFS(dump, os.DirFS(fixture.Path("examples/shop-dump"))))
	var load string
	for _, name := range []string{"customers-schema", "orders-schema", "customers", "orders"} {
		load += contentOf(t, filepath.Join(dump, "shop."+name+".sql"))
	}
	s.Exec(t, "CREATE DATABASE shop; USE shop; "+load)
	t.Cleanup(func() { s.Exec(t, "DROP DATABASE shop") })
	source := s.User(t, "shop", "SELECT ON shop.*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
	copied := s.Database(t, load)
	lake := bucket.Prefix()
	local := strings.NewReplacer("mysql://rowproof@db/shop", source, "mysql://rowproof@copy/shop", s.User(t, copied, "SELECT, TRIGGER ON "+copied+".*", "REPLICATION CLIENT ON *.*"),
		"s3://backups", bucket.Prefix(), "s3://lake", lake, "/backups", dir, "/lake", dir)

	// The steps are in the README's order. Each gets the function that runs its line.
	type command func(exit int) *process
	steps := []struct {
		start string
		check func(command)
	}{
		{"rowproof baseline mysql:", func(line command) { line(0) }},
		{"rowproof verify /backups", func(line command) {
			s.Exec(t, "UPDATE shop.orders SET total = 1 WHERE id = 1")
			line(0)
			s.Exec(t, "SET sql_log_bin = 0; UPDATE shop.orders SET total = 52.98 WHERE id = 42")
			shown := matches("(?s)```text\n(.*?)```", readme)
			require.Len(t, shown, 1)
			assert.Regexp(t, "(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(shown[0]), "…", ".*")+"$", line(1).stdout.String())
		}},
		// These would fetch the module or run this test again, so only what they name is checked.
		{"go install ", func(command) {
			assert.Contains(t, readme, "go install "+matches(`module (\S+)`, contentOf(t, fixture.Path("go.mod")))[0]+"/cmd/rowproof@latest\n")
		}},
		{"make demo ", func(command) { assert.Contains(t, contentOf(t, fixture.Path("Makefile")), "\ndemo:") }},
		{"make test ", func(command) { assert.Contains(t, contentOf(t, fixture.Path("Makefile")), "\ntest:") }},
		{"rowproof baseline /backups/dump", func(line command) {
			s.Exec(t, "DROP TABLE shop.orders, shop.customers; USE shop; "+load)
			dumpedNow(t, s, dump)
			line(0)
		}},
		{"rowproof verify s3:", func(line command) {
			s.Exec(t, "DELETE FROM shop.orders WHERE id > 1")
			p := line(0)
			assert.Empty(t, p.stdout.String()+p.stderr.String())
		}},
		{"rowproof verify /lake", func(line command) {
			type order struct {
				ID       int64   `parquet:"id"`
				Customer int32   `parquet:"customer_id"`
				Status   string  `parquet:"status"`
				Total    float64 `parquet:"total"`
				PlacedAt string  `parquet:"placed_at"`
				Note     *string `parquet:"note"`
			}
			require.NoError(t, os.Mkdir(filepath.Join(dir, "orders"), 0o700))
			require.NoError(t, parquet.WriteFile(filepath.Join(dir, "orders", "0.parquet"), []order{{1, 18, "shipped", 79.19, "2026-01-01 07:46:13", nil}}))
			assert.Contains(t, line(1).stdout.String(), "time-zone-shift")
		}},
		{"rowproof verify mysql:", func(line command) {
			assert.Contains(t, line(0).stdout.String(), "as it was", "the copy has yet to get the deletes")
		}},
		{"rowproof verify s3://lake", func(line command) {
			type order struct {
				ID       int64   `parquet:"id"`
				Customer int32   `parquet:"customer_id"`
				Status   string  `parquet:"status"`
				Total    float64 `parquet:"total"`
				PlacedAt string  `parquet:"placed_at"`
				Note     *string `parquet:"note"`
				Deleted  bool    `parquet:"_fivetran_deleted"`
			}
			var file strings.Builder
			placed := s.Value(t, "SELECT placed_at FROM shop.orders")
			require.NoError(t, parquet.Write(&file, []order{{1, 18, "shipped", 79.19, placed, nil, false}, {ID: 9000, PlacedAt: placed, Deleted: true}}))
			bucket.Put(t, lake+"/shop/orders/0.parquet", file.String())
			assert.Contains(t, line(0).stdout.String(), "_fivetran_deleted")
		}},
		{"rowproof diff ", func(line command) {
			s.Exec(t, "INSERT INTO shop.orders SELECT * FROM "+copied+".orders WHERE id > 2")
			p := line(1)
			assert.Contains(t, contentOf(t, filepath.Join(p.Dir, "report.html")), "<html")
			s.Exec(t, contentOf(t, filepath.Join(p.Dir, "repair.sql")))
			line(0)
		}},
	}
	blocks := matches("(?s)```(.*?)```", readme)
	var lines []string
	for _, block := range blocks {
		if kind, body, _ := strings.Cut(block, "\n"); kind != "text" {
			lines = append(lines, matches(`(.+)`, body)...)
		}
	}
	require.Len(t, lines, len(steps), "each command in the README needs a step here")
	for i, line := range lines {
		require.True(t, strings.HasPrefix(line, steps[i].start), "no step knows %q", line)
		steps[i].check(func(exit int) *process {
			args := strings.Fields(line)[1:]
			for i := range args {
				args[i] = local.Replace(args[i])
			}
			return run(t, exit, args...)
		})
	}
}

// dumpedNow gives a dump of what the server holds the server's time and position.
func dumpedNow(t *testing.T, s *testserver.Server, dump string) {
	t.Helper()
	var file, offset, gtids string
	require.NoError(t, s.DB.QueryRowContext(t.Context(), `SELECT LOCAL->>'$.binary_log_file', LOCAL->>'$.binary_log_position', LOCAL->>'$.gtid_executed'
		FROM performance_schema.log_status`).Scan(&file, &offset, &gtids))
	metadata := fmt.Sprintf("Started dump at: %s\nSHOW MASTER STATUS:\n\tLog: %s\n\tPos: %s\n\tGTID:%s\n\nFinished dump at: %[1]s\n", time.Now().Format(time.DateTime), file, offset, gtids)
	require.NoError(t, os.WriteFile(filepath.Join(dump, "metadata"), []byte(metadata), 0o600))
}

// manual gives the text of each Markdown file, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "*/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(fixture.Path(pattern))
		require.NoError(t, err)
		for _, path := range paths {
			pages[path] = contentOf(t, path)
		}
	}
	require.NotEmpty(t, pages)
	return pages
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages, code, punctuation := manual(t), regexp.MustCompile("(?s)```.*?```"), regexp.MustCompile(`[^\w -]`)
	for path, text := range pages {
		for _, link := range matches(`\]\(([^):]+)\)`, code.ReplaceAllString(text, "")) {
			name, anchor, _ := strings.Cut(link, "#")
			target := path
			if name != "" {
				target = filepath.Join(filepath.Dir(path), name)
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, path) || anchor == "" {
				continue
			}
			var anchors []string
			for _, heading := range matches(`(?m)^#+ (.+)`, code.ReplaceAllString(pages[target], "")) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", path, link)
		}
	}
}

func TestTheManualAndTheHelpHaveTheSameFlags(t *testing.T) {
	const flag = `(--[a-z][a-z0-9-]*)`
	help := run(t, 0, "--help").stdout.String()
	for _, command := range matches(`(?m)^  ([a-z]+)  +[A-Z]`, help) {
		help += run(t, 0, command, "--help").stdout.String()
	}
	offered, documented := map[string]bool{}, map[string]bool{}
	for _, name := range matches(`(?m)^ +(?:-\w, )?`+flag, help) {
		offered[name] = true
	}
	require.True(t, offered["--source"])
	// Those of mydumper, myloader, mysql, the dump programs, curl and sha256sum.
	others := strings.Fields(`--complete-insert --set-names --skip-tz-utc --no-data --no-views --host --user --database --outputdir --directory
		--build-empty-files --dirty --merge --rows --quick --schema-only --json --check --ignore-missing --stream --views-as-tables
		--all-databases --compact --compatible --databases --default-character-set --dump-history --dump-replica --events --force --hex-blob
		--ignore-table-data --insert-ignore --master-data --no-autocommit --no-create-info --order-by-primary --replace --result-file --routines
		--single-transaction --skip-comments --skip-create-options --skip-extended-insert --skip-opt --skip-quote-names --skip-set-charset
		--skip-triggers --source-data --tab --xml`)
	for path, text := range manual(t) {
		if filepath.Base(filepath.Dir(path)) == "testdata" {
			continue
		}
		for _, name := range matches(flag, text) {
			if documented[name] = true; !offered[name] {
				assert.Contains(t, others, name, "%s names a flag that no command has", path)
			}
		}
	}
	for name := range offered {
		assert.True(t, documented[name], "the manual lacks %s", name)
	}
}
