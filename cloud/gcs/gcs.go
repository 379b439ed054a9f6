// Package gcs lets a program use gs://bucket/prefix, in Google Cloud Storage, wherever rowproof takes a folder.
//
// It is a package of its own so that only the programs that import it link Google's client.
package gcs

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"

	"github.com/rowproof/rowproof/internal/store"
)

const scheme = "gs"

const (
	// The pauses between attempts double. Each is a random part of its step, so they come to about 12 seconds.
	attempts                 = 8
	firstPause, longestPause = 200 * time.Millisecond, 20 * time.Second
)

// Enable returns a context under which rowproof's functions take gs:// addresses.
// The credentials are Google's Application Default Credentials, and are read when an address is first used.
func Enable(ctx context.Context) context.Context {
	return store.WithConnector(ctx, scheme, connect)
}

// session is the one client of a run.
type session struct {
	mu     sync.Mutex
	client *storage.Client
}

func connect(ctx context.Context, name string) (store.ObjectStore, error) {
	s := store.PerRun[session](ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		client, err := newClient(ctx)
		if err != nil {
			return nil, err
		}
		s.client = client
	}
	return &bucket{name: name, handle: s.client.Bucket(name)}, nil
}

func newClient(ctx context.Context, options ...option.ClientOption) (*storage.Client, error) {
	signedIn, err := httptransport.NewClient(&httptransport.Options{
		BaseRoundTripper: store.NewTransport(),
		DetectOpts:       &credentials.DetectOptions{Scopes: []string{storage.ScopeReadWrite}, Client: &http.Client{Timeout: store.AttemptTime}},
		// Google's client takes its endpoint from this variable, and no emulator is to get a token.
		DisableAuthentication: os.Getenv("STORAGE_EMULATOR_HOST") != "",
		DisableTelemetry:      true,
	})
	if err != nil {
		return nil, fmt.Errorf("there are no Google credentials to use: %w. %s", store.Unanswered(err), checkCredentials)
	}
	options = append(options, option.WithHTTPClient(signedIn), storage.WithDisabledClientMetrics())
	// The client outlives the request that first needs it.
	client, err := storage.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, fmt.Errorf("the Google settings cannot be used: %w", store.Unanswered(err))
	}
	// Every write has a condition, and a delete can be repeated.
	client.SetRetry(
		storage.WithPolicy(storage.RetryAlways),
		storage.WithErrorFunc(isPassingFault),
		storage.WithMaxAttempts(attempts),
		storage.WithBackoff(gax.Backoff{Initial: firstPause, Max: longestPause, Multiplier: 2}),
	)
	return client, nil
}
