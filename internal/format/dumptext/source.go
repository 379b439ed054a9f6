package dumptext

import (
	"context"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/rows"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// source is a dump as one side of a comparison, and its own view.
type source struct {
	rows.Still
	dump    Dump
	threads int
	slots   rows.Slots
	// isGiven is set if the position is the user's word.
	isGiven bool
}

// NewSource makes a side of a dump, and takes over closing it. at, if set, is the position that the user gives it.
// A comparison shows what the dump has lost, so the dump should have been opened to accept losses.
func NewSource(dump Dump, threads int, at *rowproof.Position) (rows.Source, error) {
	position, err := history.Choose(dump.Position(), at, "dump")
	if err != nil {
		dump.Close()
		return nil, err
	}
	return &source{Still: rows.Still{At: position}, dump: dump, threads: threads, isGiven: at != nil}, nil
}

func (s *source) Close(context.Context) { s.dump.Close() }

// positionOf gives a table's own position, if it has one. The user's word makes up for a doubt about the same moment.
func (s *source) positionOf(name rowproof.TableName) rowproof.Position {
	own, common := s.dump.PositionOf(name), s.dump.Position()
	if own == common || s.isGiven && history.SameMoment(own, common) {
		return s.At
	}
	return own
}

func (s *source) About() rows.About {
	about := rows.About{FromMySQL: true, Defined: true, Position: s.At, Time: s.dump.Time(), Written: s.dump.Written()}
	for _, name := range s.dump.Tables() {
		if s.positionOf(name) != s.At {
			about.Adrift = append(about.Adrift, name)
		}
	}
	return about
}

func (s *source) List(rows.Catalog) (rows.Catalog, error) {
	c := rows.Catalog{Tables: s.dump.Tables(), Schemas: s.dump.Schemas()}
	if own := OwnSchemas(s.dump); own != nil {
		c.Schemas = own
		c.Tables = slices.DeleteFunc(c.Tables, func(n rowproof.TableName) bool { return mysqltext.IsSystemSchema(n.Schema) })
	}
	return c, nil
}

func (s *source) StoredColumns(ctx context.Context, name rowproof.TableName) ([]string, error) {
	described, _, _ := s.dump.Read(ctx, name)
	return rows.ColumnNames(described.Columns), ctx.Err()
}

func (s *source) Hold(_ context.Context, request rows.Request) (rows.View, error) {
	s.slots = request.Slots
	return s, nil
}

func (s *source) Notes() []string {
	notes := slices.Concat(s.dump.Notes(), s.dump.LoadNotes())
	if OwnSchemas(s.dump) != nil {
		notes = append(notes, "the dump's system databases were left out")
	}
	return notes
}

func (s *source) Table(ctx context.Context, name rowproof.TableName) (rows.Table, error) {
	described, parts, err := s.dump.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	description := rows.Description{
		Table: described, Threads: s.threads, Float6: true,
		Evidence: rows.Evidence{Position: s.positionOf(name), LoadFaults: s.dump.LoadFaults(name)},
	}
	return sourceTable{rows.Fixed{Description: description, Rows: s.slots.Limit(parts)}, s.dump}, nil
}

type sourceTable struct {
	rows.Fixed
	dump Dump
}

// Finish checks the rows, if all were read, against the dump's own count.
func (t sourceTable) Finish(ctx context.Context, sum *rowsum.Sum) (rows.Evidence, error) {
	evidence := t.Evidence
	evidence.LoadFaults = t.dump.LoadFaults(t.Table.TableName)
	evidence.Caveats = t.dump.Caveats(t.Table.TableName)
	if sum == nil {
		return evidence, nil
	}
	_, err := t.dump.Summarize(ctx, t.Table.TableName, sum)
	return evidence, err
}
