package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/rowproof/rowproof/internal/store"
)

const (
	// firstRegion is where a bucket is asked for its region, if no setting names one.
	firstRegion = "us-east-1"
	// Credentials are renewed this long before they expire, so that none expires on its way.
	renewalMargin = time.Minute
)

// account is the AWS configuration of one run, and the clients made from it.
type account struct {
	mu sync.Mutex
	// home is for the configured region. It is nil until the first request.
	home *s3.Client
	// buckets has a client for each bucket's own region.
	buckets map[string]*s3.Client
}

// connect gives the client for a bucket. key is one that the caller is about to read.
func (a *account) connect(ctx context.Context, bucket, key string) (client, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.home == nil {
		home, err := loadSettings(ctx)
		if err != nil {
			return client{}, err
		}
		a.home = home
		a.buckets = make(map[string]*s3.Client)
	}
	if a.buckets[bucket] == nil {
		api, err := inBucketRegion(ctx, client{a.home, bucket}, key)
		if err != nil {
			return client{}, err
		}
		a.buckets[bucket] = api
	}
	return client{a.buckets[bucket], bucket}, nil
}

func loadSettings(ctx context.Context) (*s3.Client, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithDefaultRegion(firstRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(keepConnections)),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalMargin }),
	)
	if err != nil {
		oneLine := strings.Join(strings.Fields(err.Error()), " ")
		return nil, fmt.Errorf("the AWS settings cannot be used: %s. Check the AWS_* variables, such as AWS_PROFILE", strings.TrimSuffix(oneLine, "."))
	}
	if err := checkVariables(); err != nil {
		return nil, err
	}
	api := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Credentials = explainedCredentials{o.Credentials}
		o.HTTPClient = wholeReplies{o.HTTPClient}
		o.Retryer = newRetryer()
		o.RetryMaxAttempts = max(1, cmp.Or(o.RetryMaxAttempts, defaultAttempts))
		// Stores other than AWS seldom have a host name for each bucket, or the newer checksums. We send Content-MD5.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
	})
	if endpoint := api.Options().BaseEndpoint; endpoint != nil && !isEndpoint(*endpoint) {
		return nil, errors.New("AWS_ENDPOINT_URL must be http://host:port or https://host:port, with no path and no user")
	}
	return api, nil
}

// keepConnections spares a handshake for each request beyond the ten that the SDK expects at once.
func keepConnections(transport *http.Transport) {
	transport.MaxIdleConns = store.IdleConnections
	transport.MaxIdleConnsPerHost = store.IdleConnections
}

// checkVariables refuses the mistakes that the SDK passes over, on its way to the machine's role.
func checkVariables() error {
	hasKey, hasSecret := os.Getenv("AWS_ACCESS_KEY_ID") != "", os.Getenv("AWS_SECRET_ACCESS_KEY") != ""
	switch {
	case hasKey && hasSecret:
		return nil
	case hasKey || hasSecret:
		return errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both")
	}
	for _, variable := range []string{"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"} {
		if name := os.Getenv(variable); name != "" {
			file, err := os.Open(name)
			if err != nil { // not wrapped: the path in S3 is neither missing nor forbidden
				return fmt.Errorf("%s names a file that cannot be read (%s). Correct the path", variable, err.Error())
			}
			_ = file.Close()
		}
	}
	return nil
}

func isEndpoint(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.User != nil || strings.Trim(address.Path, "/") != "" {
		return false
	}
	return address.Scheme == "http" || address.Scheme == "https"
}

// inBucketRegion asks a bucket for its region, unless a variable names one.
// A profile's region is only where we ask, since a profile serves many buckets.
func inBucketRegion(ctx context.Context, home client, key string) (*s3.Client, error) {
	if cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")) != "" {
		return home.api, nil
	}
	// A listing needs no right that the run does not need anyway.
	err := home.list(ctx, store.KeyPrefix(key), store.Listing{PageSize: 1}, func(objectInfo) bool { return false })
	if region := otherRegion(err); region != "" {
		return s3.New(home.api.Options(), func(o *s3.Options) { o.Region = region }), nil
	}
	return home.api, err
}

// explainedCredentials keeps only the text of a failure to get credentials.
// A 403 or a 404 from their service must not pass for the bucket's answer about a key.
type explainedCredentials struct{ aws.CredentialsProvider }

// credentialsError is not retried: the provider has made its own attempts.
type credentialsError struct{ cause string }

func (e credentialsError) Error() string {
	return "there are no AWS credentials to use: " + e.cause + ". Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
}

func (c explainedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.CredentialsProvider.Retrieve(ctx)
	switch {
	case err == nil:
		return credentials, nil
	case ctx.Err() != nil:
		return credentials, ctx.Err()
	}
	cause := strings.TrimPrefix(err.Error(), "failed to refresh cached credentials, ")
	// The SDK goes on to quote the output, which holds the secret key.
	if strings.Contains(cause, "parse failed of process output") {
		cause = "the profile's credential_process did not print the JSON that AWS specifies"
	}
	return credentials, credentialsError{cause}
}
