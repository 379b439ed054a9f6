package delta

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/internal/format/lake"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

var (
	// decimalText bounds the digits and the exponent, which Java writes for some values: 0E-18.
	decimalText = regexp.MustCompile(`^[+-]?\d{1,80}(\.\d{0,80})?([eE][+-]?\d{1,2})?$`)
	// escapedBytes is how delta-rs writes a binary value. Spark writes the bytes themselves.
	escapedBytes = regexp.MustCompile(`^(\\u00[0-9A-Fa-f]{2})+$`)
)

// partitionColumn is a column whose values are in the log, under its physical name.
type partitionColumn struct {
	*lake.Column
	physicalName string
}

type partition = map[lake.ColumnKey]mysqltext.Value

// partitioner types the files' partition values. The files of one partition share the result.
type partitioner struct {
	columns []partitionColumn
	known   map[string]partition
}

func (p *partitioner) partitionOf(file *dataFile) (partition, error) {
	if len(p.columns) == 0 {
		return nil, nil
	}
	var identity []byte
	for _, column := range p.columns {
		text, found := file.PartitionValues[column.physicalName]
		// Some writers leave a NULL out. A value under another name may be this column's, though.
		if !found && p.hasStrayValue(file) {
			return nil, file.origin.Damaged(diff.DamageUndecodable, "%s has no partition value for %s", file.Path, column.Name)
		}
		identity = strconv.AppendQuote(identity, text)
	}
	if values, found := p.known[string(identity)]; found {
		return values, nil
	}
	values := make(partition, len(p.columns))
	for _, column := range p.columns {
		text := file.PartitionValues[column.physicalName]
		value, ok := parsePartitionValue(text, column.Column)
		if !ok {
			return nil, fmt.Errorf("%s gives %s the partition value %q, which is not of the type of the column %s. Write that partition again", file.origin.Name, file.Path, text, column.Name)
		}
		values[column.Key()] = value
	}
	p.known[string(identity)] = values
	return values, nil
}

func (p *partitioner) hasStrayValue(file *dataFile) bool {
	for name := range file.PartitionValues {
		if !slices.ContainsFunc(p.columns, func(c partitionColumn) bool { return c.physicalName == name }) {
			return true
		}
	}
	return false
}

// parsePartitionValue takes empty text for NULL, whatever the type, as the protocol does.
func parsePartitionValue(text string, column *lake.Column) (value mysqltext.Value, ok bool) {
	if text == "" {
		return mysqltext.Value{}, true
	}
	value.Kind = column.Kind
	var err error
	switch column.Kind {
	case mysqltext.TextValue:
		value.Bytes = []byte(text)
	case mysqltext.BytesValue:
		value.Bytes = []byte(text)
		if escapedBytes.MatchString(text) {
			value.Bytes, err = hex.DecodeString(strings.ReplaceAll(text, `\u00`, ""))
		}
	case mysqltext.BoolValue:
		if strings.EqualFold(text, "true") {
			value.Int = 1
		} else if !strings.EqualFold(text, "false") {
			return value, false
		}
	case mysqltext.IntValue:
		value.Int, err = strconv.ParseInt(text, 10, column.Bits)
	case mysqltext.FloatValue:
		value.Float, err = strconv.ParseFloat(text, 32)
	case mysqltext.DoubleValue:
		value.Float, err = strconv.ParseFloat(text, 64)
	case mysqltext.DecimalValue:
		return parseDecimal(text, column.Scale)
	case mysqltext.DateValue:
		return parseTime(text, time.DateOnly, mysqltext.DateValue)
	case mysqltext.WallValue, mysqltext.InstantValue:
		return parseTimestamp(text, column.Kind)
	default:
		return value, false
	}
	return value, err == nil
}

func parseDecimal(text string, scale int) (value mysqltext.Value, ok bool) {
	if !decimalText.MatchString(text) {
		return value, false
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return value, false
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	number.Mul(number, new(big.Rat).SetInt(unit))
	const width = 16
	unscaled := number.Num()
	if !number.IsInt() || unscaled.BitLen() >= 8*width {
		return value, false
	}
	// The remainder is the two's complement.
	unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*width))
	return mysqltext.Value{Kind: mysqltext.DecimalValue, Scale: scale, Bytes: unscaled.FillBytes(make([]byte, width))}, true
}

// parseTimestamp gives a WallValue for text with no zone, even in a column of instants: the writer's zone is not recorded.
func parseTimestamp(text string, kind mysqltext.ValueKind) (value mysqltext.Value, ok bool) {
	text = strings.Replace(text, "T", " ", 1)
	if value, ok := parseTime(text, time.DateTime, mysqltext.WallValue); ok {
		return value, true
	}
	if kind == mysqltext.InstantValue {
		return parseTime(text, time.DateTime+"Z07:00", kind)
	}
	// The column has been widened from a date.
	return parseTime(text, time.DateOnly, kind)
}

func parseTime(text, layout string, kind mysqltext.ValueKind) (value mysqltext.Value, ok bool) {
	when, err := time.Parse(layout, text)
	return mysqltext.Value{Kind: kind, Int: when.Unix(), Nanos: int64(when.Nanosecond())}, err == nil
}
