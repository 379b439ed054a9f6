package s3_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

// actionsOf gives what AWS's reference says that a request needs.
func actionsOf(r *http.Request) []string {
	query := r.URL.Query()
	onBucket := strings.Trim(r.URL.Path, "/") == testserver.Bucket
	switch {
	case onBucket && query.Has("uploads"):
		return []string{"s3:ListBucketMultipartUploads"}
	case onBucket && query.Has("list-type"):
		return []string{"s3:ListBucket"}
	case onBucket:
		return []string{"an unknown action: " + r.Method + " " + r.URL.String()}
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		return []string{"s3:GetObject"}
	case r.Method == http.MethodDelete && query.Has("uploadId"):
		return []string{"s3:AbortMultipartUpload"}
	case r.Method == http.MethodDelete:
		return []string{"s3:DeleteObject"}
	case r.Header.Get("If-Match") != "":
		return []string{"s3:PutObject", "s3:GetObject"}
	}
	return []string{"s3:PutObject"}
}

// documentedActions gives the actions of the manual's policy, in the statements whose Sid has a prefix.
func documentedActions(t *testing.T, sidPrefix string) (actions []string) {
	page, err := os.ReadFile("../../../docs/reference/s3.md")
	require.NoError(t, err)
	_, text, _ := strings.Cut(string(page), "```json\n")
	text, _, _ = strings.Cut(text, "```")
	var policy struct {
		Statement []struct {
			Sid, Resource string
			Action        []string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &policy))
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			onBucket := !strings.Contains(statement.Resource, "/")
			assert.Equal(t, strings.HasPrefix(action, "s3:ListBucket"), onBucket, "the resource of %s", action)
			if strings.HasPrefix(statement.Sid, sidPrefix) {
				actions = append(actions, action)
			}
		}
	}
	return actions
}

func TestTheDocumentedPolicyIsWhatTheRequestsNeed(t *testing.T) {
	s, p, other := fleet.S3(t), inS3(t), inS3(t)
	t.Setenv("AWS_REGION", "") // so that the bucket is asked
	var mu sync.Mutex
	needed := make(map[string]bool)
	s.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		mu.Lock()
		for _, action := range actionsOf(r) {
			needed[action] = true
		}
		mu.Unlock()
		store.ServeHTTP(w, r)
	})
	neededSoFar := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Collect(maps.Keys(needed))
	}

	other.Put("file", "x")
	_, err := other.Path().Join("file").ReadFile(t.Context(), 9)
	require.NoError(t, err)
	assert.ElementsMatch(t, documentedActions(t, "Read"), neededSoFar())

	storetest.DeadWriter(t, p)
	storetest.Fill(t, p)
	assert.ElementsMatch(t, documentedActions(t, ""), neededSoFar())
}
