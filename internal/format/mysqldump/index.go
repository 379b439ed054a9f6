package mysqldump

// Invariant: every byte of the file is a blank, a comment, a warning of the
// program's, or a statement whose effect on the tables is known. Anything else
// is an error, so no row that a load would insert or delete is passed over.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/dumptext"
)

// itemBytes is enough to tell what comes next, and holds the longest warning.
const itemBytes = 1 << 10

const program = `\S{0,200}(mysqldump|mariadb-dump)(\.exe)?: `

var (
	// warning matches what the programs print on stderr in a run that succeeds.
	warning = regexp.MustCompile(`^(Enter password:|(Warning: |WARNING: |In order to ensure a consistent backup|` +
		program + `(\[Warning\]|Deprecated program name|Error: 'Access denied.* dump tablespaces)).*)`)
	failure     = regexp.MustCompile(`^` + program + `[^\r\n]*`)
	insertStart = regexp.MustCompile(`(?i)^(INSERT|REPLACE)\s`)
	// sandbox is MariaDB's first line. It is a command to the client, and has no delimiter.
	sandbox       = regexp.MustCompile(`^/\*M?!999999\\- enable the sandbox mode \*/`)
	blockComment  = regexp.MustCompile(`^/\*([^!M]|M[^!]|M?$)`)
	delimiterLine = regexp.MustCompile(`^DELIMITER (;+)\s*$`)

	header       = regexp.MustCompile(`^-- (MySQL|MariaDB) dump \d`)
	since8026    = regexp.MustCompile(`Distrib (8\.0\.(2[6-9]|[3-9]\d)|8\.[1-9]|9\.|\d\d\.)`)
	hostLine     = regexp.MustCompile(`^-- Host: .*?    Database: ([^\r\n]*)`)
	completed    = regexp.MustCompile(`^-- Dump completed(\r?\n| on (\d{4}-\d\d-\d\d) +(\d?\d:\d\d:\d\d))`)
	replicaLine  = regexp.MustCompile(`^-- (Position to start replication .*\(the |The following is the SQL position of the replication)`)
	positionLine = regexp.MustCompile(`^\s*(CHANGE (MASTER|REPLICATION SOURCE) (TO|')|SET GLOBAL gtid_slave_pos='|SET @@GLOBAL.GTID_PURGED=)`)
)

// indexer reads a dump once, and records where each table's rows stand.
type indexer struct {
	*Dump
	script    script
	run       *run
	variables variables
	// database is the one in use. It is empty until the file names one.
	database string
	// clientDatabase is the one that a load would be in. A run's header does not change it.
	clientDatabase string
	// triggers are those that exist at this point of a load. One that an INSERT fires has its table.
	triggers map[objectName]*table
	// kept is how many bytes of statements the dump holds in memory.
	kept int
}

func (d *Dump) index(ctx context.Context, in *dumptext.Input) error {
	x := &indexer{Dump: d, script: script{Input: in, delimiter: ";"}, triggers: make(map[objectName]*table)}
	x.beginRun()
	start, err := x.script.peek(ctx, startBytes)
	if err != nil {
		return err
	}
	if err := checkStart(string(start)); err != nil {
		return d.fault(-1, err)
	}
	if bytes.HasPrefix(start, []byte(byteOrderMark)) {
		in.Consume(len(byteOrderMark))
	}
	for {
		more, err := x.script.skipBlanks(ctx)
		if err != nil {
			return err
		}
		offset := in.Offset()
		if !more {
			return d.fault(offset, x.run.finish(d.opts.Unlocked))
		}
		if err := x.readItem(ctx); err != nil {
			return d.fault(offset, err)
		}
	}
}

func (x *indexer) beginRun() {
	x.run = new(run)
	x.runs = append(x.runs, x.run)
	x.variables = make(variables)
	x.database = ""
}

// nextRun is called where another run's output begins.
func (x *indexer) nextRun() error {
	if len(x.runs) == limits.List {
		return limits.Exceeded("it", limits.List, "dumps")
	}
	err := x.run.finish(x.opts.Unlocked)
	x.beginRun()
	return err
}

func (x *indexer) readItem(ctx context.Context) error {
	next, err := x.script.peek(ctx, itemBytes)
	if err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(next, []byte("--")), next[0] == '#':
		line, err := x.script.takeLine(ctx)
		if err != nil {
			return err
		}
		return x.readComment(line)
	case sandbox.Match(next):
		x.script.Consume(len(sandbox.Find(next)))
		return nil
	case blockComment.Match(next):
		text, err := x.script.takeBlockComment(ctx)
		if err != nil {
			return err
		}
		return x.readCommentedPosition(text)
	case warning.Match(next):
		x.script.Consume(len(warning.Find(next)))
		x.hasWarnings = true
		return nil
	case failure.Match(next):
		return fmt.Errorf("the dump failed with %.300q. Correct that, and dump again", failure.Find(next))
	case bytes.HasPrefix(next, []byte("DELIMITER")):
		return x.readDelimiter(ctx)
	}

	if x.run.hasEnded() {
		if err := x.nextRun(); err != nil {
			return err
		}
	}
	if insertStart.Match(next) {
		return x.readInserts(ctx)
	}
	offset := x.script.Offset()
	text, err := x.script.takeStatement(ctx, x.variables.lexer(""))
	if err != nil {
		return err
	}
	return x.readStatement(text, offset)
}

func (x *indexer) readDelimiter(ctx context.Context) error {
	line, err := x.script.takeLine(ctx)
	if err != nil {
		return err
	}
	found := delimiterLine.FindStringSubmatch(line)
	if found == nil {
		return errors.New("mysqldump sets no such DELIMITER. Name a file that mysqldump or mariadb-dump wrote")
	}
	x.script.delimiter = found[1]
	return nil
}

func (x *indexer) readComment(line string) error {
	text := strings.TrimPrefix(line, "-- ")
	switch {
	case header.MatchString(line):
		if x.run.hasEndMarker() || x.run.hasContent() {
			if err := x.nextRun(); err != nil {
				return err
			}
		}
		x.run.hasHeader, x.run.marksRows = true, true
		x.run.hasNewFlagNames = since8026.MatchString(line) && !strings.Contains(line, "MariaDB")
	case hostLine.MatchString(line):
		x.database = hostLine.FindStringSubmatch(line)[1]
	case completed.MatchString(line):
		found := completed.FindStringSubmatch(line)
		x.run.isCompleted = true
		x.run.completed, _ = time.ParseInLocation(time.DateTime, found[2]+" "+found[3], time.Local) // zero if there is none
	case strings.HasPrefix(text, "WHERE: "):
		x.run.isFiltered = true
	case strings.HasPrefix(text, dataComment):
		l := x.variables.lexer(strings.TrimPrefix(text, dataComment))
		x.markRows(l.Next().Text)
	case replicaLine.MatchString(line):
		x.run.isOfReplica = true
	case x.objects.readComment(x.schema(), text):
		return x.keep(text)
	default:
		return x.readCommentedPosition(text)
	}
	return nil
}

const dataComment = "Dumping data for table "

// readCommentedPosition reads what --source-data=2 and --set-gtid-purged=COMMENTED write.
func (x *indexer) readCommentedPosition(text string) error {
	if !positionLine.MatchString(text) {
		return nil
	}
	if x.run.hasEnded() { // a dump made with --compact starts with its position
		if err := x.nextRun(); err != nil {
			return err
		}
	}
	return x.readStatement(text, -1)
}

// schema is the database of the next statement.
func (x *indexer) schema() string {
	if x.database == "" {
		return x.fallbackSchema
	}
	return x.database
}

func (x *indexer) tableName(table string) rowproof.TableName {
	return rowproof.TableName{Schema: x.schema(), Table: table}
}

// keep counts text that stays in memory. A few compressed megabytes can hold gigabytes of definitions.
func (x *indexer) keep(text string) error {
	const overhead = 256
	if x.kept += len(text) + overhead; x.kept > limits.Manifest {
		return limits.Exceeded("the text of the dump's definitions", limits.Manifest, "bytes")
	}
	return nil
}
