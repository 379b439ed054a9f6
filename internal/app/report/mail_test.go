package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

func TestAMailHasRoomForANextStepHoweverMuchIsWrong(t *testing.T) {
	long := strings.Repeat("長い\x1b words ", 200)
	flags := ": --ignore-column '" + strings.Repeat("a b", 50) + "'"
	r := diff.Report{
		Check: diff.CheckSource, Verdict: diff.Mismatch, Reason: diff.ReasonStale, Detail: long + ". Check the job", Error: long, ErrantTransactions: long,
		Source: &diff.Side{Address: long}, Snapshot: &diff.Snapshot{Path: long}, Gaps: make([]diff.Gap, 20), Files: []diff.FileReport{{Path: long}},
	}
	for i := range 300 {
		r.Tables = append(r.Tables, diff.TableReport{
			TableName: rowproof.TableName{Schema: "db", Table: long}, Verdict: diff.Mismatch, Reason: diff.Reason(fmt.Sprint("reason-", i%30)),
			Detail: long + ". To leave it out" + flags, Caveats: []string{long}, DifferenceCount: 1e12,
		})
	}
	var out strings.Builder
	require.NoError(t, report.Mail{}.Write(&out, &r))
	mail := out.String()
	assert.LessOrEqual(t, strings.Count(mail, "\n"), 21, mail)
	assert.NotContains(t, mail, "\x1b")
	assert.Contains(t, mail, "  To leave it out"+flags+"\n")
	assert.Regexp(t, `(?s)Not shown: 29\d more tables.*1 finding, 19 more gaps, 1 extra file, 300 warnings`, mail)
	for line := range strings.Lines(mail) {
		if !strings.Contains(line, flags) {
			assert.LessOrEqual(t, runewidth.StringWidth(line), 100, line)
		}
	}
}
