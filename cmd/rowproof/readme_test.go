//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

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
	n := openPage(t, "README.md")
	s := n.hasShop(fleet.One(t))
	server := s.User(t, "shop", "SELECT ON shop.*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
	n.putIn("mysql://rowproof@db/shop", "mysql://"+userOf(server)+"@"+s.Addr+"/shop")
	n.export("MYSQL_PWD", testserver.Password)
	n.putIn("/backups", n.home)

	// These would fetch the module or run this test again, so only what they name is checked.
	install := n.next("sh")
	assert.Contains(t, install, "go install "+matches(`module (\S+)`, contentOf(t, fixture.Path("go.mod")))[0]+"/cmd/rowproof@latest\n")
	for _, target := range matches(`(?m)^make (\S+)`, install) {
		assert.Contains(t, contentOf(t, fixture.Path("Makefile")), "\n"+target+":")
	}

	baseline, verify, _ := strings.Cut(n.next("sh"), "\n")
	n.run(0, baseline)
	s.Exec(t, ordinaryWrite)
	n.run(0, verify)
	s.Exec(t, unloggedWrite)
	n.run(1, verify)
	n.sees()
}

func TestTheReadmesJobs(t *testing.T) {
	s := fleet.One(t)
	server, restored, snapshot := s.URL(s.Database(t, exampleShop(t))), s.URL(s.Database(t, "DO 0")), t.TempDir()
	run(t, 0, "baseline", server, snapshot)
	own := strings.NewReplacer("SERVER", server, "SNAPSHOT", snapshot, "COPY", restored, "REPLICA", restored)
	commands := matches("\\| `rowproof (.*)` \\|", contentOf(t, fixture.Path("README.md")))
	require.Len(t, commands, 5)
	for _, command := range commands {
		assert.Contains(t, run(t, 0, strings.Fields(own.Replace(command))...).stdout.String(), "240 rows", command)
	}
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
	// Those of mydumper, myloader, mysql, psql, the dump programs, curl and sha256sum.
	others := strings.Fields(`--complete-insert --set-names --skip-tz-utc --no-data --no-views --host --user --database --outputdir --directory
		--build-empty-files --dirty --merge --rows --quick --schema-only --json --check --ignore-missing --stream --views-as-tables
		--all-databases --compact --compatible --databases --default-character-set --dump-history --dump-replica --events --force --hex-blob
		--ignore-table-data --insert-ignore --master-data --no-autocommit --no-create-info --order-by-primary --replace --result-file --routines
		--single-transaction --skip-comments --skip-create-options --skip-extended-insert --skip-opt --skip-quote-names --skip-set-charset
		--skip-triggers --source-data --tab --xml --dbname`)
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
