package mysqldump_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowproof/rowproof"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/format/dumptext"
	"github.com/rowproof/rowproof/internal/format/mysqldump"
	"github.com/rowproof/rowproof/internal/rows/rowsum"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/sql/mysqltext"
	"github.com/rowproof/rowproof/internal/store"
)

const passwordWarning = "mysqldump: [Warning] Using a password on the command line interface can be insecure.\n"

func TestHowAFileWasSavedChangesNothing(t *testing.T) {
	for _, server := range []string{"mysql84", "mariadb"} {
		text := recorded(t, server, "binary")
		plain := open(t, text, mysqldump.Options{})
		want := summaries(t, plain, "zoo")
		objects, err := plain.Objects(t.Context(), plain.Schemas())
		require.NoError(t, err)
		for name, saved := range map[string]string{
			"gzip":               gzipped(t, text),
			"zstd":               zstded(t, text),
			"two gzip members":   gzipped(t, text[:5000]) + gzipped(t, text[5000:]),
			"a byte order mark":  "\uFEFF" + text,
			"CRLF":               strings.ReplaceAll(text, "\n", "\r\n"),
			"no last line break": strings.TrimSuffix(text, "\n"),
			"a warning":          passwordWarning + text,
			"a prompt":           "Enter password: " + text,
			"no PROCESS grant":   "/usr/bin/mysqldump: Error: 'Access denied; you need (at least one of) the PROCESS privilege(s) for this operation' when trying to dump tablespaces\n" + text,
		} {
			t.Run(server+"/"+name, func(t *testing.T) {
				path := save(t, "backup", saved)
				assert.True(t, isDump(t, path))
				dump, err := openFile(t, path, mysqldump.Options{})
				require.NoError(t, err)
				assert.Equal(t, want, summaries(t, dump, "zoo"))
				assert.Equal(t, plain.Position(), dump.Position())
				assert.Equal(t, plain.Time(), dump.Time())
				got, err := dump.Objects(t.Context(), dump.Schemas())
				require.NoError(t, err)
				assert.Equal(t, objects, got)
				wouldNotLoad := slices.Contains([]string{"a warning", "a prompt", "no PROCESS grant"}, name)
				assert.Equal(t, wouldNotLoad, len(dump.LoadNotes()) > len(plain.LoadNotes()))
				assert.Empty(t, dump.Notes())
			})
		}
	}
}

func TestJSONThatMySQLWouldNotLoadIsNamed(t *testing.T) {
	assert.Len(t, open(t, recorded(t, "mysql84", "binary"), lenient).LoadNotes(), 1)
	assert.Empty(t, open(t, recorded(t, "mysql84", "default"), lenient).LoadNotes())
	assert.Empty(t, open(t, recorded(t, "mariadb", "binary"), lenient).LoadNotes())
}

func isDump(t *testing.T, path string) bool {
	t.Helper()
	place, err := locate.Parse(path).Path()
	require.NoError(t, err)
	is, err := mysqldump.IsDump(t.Context(), place)
	require.NoError(t, err)
	return is
}

func TestOtherFilesAreNoDump(t *testing.T) {
	assert.False(t, isDump(t, t.TempDir()))
	assert.False(t, isDump(t, save(t, "orders.sql.parquet", "PAR1")))
	assert.False(t, isDump(t, save(t, "orders", gzipped(t, "id,name\n"))))
	assert.False(t, isDump(t, save(t, "orders.parquet", "")))
	assert.True(t, isDump(t, save(t, "shop.sql.gz", "")))
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	whole := opening + definition + twoRows + closing
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	require.NoError(t, err)
	for cause, text := range map[string]string{
		"PowerShell":        utf16,
		"empty":             "",
		"bzip2":             "BZh91AY&SY",
		"compressed twice":  gzipped(t, zstded(t, whole)),
		"tar archive":       gzipped(t, strings.Repeat("\x00", 257)+"ustar\x0000"),
		"--xml":             `<?xml version="1.0"?>`,
		"PostgreSQL":        "--\n-- PostgreSQL database dump\n--\n",
		"mydumper --stream": "\n-- metadata.header 210\n# Started dump at: 2026-01-02 03:04:05\n",
		"Lost connection":   opening + definition + twoRows + "mysqldump: Error 2013: Lost connection to MySQL server during query\n" + closing,
		"holds no table":    opening + closing,
	} {
		_, err := openFile(t, save(t, "shop.sql", text), lenient)
		assert.ErrorContains(t, err, cause)
	}
}

func TestACutFileIsRefused(t *testing.T) {
	for _, server := range []string{"mysql57", "mysql84", "mariadb"} {
		for _, variant := range []string{"binary", "skip-comments"} {
			text := strings.TrimRight(recorded(t, server, variant), "\n")
			// Around the line breaks, where a cut is hardest to see, and at each of the last bytes.
			var cuts []int
			for i := range text {
				if text[i] == '\n' || text[max(i-1, 0)] == '\n' {
					cuts = append(cuts, i)
				}
			}
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
			cuts = cuts[:fixture.Rounds(100)]
			for i := range fixture.Each(200) {
				cuts = append(cuts, len(text)-1-i)
			}
			for _, size := range cuts {
				_, err := mysqldump.OpenStream(t.Context(), "stdin", strings.NewReader(text[:size]), lenient)
				var fault *dumptext.Fault
				require.ErrorAs(t, err, &fault, "%s %s cut at %d", server, variant, size)
			}
		}
	}
}

func TestACutCompressedFileIsRefused(t *testing.T) {
	whole := opening + definition + twoRows + closing
	for _, packed := range []string{gzipped(t, whole), zstded(t, whole)} {
		require.NoError(t, firstError(t, packed, lenient))
		for size := range len(packed) {
			require.Error(t, firstError(t, packed[:size], lenient), "cut at %d of %d", size, len(packed))
		}
	}
	// mysqldump died, and gzip finished its file all the same.
	assert.ErrorContains(t, firstError(t, gzipped(t, opening+definition+twoRows), lenient), "cut short")
}

func TestADumpAfterACutOneDoesNotHideTheCut(t *testing.T) {
	first := opening + definition + twoRows + closing
	second := strings.ReplaceAll(first, "shop", "other")
	dump := open(t, first+second, mysqldump.Options{})
	assert.Equal(t, []string{"other", "shop"}, dump.Schemas())
	for size := len(opening); size < strings.Index(first, "-- Dump completed"); size++ {
		require.Error(t, firstError(t, first[:size]+second, lenient), "cut at %d", size)
	}
}

func TestCompactHasNoEndMarkerAndSaysSo(t *testing.T) {
	text := recorded(t, "mysql84", "compact")
	assert.ErrorContains(t, firstError(t, text, mysqldump.Options{}), "--compact")
	assert.ErrorContains(t, firstError(t, text, lenient), "--dump-time-zone +00:00")
	assert.Contains(t, open(t, text, lenient).Notes()[0], "no end marker")
	inARow := strings.Index(text, "INSERT INTO `many`") + 100
	assert.ErrorContains(t, firstError(t, text[:inARow], lenient), "cut short")
}

// numbered streams a dump of tables whose rows are numbered from 0, and keeps none of it.
func numbered(t *testing.T, tables, rows int, value string) io.Reader {
	t.Helper()
	r, w := io.Pipe()
	t.Cleanup(func() { _ = r.Close() })
	go func() {
		_, err := io.WriteString(w, opening)
		for table := 0; table < tables && err == nil; table++ {
			name := fmt.Sprintf("`t%d`", table)
			_, err = io.WriteString(w, strings.Replace(definition, "`t`", name, 1))
			for id := 0; id < rows && err == nil; id += 2 {
				_, err = fmt.Fprintf(w, "INSERT INTO %s VALUES\n(%d,'%s'),\n(%d,'%[3]s');\n", name, id, value, id+1)
			}
		}
		_, _ = io.WriteString(w, closing)
		_ = w.Close()
	}()
	return r
}

func TestAStreamsTablesAreReadInAnyOrderAndAgain(t *testing.T) {
	const tables, rows = 3, 2000
	// The budget is too small for the spool, which so goes to its file.
	opts := mysqldump.Options{Threads: 4, Memory: 1 << 10, TempDir: t.TempDir()}
	dump, err := mysqldump.OpenFinely(t.Context(), numbered(t, tables, rows, `;\nINSERT INTO t VALUES (\'`+strings.Repeat("x", 100)), opts)
	require.NoError(t, err)
	defer dump.Close()
	var want rowsum.Sum
	for id := range rows {
		want.AddRow(rowproof.NewRow([][]byte{fmt.Append(nil, id), []byte(";\nINSERT INTO t VALUES ('" + strings.Repeat("x", 100))}).Text)
	}
	for _, table := range []string{"t2", "t0", "t1", "t2"} {
		_, parts, err := dump.Read(t.Context(), rowproof.TableName{Schema: "shop", Table: table})
		require.NoError(t, err)
		assert.GreaterOrEqual(t, len(parts), opts.Threads)
		sums := make([]rowsum.Sum, len(parts))
		require.NoError(t, work.Each(t.Context(), opts.Threads, len(parts), func(ctx context.Context, i int) error {
			return parts[i].Scan(ctx, func(row rowproof.Row) error { sums[i].AddRow(row.Text); return nil })
		}))
		var got rowsum.Sum
		for i := range sums {
			got.Merge(&sums[i])
		}
		assert.Equal(t, want.Digest(), got.Digest())
	}
	left, err := os.ReadDir(opts.TempDir)
	require.NoError(t, err)
	assert.Empty(t, left)

	opts.TempDir = filepath.Join(opts.TempDir, "missing")
	_, err = mysqldump.OpenFinely(t.Context(), numbered(t, tables, rows, "a"), opts)
	assert.ErrorContains(t, err, "--temp-dir")
}

func TestMemoryDoesNotGrowWithTheTable(t *testing.T) {
	// No block of the spool can be made much smaller.
	letters := make([]byte, 200<<10)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const rows = 200 // 40 MiB
	before := heap()
	dump, err := mysqldump.OpenStream(t.Context(), "stdin", numbered(t, 1, rows, string(letters)), mysqldump.Options{Memory: 16 << 20, TempDir: t.TempDir()})
	require.NoError(t, err)
	defer dump.Close()
	assert.Less(t, heap()-before, int64(10<<20))
	summary, err := read(t, dump, dump.Tables()[0])
	require.NoError(t, err)
	assert.EqualValues(t, rows, summary.Rows)
}

func TestAFileOnStdinIsReadInPlaceAndMustNotChange(t *testing.T) {
	const text = opening + definition + twoRows + closing
	open := func(path string, skip int) *mysqldump.Dump {
		file, err := os.Open(path)
		require.NoError(t, err)
		t.Cleanup(func() { _ = file.Close() })
		_, err = file.Seek(int64(skip), io.SeekStart)
		require.NoError(t, err)
		dump, err := mysqldump.OpenStream(t.Context(), "stdin", file, lenient)
		require.NoError(t, err)
		t.Cleanup(func() { dump.Close() })
		return dump
	}
	const taken = "what another program has read\n"
	path := save(t, "plain.sql", text)
	plain := open(path, 0)
	for _, dump := range []*mysqldump.Dump{plain, open(save(t, "later.sql", taken+text), len(taken))} {
		summary, err := read(t, dump, shopT)
		require.NoError(t, err)
		assert.EqualValues(t, 2, summary.Rows)
	}

	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, "'b'", "'bb'", 1)), 0o600))
	_, err := read(t, plain, shopT)
	assert.ErrorIs(t, err, store.ErrChanged)
}

func TestAStalledStreamEndsWithItsContext(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(w, opening)
		cancel()
	}()
	_, err := mysqldump.OpenStream(ctx, "stdin", r, lenient)
	assert.ErrorIs(t, err, context.Canceled)
}

// Whatever stands between a dump's start and its end, each row that comes out has its table's columns.
func FuzzStatements(f *testing.F) {
	f.Add(definition + twoRows)
	f.Add("SET @@GLOBAL.GTID_PURGED='';\n-- CHANGE MASTER TO MASTER_LOG_FILE='b.1', MASTER_LOG_POS=4;\nUSE `a`;\n" + definition +
		"DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET @a=1 */;;\nDELIMITER ;\n")
	f.Fuzz(func(t *testing.T, statements string) {
		dump, err := mysqldump.OpenStream(t.Context(), "stdin", strings.NewReader(opening+statements+closing), lenient)
		if err != nil {
			return
		}
		defer dump.Close()
		for _, name := range dump.Tables() {
			table, parts, err := dump.Read(t.Context(), name)
			for i := 0; i < len(parts) && err == nil; i++ {
				err = parts[i].Scan(t.Context(), func(row rowproof.Row) error {
					require.NoError(t, mysqltext.SplitRow(make([][]byte, len(table.Columns)), row.Text))
					return nil
				})
			}
		}
	})
}
