package mysqltext_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/mysqltext"
	"github.com/rowproof/rowproof/internal/testserver"
)

// For each set that we claim to know, every one- and two-byte character is
// converted by the server, and we must find the way back.
func TestCharsetsAgreeWithTheServer(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, `CREATE TABLE b (n INT);
			INSERT INTO b WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 255) SELECT n FROM r`)
		checked := 0
		for _, name := range column(t, s, "SELECT CHARACTER_SET_NAME, '' FROM information_schema.CHARACTER_SETS") {
			charset := mysqltext.LookupCharset(string(name[0]))
			if charset == nil || charset.Fidelity == mysqltext.Uncertain || mysqltext.IsUTF8(string(name[0])) {
				continue
			}
			checked++
			sequences := fmt.Sprintf("SELECT CHAR(n) AS c FROM %s.b", db)
			switch string(name[0]) {
			case "gbk", "euckr", "utf16", "utf16le", "ucs2":
				sequences = fmt.Sprintf("SELECT CONCAT(CHAR(x.n), CHAR(y.n)) AS c FROM %s.b x, %[1]s.b y", db)
			case "utf32":
				sequences = fmt.Sprintf("SELECT CONCAT(X'0001', CHAR(x.n), CHAR(y.n)) AS c FROM %s.b x, %[1]s.b y", db)
			}
			var wrong []string
			for _, row := range column(t, s, fmt.Sprintf(`SELECT c, CAST(CONVERT(CONVERT(c USING %s) USING utf8mb4) AS BINARY)
				FROM (%s) s WHERE CAST(CONVERT(c USING %[1]s) AS BINARY) = c`, name[0], sequences)) {
				if stored, text := row[0], row[1]; !agrees(charset, stored, text) {
					wrong = append(wrong, fmt.Sprintf("%X=%X", stored, text))
				}
			}
			assert.Empty(t, wrong[:min(len(wrong), 10)], "%s: %d differ", name[0], len(wrong))
		}
		require.Greater(t, checked, 15)
	})
}

func agrees(charset *mysqltext.Charset, stored, text []byte) bool {
	ours, ok := charset.ToUTF8(nil, stored)
	back, _ := charset.FromUTF8(nil, ours)
	if refused := text == nil; refused { // MySQL's answer where MariaDB prints "?" or a surrogate
		return !ok || bytes.Equal(back, stored)
	}
	if charset.Fidelity == mysqltext.ExceptQuestionMark && bytes.ContainsRune(text, '?') {
		return !charset.Reversible() || ok && bytes.Equal(back, stored)
	}
	if surrogate := len(text) == 3 && text[0] == 0xED && text[1] >= 0xA0; surrogate {
		return !ok
	}
	back, okBack := charset.FromUTF8(nil, text)
	return ok && okBack && bytes.Equal(ours, text) && bytes.Equal(back, stored)
}

func column(t *testing.T, s *testserver.Server, query string) (result [][2][]byte) {
	t.Helper()
	rows, err := s.DB.QueryContext(t.Context(), query)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var row [2][]byte
		require.NoError(t, rows.Scan(&row[0], &row[1]))
		result = append(result, row)
	}
	require.NoError(t, rows.Err())
	require.NotEmpty(t, result, query)
	return result
}
