package live

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/mysql/conn"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// keptRows is a scan's result in memory, with exact FLOATs. It can stand in for a scan of any of its fields.
type keptRows struct {
	fields    []conn.Field
	selection conn.Selection
	// packed has each row as the server sent it, after its length.
	packed []byte
}

const keptLength = 4

func newKeptRows(fields []conn.Field) *keptRows {
	return &keptRows{fields: fields, selection: conn.Select(fields, true)}
}

func (k *keptRows) add(text []byte) {
	k.packed = binary.LittleEndian.AppendUint32(k.packed, uint32(len(text)))
	k.packed = append(k.packed, text...)
}

// size is 0 for nil.
func (k *keptRows) size() int {
	if k == nil {
		return 0
	}
	return len(k.packed)
}

// fetch is a [fetcher].
func (k *keptRows) fetch(fields []conn.Field, exactFloats bool, emit func(rowproof.Row) error) error {
	emit, err := k.narrow(fields, exactFloats, emit)
	if err != nil {
		return err
	}
	receive := k.selection.Receive(emit)
	for rest := k.packed; len(rest) > 0; {
		end := keptLength + int(binary.LittleEndian.Uint32(rest))
		if err := receive(rest[keptLength:end:end]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}

// narrow returns what takes a kept row, and passes on a copy of the wanted fields.
func (k *keptRows) narrow(wanted []conn.Field, exactFloats bool, emit func(rowproof.Row) error) (func(rowproof.Row) error, error) {
	var cellsWanted, floatsWanted []int
	for _, field := range wanted {
		at := slices.IndexFunc(k.fields, func(kept conn.Field) bool { return kept.SQL == field.SQL })
		if at < 0 {
			return nil, errors.New("internal error, please report it: a column was not read ahead")
		}
		cellsWanted = append(cellsWanted, at)
		if exactFloats && field.Type.Kind == mysqltext.Float {
			floatsWanted = append(floatsWanted, countFloats(k.fields[:at]))
		}
	}
	cells := make([][]byte, len(k.fields))
	var narrowed rowproof.Row
	return func(row rowproof.Row) error {
		if err := mysqltext.SplitRow(cells, row.Text); err != nil {
			return err
		}
		narrowed = rowproof.Row{Text: narrowed.Text[:0], Floats: narrowed.Floats[:0]}
		for _, at := range cellsWanted {
			narrowed.Text = mysqltext.AppendCell(narrowed.Text, cells[at])
		}
		for _, at := range floatsWanted {
			narrowed.Floats = append(narrowed.Floats, row.Floats[at])
		}
		return emit(narrowed)
	}, nil
}

func countFloats(fields []conn.Field) (count int) {
	for _, field := range fields {
		if field.Type.Kind == mysqltext.Float {
			count++
		}
	}
	return count
}
