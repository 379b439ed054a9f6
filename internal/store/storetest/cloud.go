package storetest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store"
)

// Cloud tests a store against its emulator: with the [Suite], and then with a network and a service that fail.
type Cloud struct {
	Emulator func(*testing.T) *testserver.Emulator
	Connect  store.Connector
}

// Path gives the place that an address of the emulator's names, with the variables as they are now.
func (c Cloud) Path(t *testing.T, address string) store.Path {
	t.Helper()
	_, location, _ := strings.Cut(address, "://")
	name, key, _ := strings.Cut(location, "/")
	objects, err := c.Connect(t.Context(), name)
	require.NoError(t, err)
	return store.InObjectStore(objects, key)
}

// NewPlace gives a folder that does not exist yet.
func (c Cloud) NewPlace(t *testing.T) Place {
	e := c.Emulator(t)
	prefix := e.Prefix()
	return Place{
		Path:   func() store.Path { return c.Path(t, prefix) },
		Put:    func(name, content string) { e.Put(t, prefix+"/"+name, content) },
		Remove: func(name string) { e.Remove(t, prefix+"/"+name) },
		List:   func() []string { return e.Keys(t, prefix) },
	}
}

// Run runs every case.
func (c Cloud) Run(t *testing.T) {
	Suite{NewPlace: c.NewPlace, Leased: true}.Run(t)
	t.Run("passing faults are retried", func(t *testing.T) { c.fillThrough(t, testserver.EveryOtherTime()) })
	t.Run("a request that is carried out twice does no harm", func(t *testing.T) {
		c.fillThrough(t, testserver.FirstTime(testserver.CutShort, http.MethodPut, http.MethodPost, http.MethodDelete, http.MethodGet))
	})
	t.Run("a missing bucket is no missing file", c.aMissingBucketIsNoMissingFile)
	t.Run("a web page is no empty folder", c.aWebPageIsNoEmptyFolder)
	t.Run("a file marked as gzip reads as it is stored", c.aFileMarkedAsGzipReadsAsStored)
	t.Run("a cancelled read says so", c.aCancelledReadSaysSo)
	t.Run("a part that is altered on its way is refused", c.anAlteredPartIsRefused)
}

func (c Cloud) fillThrough(t *testing.T, choose func(*http.Request) testserver.Fault) {
	p := c.NewPlace(t)
	c.Emulator(t).Proxy(t, choose)
	Fill(t, p)
}

func (c Cloud) aMissingBucketIsNoMissingFile(t *testing.T) {
	address := strings.Replace(c.Emulator(t).Prefix(), testserver.Bucket, "absent", 1)
	_, err := c.Path(t, address).ReadFile(t.Context(), 9)
	assert.ErrorContains(t, err, "there is no such")
	assert.NotErrorIs(t, err, fs.ErrNotExist)
}

func (c Cloud) aWebPageIsNoEmptyFolder(t *testing.T) {
	p := c.NewPlace(t)
	c.Emulator(t).Front(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, "<html><body>Sign in</body></html>")
	})
	_, err := p.Path().List(t.Context())
	require.Error(t, err)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
}

// Upload tools mark dump.sql.gz so. Its size and its ranges are those of the packed bytes.
func (c Cloud) aFileMarkedAsGzipReadsAsStored(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(bytes.Repeat([]byte("INSERT INTO t VALUES (1);\n"), 99))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	e := c.Emulator(t)
	address := e.Prefix() + "/dump.sql.gz"
	e.PutWith(t, address, packed.String(), http.Header{"Content-Encoding": {"gzip"}})

	content, err := c.Path(t, address).ReadFile(t.Context(), 1<<20)
	require.NoError(t, err)
	assert.Equal(t, packed.Bytes(), content)
}

func (c Cloud) aCancelledReadSaysSo(t *testing.T) {
	p := c.NewPlace(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Emulator(t).Proxy(t, func(*http.Request) testserver.Fault {
		cancel()
		return http.StatusServiceUnavailable
	})
	_, err := p.Path().List(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func (c Cloud) anAlteredPartIsRefused(t *testing.T) {
	for _, size := range []int{1 << 20, TwoParts} {
		p := c.NewPlace(t)
		var altered atomic.Bool
		c.Emulator(t).Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			body, _ := io.ReadAll(r.Body)
			if len(body) >= 1<<20 {
				body[len(body)/2]++
				altered.Store(true)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			store.ServeHTTP(w, r)
		})
		folder := Claim(t, p)
		w, err := folder.Create(t.Context(), "a/b/part")
		require.NoError(t, err)
		if _, err = w.Write(Noise(size)); err == nil {
			err = w.Finish()
		}
		assert.Error(t, err, "%d bytes", size)
		assert.True(t, altered.Load())
		folder.Abandon(t.Context())
		assert.Empty(t, p.List())
	}
}
