package s3

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/rowproof/rowproof/internal/store"
)

const (
	// The pauses between attempts double, and by default come to about 10 seconds in all.
	defaultAttempts          = 8
	firstPause, longestPause = 100 * time.Millisecond, 20 * time.Second
)

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(isPassingFault)}, o.Retryables...)
		o.Backoff = retry.BackoffDelayerFunc(pauseAfter)
		o.RateLimiter = ratelimit.None // each request gets all its attempts, however many others failed
	})
}

// isPassingFault decides where we differ from the SDK, and leaves it the rest.
func isPassingFault(err error) aws.Ternary {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, noCredentials := errors.AsType[credentialsError](err)
	if untrusted || noCredentials {
		return aws.FalseTernary
	}
	switch code := status(err); {
	case code == http.StatusConflict: // a conditional write met another request for its key
		return aws.TrueTernary
	case code == http.StatusRequestTimeout, code == http.StatusTooManyRequests, code >= 500 && code != http.StatusNotImplemented:
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

func pauseAfter(attempt int, _ error) (time.Duration, error) {
	const mostDoublings = 10 // past longestPause, and short of an overflow
	pause := min(firstPause<<min(attempt-1, mostDoublings), longestPause)
	return pause/2 + rand.N(pause/2), nil
}

// wholeReplies is [store.WholeReplies] as the SDK takes it.
type wholeReplies struct{ next aws.HTTPClient }

var regionElement = regexp.MustCompile(`<Region>([\w.-]+)</Region>`)

func (w wholeReplies) Do(request *http.Request) (*http.Response, error) {
	reply, err := store.WholeReplies(w.next.Do).RoundTrip(request)
	if err != nil || reply.StatusCode != http.StatusBadRequest {
		return reply, err
	}
	// Some stores name the right region only in the body, which the SDK drops.
	content, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(bytes.NewReader(content))
	if region := regionElement.FindSubmatch(content); region != nil {
		reply.Header.Set(regionHeader, string(region[1]))
	}
	return reply, err
}
