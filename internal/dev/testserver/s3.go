package testserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"
)

// The bucket of an [S3] server, and its keys.
const (
	Bucket    = "bucket"
	accessKey = "test-access"
	SecretKey = "test-s3cret"
)

// S3 is a running SeaweedFS.
type S3 struct {
	Addr string
	// Catalog is the host and port of its Iceberg REST catalog.
	Catalog string
	// Client is for a test's own look at the bucket.
	Client *minio.Client

	process  Server
	prefixes atomic.Int64
}

// S3 returns the fleet's S3 server, and points the test's AWS_* variables at it.
func (f *Fleet) S3(t *testing.T) *S3 {
	t.Helper()
	if f.s3 == nil {
		s, err := LaunchS3(context.WithoutCancel(t.Context()))
		require.NoError(t, err)
		f.s3 = s
	}
	// None of the user's own settings may lead a test to another host.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it is put back
			require.NoError(t, os.Unsetenv(name))
		}
	}
	for name, value := range S3Settings(f.s3.Addr) {
		t.Setenv(name, value)
	}
	return f.s3
}

// S3Settings are the variables that lead a client to a server, or to a proxy before it, and nowhere else.
func S3Settings(addr string) map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": "http://" + addr, "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_REGION": "us-east-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull,
	}
}

// Prefix returns an address that no other test has used.
func (s *S3) Prefix() string { return fmt.Sprintf("s3://%s/test %d", Bucket, s.prefixes.Add(1)) }

func keyOf(address string) string { return strings.TrimPrefix(address, "s3://"+Bucket+"/") }

// Put writes an object.
func (s *S3) Put(t testing.TB, address, content string) {
	t.Helper()
	_, err := s.Client.PutObject(t.Context(), Bucket, keyOf(address), strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	require.NoError(t, err)
}

// Remove deletes an object.
func (s *S3) Remove(t testing.TB, address string) {
	t.Helper()
	require.NoError(t, s.Client.RemoveObject(t.Context(), Bucket, keyOf(address), minio.RemoveObjectOptions{}))
}

// Keys lists the objects and the unfinished uploads under a prefix.
func (s *S3) Keys(t testing.TB, address string) (keys []string) {
	t.Helper()
	prefix := keyOf(address) + "/"
	for object := range s.Client.ListObjects(t.Context(), Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if require.NoError(t, object.Err); !strings.HasSuffix(object.Key, "/") {
			keys = append(keys, strings.TrimPrefix(object.Key, prefix))
		}
	}
	for upload := range s.Client.ListIncompleteUploads(t.Context(), Bucket, prefix, true) {
		require.NoError(t, upload.Err)
		keys = append(keys, "the upload of "+strings.TrimPrefix(upload.Key, prefix))
	}
	return keys
}

// Stop ends a server from [LaunchS3].
func (s *S3) Stop() { s.process.Stop() }

// LaunchS3 runs a server outside a test.
func LaunchS3(ctx context.Context) (_ *S3, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	program, err := exec.LookPath(cmp.Or(os.Getenv("ROWPROOF_TEST_WEED"), "weed"))
	if err != nil {
		return nil, fmt.Errorf("%w; run `make test`, which installs SeaweedFS", err)
	}
	dir, err := os.MkdirTemp("", "rowproof-s3")
	if err != nil {
		return nil, err
	}
	s := &S3{process: Server{stop: func() { _ = os.RemoveAll(dir) }}}
	defer func() {
		if err != nil {
			s.process.Stop()
		}
	}()
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	args := []string{
		"-logdir=" + dir, "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=1000", "-volume.max=30",
		"-volume.minFreeSpace=0", "-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms", "-s3", "-s3.ip.bind=127.0.0.1",
		"-s3.config=" + filepath.Join(dir, "s3.json"), "-filer.localSocket=" + filepath.Join(dir, "filer"), "-s3.localSocket=" + filepath.Join(dir, "s3"),
	}
	ports := []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port.iceberg", "s3.port"}
	addresses, err := freeAddresses(ctx, len(ports))
	if err != nil {
		return nil, err
	}
	for i, port := range ports {
		s.Addr = addresses[i]
		args = append(args, "-"+port+"="+s.Addr[strings.IndexByte(s.Addr, ':')+1:])
	}
	s.Catalog = addresses[slices.Index(ports, "s3.port.iceberg")]
	exited := s.process.launch(program, args)
	s.Client, err = minio.New(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(accessKey, SecretKey, ""), Region: "us-east-1", Transport: &http.Transport{}})
	for err == nil {
		_ = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // an earlier try may have made it
		if _, err := s.Client.PutObject(ctx, Bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{}); err == nil {
			return s, nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-exited:
			err = fmt.Errorf("%s ended as it started", program)
		case <-ctx.Done():
			err = fmt.Errorf("%s did not start: %w", program, ctx.Err())
		}
	}
	return nil, err
}
