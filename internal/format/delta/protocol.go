package delta

import (
	"fmt"
	"slices"
)

// featuresVersion is the reader version at which a table lists its features.
const featuresVersion = 3

// protocol is what a table asks of its readers.
type protocol struct {
	ReaderVersion  int64    `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

// check is an allow-list: a feature that is not known may change which rows are the table's.
func (p *protocol) check() error {
	const instead = "Export the table as plain Parquet, and check that"
	if p.ReaderVersion > featuresVersion {
		return fmt.Errorf("the table needs Delta reader version %d, and rowproof reads up to %d. %s", p.ReaderVersion, featuresVersion, instead)
	}
	for _, feature := range p.ReaderFeatures {
		switch feature {
		case "columnMapping", "deletionVectors", "timestampNtz", "timestampWithoutTimezone", "v2Checkpoint", "typeWidening", "typeWidening-preview":
		case "vacuumProtocolCheck":
			// It asks nothing of a reader.
		case "variantType", "variantType-preview", "variantShredding", "variantShredding-preview":
			// Only the variant columns are unreadable.
		case "catalogManaged", "catalogOwned-preview":
			return fmt.Errorf("the table has the Delta feature %s, so its newest commits may be only in its catalog. %s", feature, instead)
		default:
			return fmt.Errorf("the table needs the Delta reader feature %q, which rowproof does not implement. %s", feature, instead)
		}
	}
	return nil
}

// mapsColumns reports whether delta.columnMapping.mode counts.
func (p *protocol) mapsColumns() bool {
	return p.ReaderVersion == 2 || p.ReaderVersion == featuresVersion && slices.Contains(p.ReaderFeatures, "columnMapping")
}
