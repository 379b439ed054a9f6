package storetest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/store"
)

func aFolderIsWrittenOnce(t *testing.T, p Place) {
	Fill(t, p)
	_, err := p.Path().Claim(t.Context(), Rules())
	assert.ErrorIs(t, err, store.ErrTaken)
	_, err = p.Path().Join("a").Claim(t.Context(), Rules())
	assert.ErrorIs(t, err, store.ErrTaken, "it holds other files")
}

func ofManyWritersOneGetsTheFolder(t *testing.T, p Place) {
	var racing sync.WaitGroup
	winners := make(chan store.Folder, 6)
	rules := Rules()
	rules.Lease = 20 * time.Second // or a winner that a busy machine holds up would rightly be taken for dead
	for range cap(winners) {
		path := p.Path()
		racing.Go(func() {
			if folder, err := path.Claim(t.Context(), rules); err == nil {
				winners <- folder
			} else {
				assert.ErrorIs(t, err, store.ErrTaken)
			}
		})
	}
	racing.Wait()
	require.Len(t, winners, 1)
	folder := <-winners
	require.NoError(t, write(t, folder, "a/b/part-1", []byte("x")).Finish())
	write(t, folder, "a/b/part-2", Noise(TwoParts))
	folder.Abandon(t.Context())
	assert.Empty(t, p.List())
}

func onlyADeadWritersFilesGo(t *testing.T, p Place) {
	DeadWriter(t, p)
	p.Put("a/b/notes", "someone's")
	require.NoError(t, Claim(t, p).Commit(t.Context(), nil))
	assert.Equal(t, []string{"a/b/notes", "seal"}, p.List())
}

func aClaimKeepsTheFilesThatAreSalvaged(t *testing.T, p Place) {
	DeadWriter(t, p)
	p.Put("a/b/part-3", "x")
	rules := Rules()
	rules.Salvage = func(context.Context) (map[string]bool, error) { return nil, io.ErrUnexpectedEOF }
	_, err := p.Path().Claim(t.Context(), rules)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Subset(t, p.List(), []string{store.ClaimName, "a/b/part-1", "a/b/part-3"})

	rules.Salvage = func(context.Context) (map[string]bool, error) { return map[string]bool{"a/b/part-1": true}, nil }
	folder, err := p.Path().Claim(t.Context(), rules)
	require.NoError(t, err)
	require.NoError(t, folder.Commit(t.Context(), nil))
	assert.Equal(t, []string{"a/b/part-1", "seal"}, p.List())
}

func aWriterThatStalledCannotCommit(t *testing.T, p Place) {
	stalled := DeadWriter(t, p)
	next := Claim(t, p)
	require.NoError(t, write(t, next, "a/b/part-3", []byte("x")).Finish())

	assert.ErrorIs(t, stalled.Commit(t.Context(), []byte("late")), store.ErrTaken)
	stalled.Abandon(t.Context())
	require.NoError(t, next.Commit(t.Context(), nil))
	assert.Equal(t, []string{"a/b/part-3", "seal"}, p.List())
}

func aFileNeverReplacesAnotherWriters(size int) func(*testing.T, Place) {
	return func(t *testing.T, p Place) {
		folder := Claim(t, p)
		defer folder.Abandon(t.Context())
		ours := write(t, folder, "a/b/part", Noise(size))
		theirs := strings.Repeat("x", size)
		p.Put("a/b/part", theirs)

		assert.ErrorIs(t, ours.Finish(), store.ErrTaken)
		stored, err := p.Path().Join("a/b/part").ReadFile(t.Context(), size)
		require.NoError(t, err)
		assert.True(t, string(stored) == theirs)
	}
}

func finishMany(t *testing.T, folder store.Folder, prefix string) (names []string) {
	t.Helper()
	for i := range 2 * store.Requests {
		names = append(names, fmt.Sprintf("%s%03d", prefix, i))
		w := write(t, folder, names[i], []byte(names[i]))
		require.NoError(t, store.FinishSoon(w))
		w.Discard()
	}
	return names
}

func filesThatAreFinishedSoonComeFirst(t *testing.T, p Place) {
	abandoned := Claim(t, p)
	finishMany(t, abandoned, "a/b/part-lost")
	abandoned.Abandon(t.Context())
	require.Empty(t, p.List())

	folder := Claim(t, p)
	names := finishMany(t, folder, "a/b/part-1")
	require.NoError(t, write(t, folder, "a/b/part-2", nil).Finish())
	require.NoError(t, folder.Flush(t.Context()))
	require.Subset(t, p.List(), names, "a checkpoint may list them")

	names = slices.Concat(names, []string{"a/b/part-2"}, finishMany(t, folder, "a/b/part-3"), []string{"seal"})
	require.NoError(t, folder.Commit(t.Context(), []byte("sealed")))
	require.Equal(t, names, p.List())
	require.Equal(t, names[0], contentAt(t, p, names[0]))
}

func aFileThatWasNotStoredKeepsTheSealOut(t *testing.T, p Place) {
	folder := Claim(t, p)
	defer folder.Drop()
	p.Put("a/b/part", "another writer's")
	require.NoError(t, store.FinishSoon(write(t, folder, "a/b/part", []byte("ours"))))
	require.ErrorIs(t, folder.Flush(t.Context()), store.ErrTaken)
	require.ErrorIs(t, folder.Commit(t.Context(), []byte("sealed")), store.ErrTaken)
	require.ErrorIs(t, store.FinishSoon(write(t, folder, "a/b/part-next", nil)), store.ErrTaken)
	require.NotContains(t, p.List(), "seal")
}
