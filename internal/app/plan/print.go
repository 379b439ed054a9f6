package plan

import (
	"io"
	"strings"

	"github.com/rowproof/rowproof/internal/app/report"
)

// Print says what was written into folder, and where to start.
func (r Result) Print(out io.Writer, folder string) error {
	p := report.NewPrinter(out)
	p.Line("planned %s from %s to %s, through %s, with %s",
		report.Count(len(r.Tables), "table"), r.From, r.To, r.Format, report.Count(len(r.Warnings), "warning"))
	p.Line("wrote %s. Start with %s/%s", report.Count(len(r.Files), "file"), strings.TrimRight(folder, "/"), r.Files[0])
	return p.Flush()
}
