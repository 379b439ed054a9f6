package mysqltext_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/sql/mysqltext"
)

func TestTheShortcutsPrintWhatTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		n, scale := int64(random.Uint64())>>random.IntN(64), random.IntN(12)
		for _, v := range []float64{float64(n) / math.Pow10(scale), math.Nextafter(float64(n)/math.Pow10(scale), 0)} {
			if abs := math.Abs(v); abs >= 1e-15 && abs < 1e15 {
				require.Equal(t, strconv.FormatFloat(v, 'f', -1, 64), string(mysqltext.AppendDouble(nil, v)))
			}
		}
		exact := new(big.Rat).SetFrac(big.NewInt(n), big.NewInt(int64(math.Pow10(scale))))
		require.Equal(t, "x"+exact.FloatString(scale), string(mysqltext.AppendUnscaled([]byte("x"), n, scale)))

		micros := n % (1900 * 365 * 86_400e6)
		want := time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.000000")
		require.Equal(t, want, string((&mysqltext.Type{Scale: 6}).AppendDateTime(nil, micros)))
	}
}

func FuzzBinaryJSON(f *testing.F) {
	f.Add([]byte("\x00\x01\x00\x0e\x00\x0b\x00\x01\x00\x0c\x0c\x00k\x01v"))
	f.Add([]byte("\x02\x02\x00\x12\x00\x05\x01\x00\x0b\x0a\x00\x00\x00\x00\x00\x00\x00\xf8\x3f"))
	f.Add([]byte("\x0f\xf6\x04\x03\x02\x81\x32"))
	f.Add([]byte("\x0f\x0c\x08\x00\x00\x00\x05\x31\x44\xa5\x19"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if text, err := new(mysqltext.JSONStyle).AppendBinaryJSON(nil, stored); err == nil {
			require.LessOrEqual(t, len(text), 400*(len(stored)+1), "offsets that overlap must not multiply it")
			require.True(t, json.Valid(text) || bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Inf")), "%q", text)
		}
	})
}
