package baseline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

// GeneratedDigest stands for the values of a stored generated column. No file has them, since no statement
// can write them. A restore computes them again, and the digest shows whether they came out the same.
type GeneratedDigest struct {
	rowproof.Column
	Digest string `json:"digest"`
}

func (g *GeneratedDigest) validate(t *Table) error {
	if !slices.Contains(t.GeneratedColumns, g.Name) {
		return fmt.Errorf("it has a digest of %s, which is not among its generated columns", g.Name)
	}
	if _, err := mysqltext.ParseType(g.Type, g.Charset); err != nil {
		return err
	}
	if !strings.HasPrefix(g.Digest, rowsum.GeneratedTag) { // a later version's
		return nil
	}
	_, err := rowsum.ParseGenerated(g.Digest, t.Rows)
	return err
}

// generatedSums adds up a table's stored generated columns, by name.
type generatedSums map[string]rowsum.Sum

func (s generatedSums) merge(columns []rowproof.Column, more []rowsum.Sum) {
	for i, c := range columns {
		sum := s[c.Name]
		sum.Merge(&more[i])
		s[c.Name] = sum
	}
}

// digests leaves out a column whose sum is not of all the rows, as when an earlier run did not add it up.
func (s generatedSums) digests(columns []rowproof.Column, rows int64) (digests []GeneratedDigest) {
	for _, c := range columns {
		if sum := s[c.Name]; sum.Count() == rows {
			digests = append(digests, GeneratedDigest{Column: c, Digest: sum.GeneratedDigest()})
		}
	}
	return digests
}

// takeOver starts from the digests in a checkpoint.
func (s generatedSums) takeOver(earlier Table) {
	for _, g := range earlier.GeneratedDigests {
		if sum, err := rowsum.ParseGenerated(g.Digest, earlier.Rows); err == nil {
			s[g.Name] = sum
		}
	}
}
