package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/rowproof/rowproof/internal/app/report"
)

// mostShown is how many of a finding's tables and statements the text shows. The JSON has all.
const mostShown = 10

// Print prints each finding, and under a gap what would close it.
func (r *Report) Print(out io.Writer) error {
	var topics report.Column
	gaps := 0
	for _, f := range r.Findings {
		topics.Fit(f.Topic)
		if !f.OK {
			gaps++
		}
	}
	p := report.NewPrinter(out)
	p.Line("%s, as %s: %s", r.Server, r.User, report.Count(gaps, "gap"))
	p.Line("")
	for _, f := range r.Findings {
		state := "gap"
		if f.OK {
			state = "ok "
		}
		p.Line("%s  %s  %s", state, topics.Left(f.Topic), f.Detail)
		for _, line := range f.linesBelow() {
			p.Line("     %s    %s", topics.Left(""), line)
		}
	}
	return p.Flush()
}

// linesBelow names the finding's tables, and then gives its fixes.
func (f Finding) linesBelow() (lines []string) {
	if more := len(f.Tables) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("%s and %d more. To list all: --format json", strings.Join(f.Tables[:mostShown], ", "), more))
	} else if f.Tables != nil {
		lines = append(lines, strings.Join(f.Tables, ", "))
	}
	return append(lines, f.Fix[:min(len(f.Fix), mostShown)]...)
}
