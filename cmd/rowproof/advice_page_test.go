//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

func TestAdviceOnThePage(t *testing.T) {
	adviceSuite{
		folders: []string{"internal/app/report/page"},
		trials: map[string]func(*trial){
			"of them. To list them all": func(a *trial) {
				dump := func(rows string) string {
					return fixture.Folder(a.T, fixture.OneTable("`id` int NOT NULL, PRIMARY KEY (`id`)", "INSERT INTO `t` VALUES"+rows+";"))
				}
				a.finds(1, "diff", dump("(1),(2),(3)"), dump("(1)"), "--format", "html", "--max-differences", "1")
				flags := a.printed(`To list them all: <code class="paste">([^<]+)</code>`)
				a.clears(1, append(a.args, strings.Fields(flags)...)...)
			},
		},
	}.run(t)
}
