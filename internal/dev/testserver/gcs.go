package testserver

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"testing"
)

// GCS returns the fleet's fake-gcs-server, and points the test's STORAGE_EMULATOR_HOST at it.
// With that variable, Google's client looks for no credentials.
func (f *Fleet) GCS(t *testing.T) *Emulator {
	t.Helper()
	return use(t, &f.gcs, fakeGCS{})
}

// GCSForExamples is like GCS, for code that cannot have a testing.T.
func (f *Fleet) GCSForExamples(ctx context.Context) error {
	return useForExamples(ctx, &f.gcs, fakeGCS{})
}

type fakeGCS struct{}

const gcsObjects = "/storage/v1/b/" + Bucket + "/o"

func (fakeGCS) scheme() string { return "gs" }

func (fakeGCS) command(port string) (variable, program string, args []string) {
	return "ROWPROOF_TEST_FAKE_GCS", "fake-gcs-server", []string{"-scheme=http", "-host=127.0.0.1", "-port=" + port, "-public-host=127.0.0.1", "-backend=memory", "-log-level=error"}
}

func (fakeGCS) variables(addr string) map[string]string {
	return map[string]string{"STORAGE_EMULATOR_HOST": addr, "GCE_METADATA_HOST": addr, "GOOGLE_APPLICATION_CREDENTIALS": ""}
}

func (fakeGCS) createBucket() call {
	return call{method: http.MethodPost, target: "/storage/v1/b", body: `{"name": "` + Bucket + `"}`}
}

func (fakeGCS) put(key, content string, header http.Header) call {
	query := url.Values{"uploadType": {"media"}, "name": {key}, "contentEncoding": {header.Get("Content-Encoding")}}
	return call{method: http.MethodPost, target: "/upload" + gcsObjects + "?" + query.Encode(), body: content}
}

func (fakeGCS) remove(key string) call {
	return call{method: http.MethodDelete, target: gcsObjects + "/" + url.PathEscape(key)}
}

func (fakeGCS) list(prefix string) call {
	return call{method: http.MethodGet, target: gcsObjects + "?prefix=" + url.QueryEscape(prefix)}
}

func (fakeGCS) keysIn(listing []byte) (keys []string, err error) {
	var page struct{ Items []struct{ Name string } }
	err = json.Unmarshal(listing, &page)
	for _, item := range page.Items {
		keys = append(keys, item.Name)
	}
	return keys, err
}
