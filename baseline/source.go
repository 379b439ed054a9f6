package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/format/mydumper"
	"github.com/rowproof/rowproof/internal/format/mysqldump"
	"github.com/rowproof/rowproof/internal/mysql/live"
	"github.com/rowproof/rowproof/internal/rows/caveat"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/sql/pattern"
)

// tableReader is what a dump and a live view have in common.
type tableReader interface {
	Read(context.Context, rowproof.TableName) (rowproof.Table, []rowproof.Part, error)
	Summarize(context.Context, rowproof.TableName, *rowsum.Sum) (rowproof.Summary, error)
	IsUrgent(rowproof.TableName) bool
	Division(rowproof.TableName) live.Division
	Trailing(rowproof.TableName) []rowproof.Column
}

// dumpReader is a dump as a [tableReader].
type dumpReader struct{ dumptext.Dump }

func (dumpReader) IsUrgent(rowproof.TableName) bool { return false }

func (dumpReader) Division(rowproof.TableName) live.Division { return live.Division{} }

func (dumpReader) Trailing(rowproof.TableName) []rowproof.Column { return nil }

// source is what a snapshot is being made from.
type source struct {
	tableReader
	live.Header
	origin  Origin
	scope   Scope
	tables  []rowproof.TableName
	threads int
	// sequel is set when the tables are some of an earlier source's, to be read again.
	sequel bool
	// earlier has what is kept of each table, if an unfinished snapshot is resumed.
	earlier map[rowproof.TableName]tableProgress
}

// sourceWriter writes the tables of a source, and returns those that DDL tore.
type sourceWriter func(context.Context, *source) (live.Torn, error)

// readSource passes a dump to write once, and a server as often as it takes to get each table whole.
func readSource(ctx context.Context, text string, opts Options, write sourceWriter) error {
	address := locate.Parse(text)
	if text == "" || address.IsServer() {
		return readLive(ctx, text, opts, write)
	}
	if opts.Lock {
		return errors.New("--lock is for a live server, and the source is a dump")
	}
	dump, err := openDump(ctx, address, opts)
	if err != nil {
		return err
	}
	defer dump.Close()
	src, err := sourceOfDump(dump, opts)
	if err != nil {
		return err
	}
	_, err = write(ctx, src)
	return err
}

// openDump takes a folder for mydumper's, and a file for mysqldump's.
func openDump(ctx context.Context, address locate.Address, opts Options) (dumptext.Dump, error) {
	dumpOptions := dumptext.Options{
		TimeZone: opts.DumpTimeZone, Unlocked: opts.UnlockedDump, AcceptLoss: opts.AcceptLoss,
		Threads: opts.Threads, Memory: opts.Memory, TempDir: opts.TempDir,
	}
	if address.IsStdin() {
		return mysqldump.OpenStdin(ctx, dumpOptions)
	}
	place, err := address.Path()
	if err != nil {
		return nil, err
	}
	const advice = "Name a mydumper folder, a mysqldump file, or a server, as in mysql://user:password@host/database"
	info, err := place.Stat(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, advice)
	}
	if info.IsDir {
		return mydumper.Open(ctx, place, dumpOptions)
	}
	isDump, err := mysqldump.IsDump(ctx, place)
	if err != nil {
		return nil, err
	}
	if !isDump {
		return nil, fmt.Errorf("%s is a file that does not start as a dump does. %s", address, advice)
	}
	return mysqldump.Open(ctx, place, dumpOptions)
}

func sourceOfDump(dump dumptext.Dump, opts Options) (*source, error) {
	// As from a server: the system's databases change without a trace in its log, so they cannot be verified.
	scope, caveats := Scope{pattern.Resolve(opts.Scope, dump.Tables()), dump.Schemas()}, []string(nil)
	if own := dumptext.OwnSchemas(dump); own != nil && len(scope.Tables) == 0 {
		for _, schema := range scope.Schemas {
			if mysqltext.IsSystemSchema(schema) {
				scope.Exclude = append(slices.Clone(scope.Exclude), schema+".*")
			}
		}
		scope.Schemas, caveats = own, []string{string(caveat.SystemDatabases) + ". To keep them, give baseline: --table '*'"}
	}
	selected, err := selectTables(scope.Scope, dump.Tables())
	tables := selected.tables
	dump.Narrow(tables)
	header := live.Header{Position: dump.Position(), Time: cmp.Or(dump.Time(), dump.Written()), Caveats: append(caveats, dump.Notes()...)}
	return selected.disclose(&source{tableReader: dumpReader{dump}, Header: header, origin: OriginDump, scope: scope, tables: tables, threads: work.Threads(opts.Threads)}), err
}

func viewOptions(opts Options) live.Options {
	return live.Options{Connections: opts.Threads, Lock: opts.Lock, ExactFloats: true, StoredGenerated: true, Memory: opts.Memory, TempDir: opts.TempDir, Limits: opts.Limits}
}

// schemasNamed gives a scope's Schemas for the database of an address, which may be none.
func schemasNamed(database string) []string {
	if database == "" {
		return nil
	}
	return []string{database}
}

// liveRun reads a server's tables for one snapshot, in as many views as it takes.
type liveRun struct {
	opts  Options
	write sourceWriter
	// These are from the latest choice of tables.
	scope    Scope
	selected selection
}

func readLive(ctx context.Context, address string, opts Options, write sourceWriter) error {
	if opts.DumpTimeZone != "" || opts.UnlockedDump {
		return errors.New("--dump-time-zone and --unlocked-dump are for a dump, and the source is a live server")
	}
	run := &liveRun{opts: opts, write: write}
	return failIfTorn(live.ReadWhole(ctx, address, run.options(), run.read))
}

func (r *liveRun) options() live.Options {
	opts := viewOptions(r.opts)
	opts.Choose = func(database string, tables []rowproof.TableName) (_ []rowproof.TableName, err error) {
		r.scope = Scope{pattern.Resolve(r.opts.Scope, tables), schemasNamed(database)}
		r.selected, err = selectTables(r.scope.Scope, tables)
		return r.selected.tables, err
	}
	opts.Reaches = func(schema string) bool { return pattern.Reaches(r.opts.Scope, schema) }
	return opts
}

func (r *liveRun) read(ctx context.Context, view *live.View) (live.Torn, error) {
	return r.write(ctx, r.selected.disclose(&source{
		tableReader: view, Header: view.Header(), origin: OriginLive, scope: r.scope,
		tables: view.Tables(), threads: view.Connections(), sequel: view.IsSequel(),
	}))
}

func failIfTorn(torn live.Torn, err error) error {
	if err != nil {
		return err
	}
	var failures []error
	for _, name := range slices.SortedFunc(maps.Keys(torn), rowproof.TableName.Compare) {
		failures = append(failures, fmt.Errorf("%s: %w", name, torn[name]))
	}
	return joinSome(failures)
}
