package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/bits"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/rows/columnar"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// ErrNested is the error for a nested value that is neither NULL nor a list of strings.
var ErrNested = errors.New("the column is nested: a list, a map or a struct")

// mostLevel is deeper than any writer nests.
const mostLevel = 255

// nesting is how a nested field's first leaf lies in it. Each entry of that leaf has two levels: the
// repetition is 0 where a row starts, and the definition counts the optional and repeated elements that are present.
type nesting struct {
	mostRepetition, mostDefinition int
	// present is the least definition of a row that is not NULL.
	present int
	// member is the least definition of a member of a list of strings, and 0 for any other field.
	member int
}

// IsNested reports whether the field is a list, a map or a struct.
func (f *Field) IsNested() bool { return f.nesting != nil }

// IsList reports whether the field is a list of strings. Its values are JSON arrays.
func (f *Field) IsList() bool { return f.nesting != nil && f.nesting.member > 0 }

// describeNested takes all the elements of one field, depth first, and the number of optional structs around it.
func (f *Field) describeNested(elements []format.SchemaElement, around int) {
	n := &nesting{mostDefinition: around, present: around}
	if elements[0].RepetitionType.V == format.Optional {
		n.present++
	}
	var leaf Field
	isChain := true
	for i := range elements {
		e := &elements[i]
		if e.RepetitionType.V != format.Required {
			n.mostDefinition++
		}
		if e.RepetitionType.V == format.Repeated {
			n.mostRepetition++
			n.member = n.mostDefinition
		}
		if e.NumChildren.V == 0 {
			leaf.describe(e)
			break
		}
		isChain = isChain && e.NumChildren.V == 1
	}
	// A list is repeated at its first or second element, and has at most one below that.
	isList := elements[0].RepetitionType.V == format.Repeated && len(elements) == 1 ||
		isChain && len(elements) > 1 && len(elements) <= 3 && elements[1].RepetitionType.V == format.Repeated
	if !isList || n.mostRepetition != 1 || leaf.Kind != mysqltext.TextValue {
		n.member = 0
	}
	f.nesting, f.storage, f.Kind = n, leaf.storage, mysqltext.TextValue
	if n.mostDefinition > mostLevel {
		f.Err = ErrNested
	}
}

// nestedReader gives a nested field's rows. A row may span pages, so it reads each row group from its start.
type nestedReader struct {
	*nesting
	columnReader
	// The current page's entries that are yet to be read, and the values of those that have one.
	repetitions, definitions []byte
	values                   columnar.Vector
	text                     columnar.Text
}

func (r *nestedReader) next() (v columnar.Vector, err error) {
	for room := true; room && len(r.stretches) > 0; {
		if room, err = r.advance(); err != nil {
			return v, r.blame(err)
		}
	}
	if v = r.text.Finish(); v.Rows == 0 {
		return v, r.blame(corrupt("its pages hold too few rows"))
	}
	return v, nil
}

// advance reads one row, and keeps it unless it comes before the stretch.
func (r *nestedReader) advance() (room bool, err error) {
	s := &r.stretches[0]
	if !r.opened {
		chunk := &r.pages.file.footer.RowGroups[s.group].Columns[r.leaf].Chunk
		r.opened, r.group, r.definitions = true, s.group, nil
		if err := r.pages.open(chunk, chunk.NumValues); err != nil {
			return false, err
		}
	}
	start := len(r.text.Data)
	null, err := r.appendRow()
	if err != nil {
		return false, err
	}
	s.to--
	if s.from > 0 {
		s.from--
		r.text.Data = r.text.Data[:start]
		return true, nil
	}
	if s.to == 0 {
		r.stretches, r.opened = r.stretches[1:], false
	}
	return r.text.End(null), nil
}

func (r *nestedReader) appendRow() (null bool, err error) {
	var members []*string
	size := 0
	for first := true; ; first = false {
		if len(r.definitions) == 0 && (first || r.pages.left > 0) {
			if err := r.readPage(); err != nil {
				return false, err
			}
		}
		if len(r.definitions) == 0 || !first && r.repetitions[0] == 0 {
			break
		}
		definition := int(r.definitions[0])
		if first != (r.repetitions[0] == 0) || definition > r.mostDefinition || !first && definition < r.member {
			return false, corrupt("a page's levels are wrong")
		}
		r.repetitions, r.definitions = r.repetitions[1:], r.definitions[1:]
		switch {
		case definition < r.present:
			return true, nil
		case r.member == 0:
			return false, ErrNested
		case definition == r.mostDefinition:
			value := r.values.Take(1)
			if !utf8.Valid(value.Bytes(0)) {
				return false, errors.New("a list has a string that is not UTF-8")
			}
			members = append(members, new(string(value.Bytes(0))))
			size += len(value.Bytes(0))
		case definition >= r.member:
			members = append(members, nil)
		}
		if size+len(members) > mostListBytes {
			return false, limits.Exceeded("a list", mostListBytes, "bytes")
		}
	}
	array, err := json.Marshal(append([]*string{}, members...))
	r.text.Data = append(r.text.Data, array...)
	return false, err
}

// mostListBytes is far more than the 64 labels of a SET can have.
const mostListBytes = 1 << 20

// readPage decodes the next page that has entries.
func (r *nestedReader) readPage() (err error) {
	defer contain(&err)
	pages := &r.pages
	pages.scratch = pages.file.codec.borrow()
	defer pages.file.codec.giveBack(pages.scratch)
	for len(r.definitions) == 0 && err == nil {
		var header format.PageHeader
		header, err = pages.read()
		switch {
		case err != nil, header.Type == format.IndexPage:
		case header.Type == format.DictionaryPage && pages.dictionary.Rows == 0:
			err = pages.decodeDictionary(&header)
		default:
			err = r.decodePage(&header)
		}
	}
	return err
}

func (r *nestedReader) decodePage(header *format.PageHeader) (err error) {
	page, err := r.pages.split(header, r.mostRepetition > 0, r.mostDefinition > 0)
	if err != nil {
		return err
	}
	if r.repetitions, err = decodeLevels(page.repetitions, page.marking, r.mostRepetition, page.entries); err != nil {
		return err
	}
	if r.definitions, err = decodeLevels(page.definitions, page.marking, r.mostDefinition, page.entries); err != nil {
		return err
	}
	count := bytes.Count(r.definitions, []byte{byte(r.mostDefinition)})
	if r.member == 0 || count == 0 {
		return nil
	}
	r.values = columnar.Vector{Rows: count}
	return r.pages.decode(&r.values, page.encoding, page.values, count)
}

func decodeLevels(data []byte, encoding format.Encoding, most, count int) ([]byte, error) {
	if most == 0 {
		return make([]byte, count), nil
	}
	if encoding != format.RLE {
		return nil, unsupported("the encoding of a nested column's levels", encoding)
	}
	levels, ok := decodeRuns[byte](nil, data, bits.Len(uint(most)), count)
	if !ok {
		return nil, corrupt("a page's levels are wrong")
	}
	return levels, nil
}
