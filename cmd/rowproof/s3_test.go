package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

func (p *process) said() string { return p.stdout.String() + p.stderr.String() }

func TestABucketsRegionIsAskedForOrExplained(t *testing.T) {
	const home = "eu-west-3"
	for name, refuse := range map[string]func(http.ResponseWriter){
		"a redirect": func(w http.ResponseWriter) {
			w.Header().Set("X-Amz-Bucket-Region", home)
			testserver.Refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		},
		"a refused signature": func(w http.ResponseWriter) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>%s</Region></Error>", home)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := fleet.S3(t)
			snapshot := s.Prefix()
			run(t, 0, "baseline", fixture.Path("examples/shop-dump"), snapshot)
			var misdirected atomic.Int64
			s.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if _, region := testserver.SignedBy(r); region != home {
					misdirected.Add(1)
					refuse(w)
					return
				}
				store.ServeHTTP(w, r)
			})
			assert.Contains(t, run(t, 2, "verify", snapshot).said(), "Set AWS_REGION="+home)

			t.Setenv("AWS_REGION", "")
			t.Setenv("AWS_DEFAULT_REGION", home)
			misdirected.Store(0)
			run(t, 0, "verify", snapshot)
			assert.Zero(t, misdirected.Load())

			t.Setenv("AWS_DEFAULT_REGION", "")
			run(t, 0, "verify", snapshot)
			assert.EqualValues(t, 1, misdirected.Load(), "the bucket is asked once a run")

			useAWSConfig(t, "[default]\nregion = us-west-2\n")
			run(t, 0, "verify", snapshot)
		})
	}
}

func TestAnArchivedObjectIsAnErrorAndNoDamage(t *testing.T) {
	s, localDump := fleet.S3(t), fixture.Path("examples/shop-dump")
	localExport := fixture.Foreign(t, "spark-hive")
	nights, dump, export := s.Prefix(), upload(t, s, localDump), upload(t, s, localExport)
	run(t, 0, "baseline", localDump, nights+"/monday")
	var archived atomic.Pointer[string]
	s.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, *archived.Load()) {
			testserver.Refuse(w, http.StatusForbidden, "InvalidObjectState")
			return
		}
		store.ServeHTTP(w, r)
	})
	for _, c := range []struct {
		archived string
		args     []string
	}{
		{"orders/part-", []string{"verify", nights + "/monday"}},
		{"orders/part-", []string{"diff", localDump, nights + "/monday"}},
		{"manifest.json", []string{"verify", nights + "/monday"}},
		{"manifest.json", []string{"verify", nights, "--latest"}},
		{"shop.orders.", []string{"verify", nights + "/monday", "--source", dump}},
		{"metadata", []string{"baseline", dump, filepath.Join(t.TempDir(), "out")}},
		{".parquet", []string{"verify", export}},
		{".parquet", []string{"diff", localExport, export}},
	} {
		archived.Store(&c.archived)
		said := run(t, 2, c.args...).said()
		assert.Contains(t, said, "the object is archived", c)
		assert.NotRegexp(t, "damaged|AWS_ACCESS_KEY_ID", said, c)
	}
}
