package rowsum

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// GeneratedTag starts the digest of a stored generated column.
const GeneratedTag = "g1:"

// GeneratedDigest gives the digest of one of [Generated.Sums].
func (s *Sum) GeneratedDigest() string { return GeneratedTag + strings.TrimPrefix(s.Digest(), Tag) }

// ParseGenerated is [Parse] for such a digest.
func ParseGenerated(digest string, count int64) (Sum, error) {
	digits, tagged := strings.CutPrefix(digest, GeneratedTag)
	sum, err := Parse(Tag+digits, count)
	if err != nil || !tagged {
		return Sum{}, fmt.Errorf("%q is not a generated column's digest", digest)
	}
	return sum, nil
}

// Generated adds up the generated columns with which some rows end. One goroutine at a time may use it.
type Generated struct {
	// Sums has an item for each of those columns.
	Sums []Sum

	// ordinary is how many columns come before them, and floats is how many of them are FLOATs.
	ordinary, floats int
	isFloat          []bool
	value            []byte
}

// NewGenerated is for rows that have so many ordinary columns, and then the generated ones.
func NewGenerated(ordinary int, columns []rowproof.Column) *Generated {
	g := &Generated{Sums: make([]Sum, len(columns)), ordinary: ordinary}
	for _, c := range columns {
		isFloat := mysqltext.IsFloat(c.Type)
		g.isFloat = append(g.isFloat, isFloat)
		if isFloat {
			g.floats++
		}
	}
	return g
}

// Take adds a row's generated values, and returns the row without them.
func (g *Generated) Take(row rowproof.Row) (rowproof.Row, error) {
	if len(g.Sums) == 0 {
		return row, nil
	}
	narrow, generated, err := g.split(row)
	if err != nil {
		return row, err
	}
	// The seed ties a value to its row, so that two rows cannot trade values unseen.
	seed := xxh3.Hash(narrow.Text)
	for i := range g.Sums {
		_, rest, ok := mysqltext.NextCell(generated.Text)
		if !ok {
			return row, mysqltext.ErrRow
		}
		g.value = append(g.value[:0], generated.Text[:len(generated.Text)-len(rest)]...)
		generated.Text = rest
		if g.isFloat[i] {
			g.value = binary.LittleEndian.AppendUint32(g.value, math.Float32bits(generated.Floats[0]))
			generated.Floats = generated.Floats[1:]
		}
		hash := xxh3.Hash128Seed(g.value, seed)
		g.Sums[i].AddHash(hash.Hi, hash.Lo)
	}
	if len(generated.Text) > 0 {
		return row, mysqltext.ErrRow
	}
	return narrow, nil
}

// Merge adds all the rows of other, which must be of the same columns.
func (g *Generated) Merge(other *Generated) {
	for i := range g.Sums {
		g.Sums[i].Merge(&other.Sums[i])
	}
}

func (g *Generated) split(row rowproof.Row) (narrow, generated rowproof.Row, _ error) {
	generated.Text = row.Text
	for range g.ordinary {
		_, rest, ok := mysqltext.NextCell(generated.Text)
		if !ok {
			return narrow, generated, mysqltext.ErrRow
		}
		generated.Text = rest
	}
	narrow.Text = row.Text[:len(row.Text)-len(generated.Text)]

	ordinaryFloats := len(row.Floats) - g.floats
	if ordinaryFloats < 0 {
		return narrow, generated, mysqltext.ErrRow
	}
	if ordinaryFloats > 0 {
		narrow.Floats = row.Floats[:ordinaryFloats]
	}
	generated.Floats = row.Floats[ordinaryFloats:]
	return narrow, generated, nil
}
