package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/engine"
	"github.com/rowproof/rowproof/internal/history"
	"github.com/rowproof/rowproof/internal/sql/dialect"
)

const (
	// A range is at least the first and at most the second, so that a lock lasts seconds.
	leastRange, largestRange = 8 << 20, 256 << 20

	// A partition's rows are its parent's.
	baseTables = "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'"

	// A domain stands for the type beneath it. One that is not built in has its schema's name, and so is Other.
	columnsOf = `WITH RECURSIVE beneath (number, type, modifier) AS (
			SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = %[1]s AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT number, typbasetype, typtypmod FROM beneath JOIN pg_type ON oid = type WHERE typtype = 'd')
		SELECT attname, format_type(type, modifier), attnotnull, attgenerated <> ''
		FROM beneath JOIN pg_type t ON t.oid = type AND typtype <> 'd' JOIN pg_attribute ON attrelid = %[1]s AND attnum = number ORDER BY attnum`

	keyOf = `SELECT attname FROM (
			SELECT indkey, indnkeyatts FROM pg_index WHERE indrelid = %[1]s AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
			AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = %[1]s AND attnum = ANY (indkey[:indnkeyatts - 1]) AND (NOT attnotnull OR attgenerated <> ''))
			ORDER BY indisprimary DESC, indnkeyatts, indexrelid LIMIT 1) i,
		unnest(indkey::int2[]) WITH ORDINALITY k (number, place) JOIN pg_attribute ON attrelid = %[1]s AND attnum = number WHERE place <= indnkeyatts ORDER BY place`

	// familyOf is a table and its partitions as the snapshot has them.
	familyOf = `WITH RECURSIVE family (member) AS (SELECT %s::oid UNION ALL
		SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = member JOIN pg_class ON oid = inhrelid WHERE relispartition) `
)

func (db *database) List(ctx context.Context) (schema string, tables []rowproof.TableName, err error) {
	condition := "n.nspname NOT IN ('pg_catalog', 'information_schema')"
	if db.schema != "" {
		condition = "n.nspname = " + db.dialect.String(db.schema)
	}
	err = db.within(ctx, history.Yielded("the catalog"), func(ctx context.Context, query engine.Querier) error {
		rows, err := query.All(ctx, "SELECT n.nspname, c.relname "+baseTables+" AND "+condition)
		for _, row := range rows {
			tables = append(tables, rowproof.TableName{Schema: row[0], Table: row[1]})
		}
		if len(rows) > 0 || err != nil || db.schema == "" {
			return err
		}
		if rows, err = query.All(ctx, "SELECT 1 FROM pg_namespace n WHERE "+condition); len(rows) == 0 && err == nil {
			err = fmt.Errorf("the database has no schema %s", db.schema)
		}
		return err
	})
	slices.SortFunc(tables, rowproof.TableName.Compare)
	return db.schema, tables, err
}

func (db *database) Describe(ctx context.Context, name rowproof.TableName) (*engine.Table, error) {
	quoted := db.dialect.Quote(name.Schema, name.Table)
	t := &engine.Table{TableName: name, From: quoted, Unique: true}
	if db.holder.ParameterStatus("server_encoding") != "UTF8" {
		t.Obstacle = "the database's encoding is not UTF8"
	}
	var oid string
	err := db.within(ctx, history.Yielded(quoted), func(ctx context.Context, query engine.Querier) error {
		found, err := query.All(ctx, fmt.Sprintf("SELECT c.oid, c.relkind %s AND n.nspname = %s AND c.relname = %s", baseTables, db.dialect.String(name.Schema), db.dialect.String(name.Table)))
		if err != nil || len(found) != 1 {
			return errors.Join(err, errors.New("the table cannot be found"))
		}
		if oid = found[0][0]; found[0][1] == "r" { // tables that inherit from it are compared by themselves
			t.From = "ONLY " + quoted
		}
		return db.describe(ctx, query, t, oid)
	})
	t.Query = func(ctx context.Context, sql string, emit func([][]byte) error) error {
		return db.within(ctx, history.Yielded(quoted), func(ctx context.Context, query engine.Querier) error {
			if err := query(ctx, sql, emit); err != nil {
				return err
			}
			return db.checkUnchanged(ctx, query, quoted, oid)
		})
	}
	return t, err
}

func (db *database) describe(ctx context.Context, query engine.Querier, t *engine.Table, oid string) error {
	columns, err := query.All(ctx, fmt.Sprintf(columnsOf, oid))
	if err != nil {
		return err
	}
	for _, row := range columns {
		column := dialect.Column{Name: row[0], Type: db.dialect.ParseType(row[1]), NotNull: row[2] == "t"}
		if row[3] == "t" {
			t.Generated = append(t.Generated, column)
		} else {
			t.Columns = append(t.Columns, column)
		}
	}
	key, err := query.All(ctx, fmt.Sprintf(keyOf, oid))
	if err != nil {
		return err
	}
	t.Key = slices.Concat(key...)
	sizes, err := query.All(ctx, fmt.Sprintf(familyOf, oid)+
		"SELECT COALESCE(SUM(pg_relation_size(member)), 0), COALESCE(MAX(pg_relation_size(member)), 0) / current_setting('block_size')::int FROM family")
	if err != nil {
		return err
	}
	t.Bytes, _ = strconv.ParseInt(sizes[0][0], 10, 64)
	pages, _ := strconv.ParseInt(sizes[0][1], 10, 64)
	t.Ranges = pageRanges(pages, min(max(int64(db.Connections()), t.Bytes/largestRange), t.Bytes/leastRange, pages))
	return nil
}

// pageRanges cuts a table by where its rows lie, which needs no key. The first and last are open.
func pageRanges(pages, count int64) (ranges []string) {
	for i := range count {
		terms := []string{"1 = 1"}
		if i > 0 {
			terms = append(terms, fmt.Sprintf("ctid >= '(%d,0)'", pages*i/count))
		}
		if i < count-1 {
			terms = append(terms, fmt.Sprintf("ctid < '(%d,0)'", pages*(i+1)/count))
		}
		ranges = append(ranges, strings.Join(terms, " AND "))
	}
	return ranges
}

// checkUnchanged runs while the table is still locked. To an older snapshot, one that
// TRUNCATE or ALTER TABLE has rewritten looks empty, and a renamed one is another table.
// pg_class and pg_attribute are as the snapshot has them, and the functions as they are now.
func (db *database) checkUnchanged(ctx context.Context, query engine.Querier, quoted, oid string) error {
	rows, err := query.All(ctx, fmt.Sprintf(familyOf, oid)+fmt.Sprintf(`SELECT to_regclass(%s)::oid = %s
		AND NOT EXISTS (SELECT FROM family JOIN pg_class ON oid = member WHERE relfilenode <> 0 AND relfilenode IS DISTINCT FROM pg_relation_filenode(oid))
		AND NOT EXISTS (SELECT FROM family WHERE member <> %[2]s AND pg_partition_root(member)::oid IS DISTINCT FROM %[2]s)
		AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = %[2]s AND attnum > 0 AND NOT attisdropped
			AND (pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3] IS DISTINCT FROM attname::text)`, db.dialect.String(quoted), oid))
	if err == nil && rows[0][0] != "t" {
		return &history.Released{Reason: diff.ReasonUnsteady, Detail: "DDL, TRUNCATE or VACUUM FULL changed the table after the check began. Run again"}
	}
	return err
}
