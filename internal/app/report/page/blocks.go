package page

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/app/report"
)

// A block is small enough for a browser to unpack within a frame or two.
const (
	blockRows  = 1000
	blockBytes = 1 << 20
)

// outline is what the script knows of a table before it unpacks a row.
type outline struct {
	Name string `json:"name"`
	// Target is what the page calls that side.
	Target     string             `json:"target"`
	RowCauses  []diff.Cause       `json:"row_causes,omitempty"`
	Key        []string           `json:"key,omitempty"`
	Columns    []string           `json:"columns,omitempty"`
	ByColumn   []diff.ColumnCount `json:"by_column,omitempty"`
	Total      int64              `json:"total"`
	Sampled    bool               `json:"sampled"`
	Unsettled  bool               `json:"unsettled"`
	Remarks    []string           `json:"remarks,omitempty"`
	Heatmap    *diff.Heatmap      `json:"heatmap,omitempty"`
	Levels     []int              `json:"levels,omitempty"`
	Repair     *diff.RepairScript `json:"repair,omitempty"`
	HasRepairs bool               `json:"has_repairs"`
	Frame      frame              `json:"frame"`
}

func outlineOf(r *diff.Report, t *diff.TableReport, shared frame) outline {
	o := outline{
		Name: t.TableName.String(), Target: string(targetWord(r)),
		Key: t.Key, Columns: t.Columns, ByColumn: t.ByColumn, Total: t.DifferenceCount,
		Sampled: t.Coverage.Mode == diff.ModeSample, Unsettled: isUnsettled(t), Remarks: remarksOn(t),
		Repair: r.Repair, HasRepairs: t.Repair != nil && !withdrawn(r.Repair), Frame: shared,
	}
	for _, count := range t.ByCause {
		o.RowCauses = append(o.RowCauses, count.Cause)
	}
	if h := newHeat(t); h != nil {
		o.Heatmap, o.Levels = t.Heatmap, h.Levels
	}
	return o
}

// remarksOn says what a table's list of differences does not prove, for each search and saved file to repeat.
func remarksOn(t *diff.TableReport) (remarks []string) {
	if isUnsettled(t) {
		remarks = append(remarks, "These differences are not proved, and may be ordinary later writes.")
	}
	if rows := t.Coverage.UnprovedRows; rows > 0 {
		remarks = append(remarks, "More may differ in "+report.Count(rows, "unproved row")+".")
	}
	if columns := t.Coverage.UnprovedColumns; len(columns) > 0 {
		remarks = append(remarks, "More may differ in "+report.Count(len(columns), "unproved column")+": "+strings.Join(columns, ", ")+".")
	}
	if columns := slices.Concat(t.SourceOnlyColumns, t.TargetOnlyColumns); len(columns) > 0 {
		remarks = append(remarks, "Not compared and not repaired: only one side has "+strings.Join(columns, ", ")+".")
	}
	for _, caveat := range t.Caveats {
		remarks = append(remarks, "Caveat: "+caveat)
	}
	return remarks
}

// blocks writes lines of JSON as gzip in base64. That keeps 100,000 rows
// small enough to mail, and no value can end the element that holds it.
type blocks struct {
	out    io.Writer
	packed bytes.Buffer
	zip    *gzip.Writer
	// lines and size are of the block that is being filled.
	lines, size int
}

func newBlocks(out io.Writer) *blocks {
	b := &blocks{out: out}
	b.zip = gzip.NewWriter(&b.packed)
	return b
}

// table writes one block with the outline, and then those with the differences.
func (b *blocks) table(r *diff.Report, t *diff.TableReport, index int) error {
	if t.Differences.Len() == 0 {
		return nil
	}
	shared, err := frameOf(t)
	if err != nil {
		return err
	}
	if err := b.add(json.Marshal(outlineOf(r, t, shared))); err != nil {
		return err
	}
	if err := b.flush(index); err != nil {
		return err
	}
	for d, err := range t.Differences.All() {
		d.Repair = shared.strip(d.Repair)
		if withdrawn(r.Repair) {
			d.Repair = ""
		}
		if err == nil {
			err = b.add(json.Marshal(d))
		}
		if err == nil && (b.lines == blockRows || b.size >= blockBytes) {
			err = b.flush(index)
		}
		if err != nil {
			return err
		}
	}
	return b.flush(index)
}

func (b *blocks) add(line []byte, err error) error {
	if err != nil {
		return err
	}
	b.lines, b.size = b.lines+1, b.size+len(line)
	_, err = b.zip.Write(append(line, '\n'))
	return err
}

func (b *blocks) flush(index int) error {
	if b.lines == 0 {
		return nil
	}
	if err := b.zip.Close(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(b.out, "<script type=\"application/gzip\" data-table=\"%d\" data-lines=\"%d\">%s</script>\n",
		index, b.lines, base64.StdEncoding.EncodeToString(b.packed.Bytes()))
	b.packed.Reset()
	b.zip.Reset(&b.packed)
	b.lines, b.size = 0, 0
	return err
}
