package mysqldump

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/store"
)

// startBytes is enough to tell what a file is. A tar file shows it at byte 257.
const startBytes = 512

const byteOrderMark = "\uFEFF"

var (
	sqlName = regexp.MustCompile(`(?i)\.sql(\.\w+)?$`)
	// dumpStart matches how the programs begin a file under any of their flags, and the warnings that 2>&1 puts first.
	dumpStart = regexp.MustCompile(`^\s*(--\s|/\*|SET |CHANGE |CREATE |USE |Warning: |WARNING: |Enter password|\S*(mysqldump|mariadb-dump)\S*: )`)
	// streamStart matches the name and the size of the first file that mydumper --stream sends.
	streamStart = regexp.MustCompile(`^\n-- (metadata\S*|\S+\.sql\S*) \d+\n`)
)

// IsDump reports whether a path is a file that is meant as a dump, by its name or by its start. [Open] may still refuse it.
func IsDump(ctx context.Context, place store.Path) (bool, error) {
	info, err := place.Stat(ctx)
	if err != nil || info.IsDir {
		return false, err
	}
	if !info.Regular { // a pipe cannot be looked into, and no other format can come through one
		return true, nil
	}
	start, err := readStart(ctx, place, "", info.Size)
	switch {
	case err != nil, strings.HasPrefix(start, "PAR1"):
		return false, err
	case sqlName.MatchString(place.Base()):
		return true, nil
	}
	if compression := CompressionOf(start); compression != "" {
		start, _ = readStart(ctx, place, compression, info.Size) // what does not decompress is no dump
	}
	return isUTF16(start) || dumpStart.MatchString(strings.TrimPrefix(start, byteOrderMark)), ctx.Err()
}

func readStart(ctx context.Context, place store.Path, compression string, size int64) (string, error) {
	in, err := dumptext.File{Name: place.String(), Compression: compression, Open: place.Open}.Read(ctx, 0, size)
	if err != nil {
		return "", err
	}
	defer in.Close()
	start, err := io.ReadAll(io.LimitReader(in, startBytes))
	return string(start), err
}

// CompressionOf gives ".gz", ".zst" or "". It goes by the first bytes, since stdin has no name and a file's may mislead.
func CompressionOf(start string) string {
	switch {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return ".gz"
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"), strings.HasPrefix(start, "\x50\x2a\x4d\x18"): // pzstd starts with a frame to skip
		return ".zst"
	}
	return ""
}

func isUTF16(start string) bool {
	return strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")
}

// checkStart names the cause if a file's text, decompressed, is not SQL that we can read.
func checkStart(start string) error {
	const tarMagicAt = 257
	packers := map[string]string{
		"BZh": "bzip2", "\xfd7zXZ": "xz", "\x04\x22\x4d\x18": "lz4", "PK\x03\x04": "zip", "7z\xbc\xaf": "7-Zip",
	}
	for magic, packer := range packers {
		if strings.HasPrefix(start, magic) {
			return errors.New("the dump is packed with " + packer + ", and rowproof reads gzip and zstd. Unpack it into a pipe, and name the dump as -")
		}
	}
	switch {
	case start == "":
		return errors.New("the dump is empty. Check that mysqldump ran")
	case CompressionOf(start) != "":
		return errors.New("the dump is compressed twice. Decompress it once")
	case len(start) > tarMagicAt && strings.HasPrefix(start[tarMagicAt:], "ustar"):
		return errors.New("the file is a tar archive. Unpack it, and name the dump inside")
	case isUTF16(start):
		return errors.New("the dump is UTF-16, as PowerShell's > writes, which damages binary values. Dump again with --result-file in place of >")
	case strings.HasPrefix(start, "<?xml"):
		return errors.New("the dump is XML. Dump again without --xml")
	case strings.Contains(start, "-- PostgreSQL database"):
		return errors.New("the file is a dump of PostgreSQL, and rowproof reads MySQL's. Name the server itself, as postgres://user@host/database")
	case streamStart.MatchString(start):
		return errors.New("the file is the output of mydumper --stream. Dump again without --stream, and name the folder")
	}
	return nil
}
