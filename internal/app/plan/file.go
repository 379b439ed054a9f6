package plan

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/rowproof/rowproof/internal/base/usertext"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/format/mysqldump"
	"github.com/rowproof/rowproof/internal/source/locate"
)

// readStatements gives a file's text. Of a mysqldump file that is too long for that, it gives only the CREATE TABLE statements.
func readStatements(ctx context.Context, name string, from *platform) (string, error) {
	text, err := readText(ctx, name)
	if _, isTooLong := errors.AsType[usertext.TooLong](err); isTooLong && from.IsMySQL() {
		return readDumpedTables(ctx, name)
	}
	return text, err
}

// readText takes a plain, a gzip or a zstd file.
func readText(ctx context.Context, name string) (string, error) {
	const magicBytes = 4
	file, err := openText(ctx, name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	stored := bufio.NewReader(file)
	start, _ := stored.Peek(magicBytes) // a shorter file is plain, and a failure comes again
	compression := mysqldump.CompressionOf(string(start))
	if compression == "" {
		return usertext.Decode(name, stored)
	}
	in, err := dumptext.NewInput(name, compression, stored)
	if err != nil {
		return "", err
	}
	defer in.Close()
	return usertext.Decode(name, in)
}

// openText opens a local file as a stream, since it may be a pipe.
func openText(ctx context.Context, name string) (io.ReadCloser, error) {
	address := locate.Parse(name)
	if !address.IsRemote() {
		return os.Open(name)
	}
	place, err := address.Path()
	if err != nil {
		return nil, err
	}
	file, err := place.Open(ctx)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, 0, math.MaxInt64), file}, nil
}

func readDumpedTables(ctx context.Context, name string) (string, error) {
	place, err := locate.Parse(name).Path()
	if err != nil {
		return "", err
	}
	dump, err := mysqldump.Open(ctx, place, mysqldump.Options{AcceptLoss: true}) // no row is read
	if err != nil {
		return "", err
	}
	defer dump.Close()
	var statements strings.Builder
	for _, table := range dump.Tables() {
		described, _, err := dump.Read(ctx, table)
		if described.CreateTable == "" {
			return "", fmt.Errorf("%s: %w", table, err)
		}
		statements.WriteString(described.CreateTable + ";\n")
	}
	return statements.String(), nil
}
