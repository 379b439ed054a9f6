// Package storetest is the one suite that every store passes.
package storetest

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/store"
)

// Suite tests one store.
type Suite struct {
	// NewPlace gives a folder that does not exist yet.
	NewPlace func(*testing.T) Place
	// Leased is set for a [store.ObjectStore], where a writer that only stalled can lose its folder.
	Leased bool
}

// Place is a folder in a store. Put, Remove and List must not go through the code under test.
type Place struct {
	// Path gives the folder's path anew, so that nothing has been seen through it.
	Path   func() store.Path
	Put    func(name, content string)
	Remove func(name string)
	// List gives the sorted names of all files below the folder, and any unfinished uploads.
	List func() []string
}

// Run runs each case in a new place.
func (s Suite) Run(t *testing.T) {
	run := func(name string, test func(*testing.T, Place)) {
		t.Run(name, func(t *testing.T) { test(t, s.NewPlace(t)) })
	}
	run("listing", listing)
	run("reading any range", readingAnyRange)
	run("a file that changes is noticed", aFileThatChangesIsNoticed)
	run("a file that goes is noticed without a listing", aFileThatGoesIsNoticedWithoutAListing)
	run("a folder is written once", aFolderIsWrittenOnce)
	run("of many writers one gets the folder", ofManyWritersOneGetsTheFolder)
	run("only a dead writer's files go", onlyADeadWritersFilesGo)
	run("a claim keeps the files that are salvaged", aClaimKeepsTheFilesThatAreSalvaged)
	run("files that are finished soon come before the seal", filesThatAreFinishedSoonComeFirst)
	run("a small file is put and replaced", aSmallFileIsPutAndReplaced)
	run("a file is renamed", aFileIsRenamed)
	run("only the named files are removed", onlyTheNamedFilesAreRemoved)
	run("no change leaves its folder", noChangeLeavesItsFolder)
	if s.Leased {
		run("a file that was not stored keeps the seal out", aFileThatWasNotStoredKeepsTheSealOut)
		run("a writer that stalled cannot commit", aWriterThatStalledCannotCommit)
		run("a small file never replaces another writer's", aFileNeverReplacesAnotherWriters(9))
		run("a file in parts never replaces another writer's", aFileNeverReplacesAnotherWriters(TwoParts))
	}
}

// TwoParts is the size of a file that an object store gets as an upload in parts.
const TwoParts = 9 << 20

// Rules are those of a folder whose own files are a/b/part*. The lease is short, since tests wait for it.
func Rules() store.Rules {
	return store.Rules{Seal: "seal", Ours: regexp.MustCompile(`^a/b/part`), Lease: time.Second}
}

// Noise gives bytes with no pattern, which are the same on each call.
func Noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

// Claim takes the place under [Rules].
func Claim(t *testing.T, p Place) store.Folder {
	t.Helper()
	folder, err := p.Path().Claim(t.Context(), Rules())
	require.NoError(t, err)
	return folder
}

// write makes a file, and leaves it unfinished.
func write(t *testing.T, folder store.Folder, name string, content []byte) store.Writer {
	t.Helper()
	w, err := folder.Create(t.Context(), name)
	require.NoError(t, err)
	_, err = w.Write(content)
	require.NoError(t, err)
	return w
}

// Fill writes and seals files of three sizes, and checks that the place holds them and nothing else.
func Fill(t *testing.T, p Place) {
	t.Helper()
	files := map[string][]byte{"a/b/part-empty": {}, "a/b/part-large": Noise(17 << 20), "a/b/part-small": []byte("x")}
	folder := Claim(t, p)
	for name, content := range files {
		w := write(t, folder, name, content)
		require.NotContains(t, p.List(), name, "it is not finished")
		require.NoError(t, w.Finish())
		w.Discard()
	}
	require.NoError(t, folder.Commit(t.Context(), []byte("sealed")))
	require.Equal(t, []string{"a/b/part-empty", "a/b/part-large", "a/b/part-small", "seal"}, p.List())
	for name, content := range files {
		back, err := p.Path().Join(name).ReadFile(t.Context(), 1<<30)
		require.NoError(t, err)
		require.True(t, bytes.Equal(content, back), name)
	}
}

// DeadWriter leaves the place as a killed process does: claimed, with one file finished and one not.
func DeadWriter(t *testing.T, p Place) store.Folder {
	t.Helper()
	folder := Claim(t, p)
	require.NoError(t, write(t, folder, "a/b/part-1", []byte("x")).Finish())
	write(t, folder, "a/b/part-2", Noise(TwoParts))
	folder.Drop()
	return folder
}
