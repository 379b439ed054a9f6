package mydumper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/history/gtid"
	"github.com/rowproof/rowproof/internal/store"
)

const (
	metadataName = "metadata"
	// partialName is the file's name until mydumper has finished.
	partialName = metadataName + ".partial"
	// headerName has the first lines of the metadata, if --stream sent those ahead.
	headerName = metadataName + ".header"
)

// IsDump reports whether dir holds a dump, or the start of one.
func IsDump(ctx context.Context, dir store.Path) (bool, error) {
	for _, name := range []string{metadataName, partialName, headerName} {
		// A folder of that name is Iceberg's, or a table's.
		if info, err := dir.Join(name).Stat(ctx); err == nil && !info.IsDir || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err == nil, err
		}
	}
	return false, nil
}

// metadata is what mydumper says of a whole dump.
type metadata struct {
	// runs are in the order in which they ran. There is at least one.
	runs     []*run
	sections []*section
}

// section is what the metadata says of one table.
type section struct {
	// schema and table are as the heading has them, which may be a stand-in such as mydumper_0.
	schema, table string
	realName      string
	rows          int64 // -1 if not given
	offset        int64
	// countsOnlyInserts is set for 0.14, which writes "Rows" where later versions write "rows". It counts no row of a .dat file.
	countsOnlyInserts bool
	notATable         bool
	run               *run
}

func readMetadata(ctx context.Context, dir store.Path) (metadata, error) {
	if _, err := dir.Join(partialName).Stat(ctx); err == nil {
		return metadata{}, fault(partialName, -1, "mydumper has not finished this dump. If mydumper is no longer running, dump again")
	}
	header, err := dir.Join(headerName).ReadFile(ctx, limits.Settings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return metadata{}, err
	}
	text, err := dir.Join(metadataName).ReadFile(ctx, limits.Manifest)
	if errors.Is(err, fs.ErrNotExist) && header != nil {
		return metadata{}, fault(headerName, -1, "the stream ended before %s, which comes last, so the dump is unfinished. Dump again", metadataName)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return metadata{}, fmt.Errorf("the folder has no %s file. Name the folder of a finished mydumper dump", metadataName)
	}
	if err != nil {
		return metadata{}, err
	}
	return parseMetadata(string(header), string(text))
}

// parseMetadata takes the texts of the header, which may be empty, and of the metadata.
func parseMetadata(header, text string) (metadata, error) {
	p := metadataParser{}
	if err := p.parse(headerName, header); err != nil {
		return metadata{}, err
	}
	if err := p.parse(metadataName, text); err != nil {
		return metadata{}, err
	}
	if p.run != nil {
		return metadata{}, fault(metadataName, p.offset, `the file ends without "Finished dump at", so the dump is unfinished. Dump again`)
	}
	if len(p.runs) == 0 {
		return metadata{}, fault(metadataName, 0, `the file lacks "Started dump at". Name a folder as mydumper wrote it, and for a stream keep its `+headerName)
	}
	return p.metadata, nil
}

type metadataParser struct {
	metadata
	offset int64
	// run is the one that has started and not finished, and gtids are the lines of its GTID set.
	run   *run
	gtids []byte
	// inSource is set under the heading of the dumped server's own position.
	// A replica's dump gives its primary's too, under another.
	inSource bool
	table    *section
}

func (p *metadataParser) parse(file, text string) error {
	p.offset = 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if err := p.line(strings.TrimSpace(line)); err != nil {
			return fault(file, p.offset, "%w", err)
		}
		p.offset += int64(len(line))
	}
	return nil
}

func (p *metadataParser) startRun(started string) (err error) {
	if p.run != nil {
		// The run before was killed, and may have written over any earlier run's files.
		p.metadata = metadata{}
	}
	p.run = &run{position: rowproof.Position{Method: rowproof.MethodDump}}
	p.gtids, p.inSource, p.table = nil, false, nil
	p.run.started, err = time.ParseInLocation(time.DateTime, started, time.Local)
	return err
}

func (p *metadataParser) finishRun() error {
	position := &p.run.position
	position.GTIDSet = string(p.gtids)
	if _, err := gtid.Parse(position.GTIDSet); err != nil {
		return err
	}
	position.Exact = position.GTIDSet != "" || position.BinlogFile != ""
	if !position.Exact {
		position.Reason = "the dump records no position"
	}
	p.runs = append(p.runs, p.run)
	p.run = nil
	return nil
}

var (
	tableHeading = regexp.MustCompile("(?s)^\\[[`\"](.*?)[`\"]\\.[`\"](.*)[`\"]\\]$")
	// Version 1.0 comments the position out.
	assignment = regexp.MustCompile(`^#?\s*([\w-]+)\s*[=:]\s*(.*)$`)
)

func (p *metadataParser) line(line string) error {
	bare := strings.TrimLeft(line, "# ")
	started, isStart := strings.CutPrefix(bare, "Started dump at: ")
	switch {
	case len(p.runs)+len(p.sections) > limits.List:
		return limits.Exceeded("it", limits.List, "tables")
	case len(p.gtids) > limits.GTIDSet:
		return limits.Exceeded("the dump's GTID set", limits.GTIDSet, "bytes")
	case isStart:
		return p.startRun(started)
	case p.run == nil:
	case strings.HasPrefix(bare, "Finished dump at: "):
		return p.finishRun()
	case strings.HasPrefix(line, "[") || strings.HasPrefix(line, "SHOW "):
		p.inSource, p.table = line == "[source]" || line == "[master]" || line == "SHOW MASTER STATUS:", nil
		if names := tableHeading.FindStringSubmatch(line); names != nil {
			p.table = &section{schema: names[1], table: names[2], rows: -1, offset: p.offset, run: p.run}
			p.sections = append(p.sections, p.table)
		}
	case p.inSource && bytes.HasSuffix(p.gtids, []byte(",")): // the set goes on over several lines
		p.gtids = append(p.gtids, strings.Trim(bare, `"`)...)
	default:
		if pair := assignment.FindStringSubmatch(line); pair != nil {
			return p.assign(pair[1], pair[2])
		}
	}
	return nil
}

func (p *metadataParser) assign(spelling, value string) (err error) {
	key := strings.ToLower(spelling)
	if p.table != nil {
		switch key {
		case "real_table_name":
			p.table.realName = value
		case "rows":
			p.table.offset = p.offset
			p.table.countsOnlyInserts = spelling == "Rows"
			p.table.rows, err = strconv.ParseInt(value, 10, 64)
		case "is_view", "is_sequence":
			p.table.notATable = p.table.notATable || value == "1"
		}
	} else if value = strings.Trim(value, `"'`); p.inSource && value != "" && value != "(null)" {
		switch key {
		case "log", "file", "source_log_file":
			p.run.position.BinlogFile = value
		case "pos", "position", "source_log_pos":
			p.run.position.BinlogOffset, err = strconv.ParseUint(value, 10, 64)
		case "gtid", "executed_gtid_set":
			p.gtids = []byte(strings.ReplaceAll(value, `\n`, ""))
		}
	}
	if err != nil {
		return fmt.Errorf("%s is %q, not a number", key, value)
	}
	return nil
}
