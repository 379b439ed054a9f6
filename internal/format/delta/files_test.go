package delta

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The protocol's example of a vector's name, and the file that it stands for.
const (
	vectorName = "ab^-aqEH.-t@S}K{vb[*k^"
	vectorFile = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
)

func vectorData(t testing.TB, deleted ...uint64) []byte {
	t.Helper()
	bitmap, err := roaring64.BitmapOf(deleted...).ToBytes()
	require.NoError(t, err)
	return append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
}

func framed(data []byte) string {
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
	return string(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(data)))
}

func encodeZ85(data []byte) (text string) {
	for data = append(data, 0, 0, 0); len(data) >= 4; data = data[4:] {
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			text += string(z85Digits[binary.BigEndian.Uint32(data)/unit%85])
		}
	}
	return text
}

func vectorOf(storage, place string, offset, size, count int) string {
	return fmt.Sprintf(`"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":%d,"sizeInBytes":%d,"cardinality":%d}`, storage, place, offset, size, count)
}

func TestAFileIsItsPathAndItsVector(t *testing.T) {
	one, two := vectorData(t, 3), vectorData(t, 3, 70_000)
	first := vectorOf("u", vectorName, 1, len(one), 1)
	second := vectorOf("u", vectorName, 1+len(framed(one)), len(two), 2)
	dir := tableOf(t, creation(addOf("a")), lines(addOf("a", first), removeOf("a")), lines(addOf("a", second), removeOf("a", first)))
	put(t, dir, vectorFile, "\x01"+framed(one)+framed(two))
	p := mustPlan(t, dir)
	require.Len(t, p.Files, 1)
	assert.Equal(t, []uint32{3, 70_000}, p.Files[0].Deleted.ToArray())

	put(t, dir, logName(3, "json"), addOf("a"))
	requireRefused(t, dir, "", "twice")
	put(t, dir, logName(3, "json"), lines(addOf("b"), removeOf("b")))
	requireRefused(t, dir, "", "both adds and removes b")
	put(t, dir, logName(3, "json"), addOf("file://"+filepath.ToSlash(dir)+"/a"))
	requireRefused(t, dir, "", "twice")
}

func TestVectorsAreFoundInlineAndByPath(t *testing.T) {
	data := vectorData(t, 0, 4, 9)
	elsewhere := t.TempDir()
	put(t, elsewhere, "v 1.bin", "\x01"+framed(data))
	dir := tableOf(t, creation(
		addOf("a", vectorOf("i", encodeZ85(data), 0, len(data), 3)),
		addOf("b", vectorOf("p", "file:"+filepath.ToSlash(elsewhere)+"/v%201.bin", 1, len(data), 3))))
	requireRefused(t, dir, "", "--allow-location")
	p, err := planAt(t, dir, "", elsewhere)
	require.NoError(t, err)
	require.Len(t, p.Files, 2)
	for _, file := range p.Files {
		assert.Equal(t, []uint32{0, 4, 9}, file.Deleted.ToArray())
	}
}

func TestABadVectorIsDamage(t *testing.T) {
	data := vectorData(t, 1, 2)
	stored := "\x01" + framed(data)
	sound := vectorOf("u", vectorName, 1, len(data), 2)
	commit := logName(0, "json")
	for name, c := range map[string]struct{ vector, stored, blamed string }{
		"missing":       {sound, "", vectorFile},
		"cut":           {sound, stored[:len(stored)-1], vectorFile},
		"altered":       {sound, strings.Replace(stored, "\x02\x00", "\x03\x00", 1), vectorFile},
		"wrong count":   {vectorOf("u", vectorName, 1, len(data), 3), stored, vectorFile},
		"wrong offset":  {vectorOf("u", vectorName, 0, len(data), 2), stored, vectorFile},
		"negative size": {vectorOf("u", vectorName, 1, -4, 2), stored, vectorFile},
		"short name":    {vectorOf("u", "abc", 1, len(data), 2), stored, commit},
		"other storage": {vectorOf("x", vectorName, 1, len(data), 2), stored, commit},
		"empty":         {`"deletionVector":{}`, stored, commit},
		"cut inline":    {vectorOf("i", encodeZ85(data[:16]), 0, len(data), 2), stored, commit},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tableOf(t, creation(addOf("a", c.vector)))
			if c.stored != "" {
				put(t, dir, vectorFile, c.stored)
			}
			requireDamaged(t, dir, c.blamed)
		})
	}
}

func TestNoPathLeavesTheFolder(t *testing.T) {
	for _, path := range []string{"../a", "x/%2E%2E/%2E%2E/a", "/other/a", "%2Fother/a", "file:///other/a", "s3a://other/a"} {
		requireRefused(t, tableOf(t, creation(addOf(path))), "", "the table's metadata names")
	}
	upward := vectorOf("u", ".."+vectorName[2:], 1, 10, 1)
	requireRefused(t, tableOf(t, creation(addOf("a", upward))), "", "the table's metadata names")
}

func TestAPathIsDecodedOnce(t *testing.T) {
	dir := tableOf(t, creation(addOf("t=11%253A11/a+b%20c"), addOf("d%3De")), removeOf("d=e"))
	assert.Equal(t, []string{"t=11%3A11/a+b c"}, fileNames(mustPlan(t, dir)))
}
