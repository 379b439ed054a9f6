//go:build unix

package spill_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/base/spill"
)

func TestRecordsComeBackInOrderUnderAnyBudget(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keys := make([]string, 5000)
	for i := range keys { // many share their first eight bytes, or are a prefix of another
		keys[i] = "\x00\x00\x00\x00\x00\x00\x00\x00\x00"[:r.IntN(10)] + fmt.Sprintf("%b", r.IntN(300))[1:]
	}
	valueOf := func(key string) string { return strings.Repeat(key, len(key)*len(key)) }
	for _, memory := range []int64{1, 10 << 10, 1 << 20, 1 << 30} {
		sorter := spill.NewSorter(t.TempDir(), memory)
		var adding sync.WaitGroup
		for share := range slices.Chunk(keys, 1000) {
			adding.Go(func() {
				for i, key := range share {
					add := sorter.Add
					if memory == 10<<10 && i%20 == 0 {
						add = sorter.AddToFile
					}
					assert.NoError(t, add([]byte(key), []byte(valueOf(key))))
				}
			})
		}
		adding.Wait()
		var got []string
		require.NoError(t, sorter.Each(t.Context(), func(key, value []byte) error {
			got = append(got, string(key))
			require.Equal(t, valueOf(string(key)), string(value))
			return nil
		}))
		sorter.Close()
		assert.Equal(t, slices.Sorted(slices.Values(keys)), got, memory)
	}
}

func TestALongValueMayBeKept(t *testing.T) {
	sorter := spill.NewSorter(t.TempDir(), 1<<30)
	defer sorter.Close()
	long := strings.Repeat("a", spill.LongValue)
	require.NoError(t, sorter.AddToFile([]byte("1"), []byte(long)))
	require.NoError(t, sorter.Add([]byte("2"), []byte("short")))
	require.NoError(t, sorter.AddToFile([]byte("3"), make([]byte, spill.LongValue)))
	var values [][]byte
	require.NoError(t, sorter.Each(t.Context(), func(_, value []byte) error {
		values = append(values, value)
		return nil
	}))
	require.Len(t, values, 3)
	assert.Zero(t, strings.Compare(long, string(values[0])))
}

func TestFailuresAreReported(t *testing.T) {
	assert.ErrorIs(t, spill.NewSorter(t.TempDir()+"/absent", 1).Add([]byte("k"), nil), os.ErrNotExist)

	sorter := spill.NewSorter("", 1<<20)
	require.NoError(t, sorter.Add([]byte("k"), nil))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, sorter.Each(ctx, func(_, _ []byte) error { return nil }), context.Canceled)
}

func TestAFileIsPrivateAndHasNoName(t *testing.T) {
	dir := t.TempDir()
	file, err := spill.Create(dir)
	require.NoError(t, err)
	defer file.Close()
	info, err := file.Stat()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
