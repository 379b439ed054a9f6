package dumptext

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawString(random *rand.Rand) string {
	quote := pick(random, `"`, `'`)
	text := quote
	for range random.IntN(6) {
		text += pick(random, "a", "é", " ", "\x00", "#", "]", `\n`, `\0`, `\Z`, `\\`, `\"`, `\'`, "1234567", strings.Repeat("x", random.IntN(130)))
		if random.IntN(20) == 0 {
			text += pick(random, `\t`, `\é`, `\%`, `"`, `'`, `""`, `''`, strings.Repeat("y", 240+random.IntN(20)))
		}
	}
	return text + quote
}

func drawValue(random *rand.Rand) string {
	switch random.IntN(8) {
	case 0:
		return "NULL"
	case 1:
		return "CONVERT(" + drawString(random) + " USING UTF8MB4)"
	case 2:
		return pick(random, "0x00ff", "1e-7", "-0", "_binary "+drawString(random), strings.Repeat("9", 245+random.IntN(10)))
	case 3, 4:
		return fmt.Sprint(int64(random.Uint64())>>random.IntN(64), pick(random, "", ".5"))
	}
	return drawString(random)
}

// parsePlainly reads a tuple with [tupleParser.value] alone.
func parsePlainly(p *tupleParser, data []byte) (i int, err error) {
	for field := 1; field <= p.fields; field++ {
		before := ","
		if field == 1 {
			before = "("
		}
		if i, err = expect(data, i, before); err != nil {
			return i, err
		}
		if i, err = p.value(data, i); err != nil {
			return i, err
		}
	}
	if i, err = expect(data, i, ")"); err != nil {
		return i, err
	}
	if i = skipBlanks(data, i); i == len(data) || data[i] != ',' && data[i] != ';' {
		return i, errors.New("no comma")
	}
	return i + 1, nil
}

func TestShortValuesAreReadAsAnyValueIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var sound, refused int
	for range 30_000 {
		values := make([]string, 1+random.IntN(pick(random, 4, 40)))
		for i := range values {
			values[i] = drawValue(random)
		}
		text := "(" + strings.Join(values, ",") + "),"
		data := []byte(text + strings.Repeat(pick(random, "\n", "1", `"`), 2*len(window{})))
		if random.IntN(3) == 0 {
			data[1+random.IntN(len(text)-1)] = pick(random, byte(random.Uint32()), ',', ')', '/', ':', '"', '\'', '\\')
		}
		plain := tupleParser{fields: len(values), wary: random.IntN(2) == 0}
		fast := plain
		fast.cells = make([]byte, 0, pick(random, len(window{}), 2*len(data)))

		want, errWant := parsePlainly(&plain, data)
		got, err := fast.parse(data)
		if errWant != nil {
			refused++
			require.Error(t, err, "%q", data)
			require.Equal(t, errors.Is(errWant, ErrNoEscapes), errors.Is(err, ErrNoEscapes), "%q", data)
			continue
		}
		sound++
		require.NoError(t, err, "%q", data)
		require.Equal(t, want, got, "%q", data)
		require.Equal(t, plain.cells, fast.cells, "%q", data)
	}
	assert.Greater(t, min(sound, refused), 5000)
}

func TestAUsualRowIsReadInOneCall(t *testing.T) {
	const row = `-1.5,"a\"b",'c\n',NULL,CONVERT("{}" USING UTF8MB4)`
	p := tupleParser{fields: 5, wary: true, cells: make([]byte, 0, len(window{}))}
	end, field, taken := p.shortValues([]byte(row+")"+strings.Repeat(" ", len(window{}))), 0, 1)
	assert.Equal(t, []any{len(row), 5, true}, []any{end, field, taken})
	assert.Equal(t, "\x04-1.5\x03a\"b\x02c\n\xfb\x02{}", string(p.cells))
}
