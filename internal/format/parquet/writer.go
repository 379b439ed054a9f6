package parquet

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// A row group waits in memory, compressed, until it has so many bytes or rows.
	groupBytes = 16 << 20
	groupRows  = 1 << 20
	// openPagesBytes is shared by the unfinished pages of all the columns, within these bounds for each.
	openPagesBytes = 8 << 20
	leastPageBytes = 16 << 10
	mostPageBytes  = 512 << 10
	// mostPageRows keeps a decoded page of numbers in the processor's cache.
	mostPageRows = 16 << 10
	// mostExceptionBytes keeps a footer far below what other readers refuse.
	mostExceptionBytes = 4 << 20
)

// Writer writes one file. After an error it must not be used again.
type Writer struct {
	out     *bufio.Writer
	written int64
	pages   pageEncoder
	columns []chunkWriter
	rows    int64 // in the open row group

	footer         format.FileMetaData
	exceptions     []exceptionBlock
	exceptionBytes int
}

// NewWriter starts a file with the given columns.
func NewWriter(out io.Writer, columns []rowproof.Column, codec *Codec) (*Writer, error) {
	all, err := layouts(columns)
	if err != nil {
		return nil, err
	}
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), columns: make([]chunkWriter, len(all)), pages: pageEncoder{codec: codec}}
	w.footer = format.FileMetaData{Version: 2, CreatedBy: "rowproof"}
	w.footer.Schema = append(w.footer.Schema, format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(all)))})
	pageBytes := min(max(openPagesBytes/max(len(all), 1), leastPageBytes), mostPageBytes)
	for i, l := range all {
		w.columns[i] = chunkWriter{layout: l, pages: &w.pages, pageBytes: pageBytes, pageRows: min(pageBytes/8, mostPageRows)}
		w.columns[i].reset()
		w.footer.Schema = append(w.footer.Schema, l.element)
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return w, w.write([]byte(magic))
}

// Write adds a row. Text that MySQL would not print for its column is an
// error that wraps [mysqltext.ErrSpelling].
func (w *Writer) Write(row rowproof.Row) error {
	text, floats := row.Text, row.Floats
	for i := range w.columns {
		c := &w.columns[i]
		value, rest, ok := mysqltext.ShortCell(text)
		if !ok {
			if value, rest, ok = mysqltext.NextCell(text); !ok {
				return mysqltext.ErrRow
			}
		}
		text = rest
		var exact *float32
		if c.form == formFloat && len(floats) > 0 {
			exact, floats = &floats[0], floats[1:]
		}
		if err := c.add(value, exact); err != nil {
			return fmt.Errorf("column %s (%s): %.40q: %w", c.element.Name, c.typ.Name, value, err)
		}
	}
	if len(text) > 0 {
		return mysqltext.ErrRow
	}
	if w.rows++; w.rows >= groupRows || w.pages.held >= groupBytes {
		return w.endGroup()
	}
	return nil
}

// Full reports whether the file has reached size, or must end for its footer's sake.
func (w *Writer) Full(size int64) bool {
	return w.written+int64(w.pages.held) >= size || w.exceptionBytes >= mostExceptionBytes
}

func (w *Writer) write(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		w.written += int64(len(part))
	}
	return nil
}

func (w *Writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.written, Ordinal: int16(len(w.footer.RowGroups))}
	for i := range w.columns {
		c := &w.columns[i]
		meta, pages, err := c.finish(w.written)
		if err != nil {
			return fmt.Errorf("column %s: %w", c.element.Name, err)
		}
		if err := w.write(pages...); err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		if records := c.exceptions.records; len(records) > 0 {
			block := exceptionBlock{len(w.footer.RowGroups), i, w.pages.codec.encoder.EncodeAll(records, nil)}
			w.exceptions, w.exceptionBytes = append(w.exceptions, block), w.exceptionBytes+len(block.Data)
		}
		c.reset()
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += w.rows
	w.rows, w.pages.held = 0, 0
	return nil
}

// Close writes the last rows and the footer, with one entry of the caller's.
func (w *Writer) Close(key, value string) error {
	if err := w.endGroup(); err != nil {
		return err
	}
	w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, format.KeyValue{Key: key, Value: value})
	if len(w.exceptions) > 0 {
		blocks, err := json.Marshal(w.exceptions)
		if err != nil {
			return err
		}
		w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, format.KeyValue{Key: exceptionsKey, Value: string(blocks)})
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	if err := w.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)); err != nil {
		return err
	}
	return w.out.Flush()
}
