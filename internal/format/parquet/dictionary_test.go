package parquet

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestADictionaryNumbersWordsAsAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var d dictionary
	for _, distinct := range []int{1, mostWords, 50} {
		d.reset()
		numbers := make(map[string]int32)
		for range 10 * distinct {
			word := strings.TrimLeft(strconv.Itoa(random.IntN(distinct)), "0") // one is empty
			want, known := numbers[word]
			got, slot := d.find([]byte(word))
			require.Equal(t, known, got >= 0, word)
			if !known {
				want, got = int32(len(numbers)), d.add([]byte(word), slot)
				numbers[word] = want
			}
			require.Equal(t, want, got, word)
		}
	}
}

func TestNoByteAboveASCIIIsOverlooked(t *testing.T) {
	for length := range 80 {
		for at := range length {
			value := []byte(strings.Repeat("\x7f", length))
			value[at] = utf8.RuneSelf
			require.False(t, isShortASCII(value), "byte %d of %d", at, length)
		}
	}
}
