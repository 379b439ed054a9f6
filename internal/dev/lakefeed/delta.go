package lakefeed

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// change is a row of the Delta table.
type change struct {
	ID     int64  `parquet:"id"`
	Status string `parquet:"status"`
	Cents  int64  `parquet:"cents"`
	Op     string `parquet:"__op"`
	File   string `parquet:"__source_file"`
	Pos    int64  `parquet:"__source_pos"`
	Row    int64  `parquet:"__source_row"`
}

// deltaTable has one writer, which only appends.
type deltaTable struct {
	dir string
	// version is that of the next commit.
	version int
}

func (t *deltaTable) append(changes []change) error {
	log := filepath.Join(t.dir, "_delta_log")
	if err := os.MkdirAll(log, 0o755); err != nil {
		return err
	}
	name := fmt.Sprintf("part-%05d.parquet", t.version)
	if err := parquet.WriteFile(filepath.Join(t.dir, name), changes); err != nil {
		return err
	}
	file, err := os.Stat(filepath.Join(t.dir, name))
	if err != nil {
		return err
	}
	now := time.Now().UnixMilli()
	commit := fmt.Sprintf(`{"commitInfo":{"timestamp":%d,"operation":"WRITE","operationParameters":{"mode":"Append"}}}`+"\n", now)
	if t.version == 0 {
		commit += definition()
	}
	commit += fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{},"size":%d,"modificationTime":%d,"dataChange":true}}`+"\n", name, file.Size(), now)

	// A reader must never meet half a commit.
	draft := filepath.Join(log, ".commit")
	if err := os.WriteFile(draft, []byte(commit), 0o644); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(log, fmt.Sprintf("%020d.json", t.version))); err != nil {
		return err
	}
	t.version++
	return nil
}

// definition gives the actions that open a table's log.
func definition() string {
	var fields []string
	for _, field := range parquet.SchemaOf(change{}).Fields() {
		kind := "string"
		if field.Type().Kind() == parquet.Int64 {
			kind = "long"
		}
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%q,"nullable":false,"metadata":{}}`, field.Name(), kind))
	}
	schema := `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
	return `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n" +
		`{"metaData":{"id":"00000000-0000-4000-8000-000000000001","format":{"provider":"parquet","options":{}},` +
		`"schemaString":` + strconv.Quote(schema) + `,"partitionColumns":[],"configuration":{}}}` + "\n"
}
