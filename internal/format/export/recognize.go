package export

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/changes"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/sql/pattern"
	"github.com/rowproof/rowproof/internal/sql/where"
)

// changeLog is how a table's rows stand for changes.
type changeLog struct {
	changes.Log
	// all has every column of the files.
	all columns
	// deletedWhen is the user's filter, which takes the place of any mark whose column it tests. filtered are its columns.
	deletedWhen string
	filtered    columns
	// filterNames are the filter's own names for those.
	filterNames  []string
	isOrderGiven bool
}

// Recognize implements [rows.Recognizer].
func (t *untypedTable) Recognize(ctx context.Context, pipeline rows.Pipeline) (rows.Table, error) {
	s := t.schema
	log := &changeLog{Log: changes.Recognize(s.outline(ctx, pipeline)), all: s.columns}
	if s.plan != nil && s.plan.Merged {
		log.Folds = false
	}
	if err := log.applyOptions(pipeline); err != nil {
		return nil, err
	}

	recognized := *t
	d := &recognized.description
	if log.Tool != "" {
		d.Writer = log.Tool
	}
	if log.Tool == diff.ToolDebezium && t.opts.profile == "" {
		recognized.opts.profile = "debezium"
	}
	isLog := log.Folds || log.Marks != nil || log.deletedWhen != "" || log.Own != nil
	if isLog {
		recognized.log = log
		d.IsOrderGiven = log.isOrderGiven
		d.Evidence.Fault = s.whyNotRows(log)
	}
	folders := s.folderColumns(pipeline, isLog)
	for _, name := range folders {
		log.addOwn(name)
	}
	if !isLog && folders != nil {
		d.Notes = append(slices.Clip(d.Notes), fmt.Sprintf("the folders named %s=… were read as one table, without that column", strings.Join(folders, "=… and ")))
	}

	recognized.schema = s.withoutOwn(log, pipeline)
	d.Table = recognized.schema.tableNamed(d.Table.TableName)
	if isLog {
		d.ReadAs = log.report(d.ReadAs, s)
	}
	return &recognized, ctx.Err()
}

// outline is what the tools are known by.
func (s *Schema) outline(ctx context.Context, pipeline rows.Pipeline) changes.Table {
	t := changes.Table{
		Has:    func(path changes.Path) bool { return s.columns.find(path) != nil },
		Sample: func(name string) string { return s.sample(ctx, s.columns.find(changes.Path{name})) },
	}
	for _, c := range s.columns {
		t.Columns = append(t.Columns, c.name)
		if !pipeline.OtherHas(c.name) {
			t.Extra = append(t.Extra, c.name)
		}
		if c.members != nil {
			t.Structs = append(t.Structs, c.name)
		}
	}
	for _, f := range s.table.files {
		t.Files = append(t.Files, path.Base(f.path))
	}
	return t
}

// applyOptions lets the user's order take the place of the tool's, and adds the user's filter.
func (l *changeLog) applyOptions(pipeline rows.Pipeline) error {
	order, err := pattern.ParseColumns(pipeline.LatestBy...)
	if err != nil {
		return fmt.Errorf("--latest-by: %w", err)
	}
	var names []string
	for _, name := range order {
		names = append(names, string(name))
	}
	if found := l.adopt(names, pipeline); found != nil {
		l.Order, l.Folds, l.isOrderGiven = nil, true, true
		for i, c := range found {
			l.Order = append(l.Order, changes.Term{Column: c.path, Decides: i == 0})
		}
	}
	if pipeline.DeletedWhen == "" {
		return nil
	}

	filter, err := where.Parse(pipeline.DeletedWhen)
	if err != nil {
		return fmt.Errorf("--deleted-when: %w", err)
	}
	for _, c := range filter.Columns() {
		if !slices.Contains(l.filterNames, c.Name) {
			l.filterNames = append(l.filterNames, c.Name)
		}
	}
	if l.filtered = l.adopt(l.filterNames, pipeline); l.filtered != nil {
		l.deletedWhen = pipeline.DeletedWhen
		l.Marks = slices.DeleteFunc(l.Marks, func(mark changes.Mark) bool { return slices.Contains(l.filtered, l.all.find(mark.Column)) })
	}
	return nil
}

// adopt finds the columns that an option names, and takes those that the other side lacks for the pipeline's. It gives nil unless the table has them all.
func (l *changeLog) adopt(names []string, pipeline rows.Pipeline) (found columns) {
	for _, name := range names {
		c := cmp.Or(l.columnNamed(name), l.columnNamed(pipeline.OwnName(name)))
		if c == nil {
			return nil
		}
		found = append(found, c)
	}
	for _, c := range found {
		if !pipeline.OtherHas(c.path[0]) {
			l.addOwn(c.path[0])
		}
	}
	return found
}

// columnNamed takes a column, a member as in source.pos, or a column of an envelope's row.
func (l *changeLog) columnNamed(name string) *column {
	for _, path := range []changes.Path{{name}, strings.Split(name, "."), {l.After, name}} {
		if c := l.all.find(path); c != nil {
			return c
		}
	}
	return nil
}

func (l *changeLog) addOwn(name string) {
	if !slices.Contains(l.Own, name) {
		l.Own = append(l.Own, name)
	}
}

// folderColumns are those of the path that the other side lacks, and that say only where a writer put the files:
// any of a change log, and for other tables those above the table's own folder.
func (s *Schema) folderColumns(pipeline rows.Pipeline, isLog bool) (names []string) {
	for _, c := range s.columns {
		if !c.inFiles && !pipeline.OtherHas(c.name) && (isLog || slices.Contains(s.table.above, c.name)) {
			names = append(names, c.name)
		}
	}
	return names
}

// withoutOwn gives the schema of the rows that the changes are about.
func (s *Schema) withoutOwn(log *changeLog, pipeline rows.Pipeline) *Schema {
	shaped := *s
	shaped.columns = slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return slices.Contains(log.Own, c.name) })
	if log.After != "" {
		shaped.columns = s.columns.find(changes.Path{log.After}).members
	}
	shaped.unread = slices.DeleteFunc(slices.Clone(log.Own), func(name string) bool {
		return pipeline.OtherHas(name) || shaped.columns.find(changes.Path{name}) != nil
	})
	return &shaped
}

func (l *changeLog) report(stored *diff.ReadAs, s *Schema) *diff.ReadAs {
	readAs := diff.ReadAs{Files: len(s.table.files)}
	if stored != nil {
		readAs = *stored
	}
	readAs.Changes = &diff.Changes{Tool: l.Tool, OwnColumns: l.Own, DeletedWhen: l.deletedWhen, Folded: l.Folds, Rows: s.liveRows()}
	for i := 0; i < len(l.Order) && l.Folds; i++ {
		readAs.Changes.LatestBy = append(readAs.Changes.LatestBy, l.Order[i].String())
	}
	return &readAs
}

// whyNotRows is for files of DMS's changes that are not folded. log may be nil.
func (s *Schema) whyNotRows(log *changeLog) rows.Fault {
	for _, f := range s.table.files {
		if name := path.Base(f.path); changes.IsDMSChangeFile(name) && (log == nil || !log.Folds) {
			detail := name + " is named as DMS names its changes, and the files have no added column Op. Say how to read them with --latest-by and --deleted-when"
			return rows.Fault{Reason: diff.ReasonNotPlainParquet, Detail: detail}
		}
	}
	return rows.Fault{}
}
