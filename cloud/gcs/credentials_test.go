package gcs

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

// withServiceAccount gives a place that takes only the token "granted", and a key whose requests for a token go to grant.
func withServiceAccount(t *testing.T, grant http.HandlerFunc) storetest.Place {
	e := fleet.GCS(t)
	e.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		switch {
		case r.URL.Path == "/token":
			grant(w, r)
		case r.Header.Get("Authorization") == "Bearer granted":
			store.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	front := "http://" + os.Getenv("STORAGE_EMULATOR_HOST")
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeKey(t, front+"/token"))

	client, err := newClient(t.Context(), option.WithEndpoint(front+"/storage/v1/"))
	require.NoError(t, err)
	objects := &bucket{name: testserver.Bucket, handle: client.Bucket(testserver.Bucket)}
	prefix := e.Prefix()
	return storetest.Place{
		Path: func() store.Path { return store.InObjectStore(objects, strings.TrimPrefix(prefix, "gs://bucket/")) },
		List: func() []string { return e.Keys(t, prefix) },
	}
}

func writeKey(t *testing.T, tokenURL string) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	text, err := json.Marshal(map[string]string{"type": "service_account", "client_email": "test@example.com", "private_key": string(private), "token_uri": tokenURL})
	require.NoError(t, err)
	name := filepath.Join(t.TempDir(), "key.json")
	require.NoError(t, os.WriteFile(name, text, 0o600))
	return name
}

func TestAServiceAccountsKeySignsIn(t *testing.T) {
	storetest.Fill(t, withServiceAccount(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`)
	}))
}

func TestARefusedKeyIsNoAnswerAboutTheBucket(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound} {
		p := withServiceAccount(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, `{"error": "invalid_grant"}`, status) })
		_, err := p.Path().List(t.Context())
		assert.ErrorContains(t, err, "the Google credentials were refused")
		assert.ErrorContains(t, err, "invalid_grant")
		assert.NotErrorIs(t, err, fs.ErrNotExist)
		assert.False(t, store.Forbidden(err))
	}
}

// Such a file ends the search for credentials, so no request is made.
func TestAKeyFileThatCannotBeUsedIsNamed(t *testing.T) {
	fleet.GCS(t)
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	cut := filepath.Join(t.TempDir(), "cut.json")
	require.NoError(t, os.WriteFile(cut, []byte(`{"type": "service_account", "private_key": "hunter2`), 0o600))
	for _, name := range []string{cut, cut + ".absent", `{"private_key": "hunter2"}`} {
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", name)
		_, err := connect(t.Context(), testserver.Bucket)
		require.ErrorContains(t, err, "Set GOOGLE_APPLICATION_CREDENTIALS")
		assert.NotContains(t, err.Error(), "hunter2")
		assert.NotErrorIs(t, err, fs.ErrNotExist, "that would be a missing snapshot")
	}
}
