package gcs

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

var (
	fleet testserver.Fleet
	cloud = storetest.Cloud{Emulator: fleet.GCS, Connect: connect}
)

func TestMain(m *testing.M) {
	defer fleet.Stop()
	if err := fleet.GCSForExamples(context.Background()); err != nil {
		panic(err)
	}
	m.Run()
}

func TestSuite(t *testing.T) { cloud.Run(t) }

// A reader of exports passes over a folder that is forbidden, so no other refusal may read as that.
func TestOnlyAMissingPermissionIsForbidden(t *testing.T) {
	for _, c := range []struct {
		status    int
		reason    string
		forbidden bool
		advice    string
	}{
		{http.StatusForbidden, "forbidden", true, "storage.objects.list"},
		{http.StatusForbidden, "accountDisabled", false, "It says so"},
		{http.StatusUnauthorized, "authError", false, "GOOGLE_APPLICATION_CREDENTIALS"},
	} {
		p := cloud.NewPlace(t)
		fleet.GCS(t).Front(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, `{"error": {"message": "It says so.", "errors": [{"reason": "`+c.reason+`"}]}}`, c.status)
		})
		_, err := p.Path().List(t.Context())
		assert.ErrorContains(t, err, c.advice)
		assert.Equal(t, c.forbidden, store.Forbidden(err), c.reason)
	}
}
