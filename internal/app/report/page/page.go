// Package page writes a report as one HTML file that needs nothing else.
//
// The verdict and every fact about a table are plain HTML, because mail clients
// run no script. The rows follow in compressed blocks, which only the script reads.
package page

import (
	"bufio"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// Write prints the page. It holds one block of differences at a time.
func Write(w io.Writer, r *diff.Report) error {
	a, err := loadAssets()
	if err != nil {
		return err
	}
	layout, err := template.New("").Funcs(template.FuncMap{"number": report.Number}).ParseFS(files, "assets/*.html")
	if err != nil {
		return err
	}
	out, entries := bufio.NewWriter(w), report.Entries(worstFirst(r.Tables))
	if err := layout.ExecuteTemplate(out, "top", newSummary(r, entries, a)); err != nil {
		return err
	}
	for i, e := range entries {
		if err := writeEntry(out, layout, r, e, i); err != nil {
			return err
		}
	}
	if err := layout.ExecuteTemplate(out, "explorer", nil); err != nil {
		return err
	}
	// The data comes last, so that a viewer that clips a long mail keeps what it can show.
	data := newBlocks(out)
	for i, e := range entries { // no table of a group lists rows
		if err := data.table(r, e[0], i); err != nil {
			return fmt.Errorf("%s: %w", e[0].TableName, err)
		}
	}
	if err := layout.ExecuteTemplate(out, "bottom", a); err != nil {
		return err
	}
	return out.Flush()
}

func writeEntry(out io.Writer, layout *template.Template, r *diff.Report, e report.Entry, index int) error {
	if len(e) > 1 {
		return layout.ExecuteTemplate(out, "group", newGroup(e, index))
	}
	s, err := newSection(r, e[0], index)
	if err != nil {
		return fmt.Errorf("%s: %w", e[0].TableName, err)
	}
	return layout.ExecuteTemplate(out, "table", s)
}

func worstFirst(tables []diff.TableReport) []*diff.TableReport {
	sorted := make([]*diff.TableReport, len(tables))
	for i := range tables {
		sorted[i] = &tables[i]
	}
	slices.SortStableFunc(sorted, worse)
	return sorted
}
