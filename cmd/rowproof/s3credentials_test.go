package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const roleProfile = `
[profile keys]
aws_access_key_id = profile-key
aws_secret_access_key = hunter2

[profile backups]
role_arn = arn:aws:iam::123456789012:role/backups
source_profile = keys
`

func useAWSConfig(t *testing.T, text string) {
	name := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	t.Setenv("AWS_CONFIG_FILE", name)
}

// account is S3 with no keys in the variables, and with mocks of STS and of a container's role.
type account struct {
	*testserver.S3
	// stsStatus, if set, is how STS refuses. stsLife is how long its credentials last.
	stsStatus, stsLife     atomic.Int64
	assumed, containerAsks atomic.Int64

	mu sync.Mutex
	// signers has the access key of each request to S3.
	signers []string
}

func newAccount(t *testing.T) *account {
	a := &account{S3: fleet.S3(t)}
	a.stsLife.Store(int64(time.Hour))
	a.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		key, _ := testserver.SignedBy(r)
		a.mu.Lock()
		a.signers = append(a.signers, key)
		a.mu.Unlock()
		store.ServeHTTP(w, r)
	})
	sts := httptest.NewServer(http.HandlerFunc(a.serveSTS))
	t.Cleanup(sts.Close)
	container := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		a.containerAsks.Add(1)
		_, _ = fmt.Fprintf(w, `{"AccessKeyId": "container-key", "SecretAccessKey": "hunter2", "Token": "t", "Expiration": %q}`, in(time.Hour))
	}))
	t.Cleanup(container.Close)
	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", container.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	return a
}

func in(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339) }

func (a *account) serveSTS(w http.ResponseWriter, r *http.Request) {
	if status := a.stsStatus.Load(); status != 0 {
		w.WriteHeader(int(status))
		_, _ = fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not authorized to assume it</Message></Error></ErrorResponse>")
		return
	}
	const answer = `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>role-key-%[2]d</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey>
		<SessionToken>t</SessionToken><Expiration>%[3]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`
	_, _ = fmt.Fprintf(w, answer, r.FormValue("Action"), a.assumed.Add(1), in(time.Duration(a.stsLife.Load())))
}

// keysUsed gives the access keys that S3 has seen since the last call.
func (a *account) keysUsed() map[string]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	keys := make(map[string]bool)
	for _, key := range a.signers {
		keys[key] = true
	}
	a.signers = nil
	return keys
}

func TestEachSourceOfCredentialsIsUsed(t *testing.T) {
	dir := fixture.Folder(t, map[string]string{
		"credentials": "[backups]\naws_access_key_id = file-key\naws_secret_access_key = hunter2\n",
		"process":     `{"Version": 1, "AccessKeyId": "process-key", "SecretAccessKey": "hunter2"}`,
		"token":       "a web identity",
	})
	for name, c := range map[string]struct {
		config    string
		variables []string
		key       string
	}{
		"the container's role":   {key: "container-key"},
		"the credentials file":   {"", []string{"AWS_PROFILE=backups", "AWS_SHARED_CREDENTIALS_FILE=" + dir + "/credentials"}, "file-key"},
		"a role to assume":       {roleProfile, []string{"AWS_PROFILE=backups"}, "role-key-1"},
		"a process":              {"[default]\ncredential_process = cat " + dir + "/process\n", nil, "process-key"},
		"a pod's role":           {"", []string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + dir + "/token", "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/pod"}, "role-key-1"},
		"keys, before a profile": {roleProfile, []string{"AWS_PROFILE=backups", "AWS_ACCESS_KEY_ID=own-key", "AWS_SECRET_ACCESS_KEY=hunter2"}, "own-key"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			t.Setenv("AWS_REGION", "")
			useAWSConfig(t, c.config)
			setVariables(t, c.variables)
			run(t, 0, "baseline", fixture.Path("examples/shop-dump"), a.Prefix())
			assert.Equal(t, map[string]bool{c.key: true}, a.keysUsed())
		})
	}
}

func setVariables(t *testing.T, variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestACredentialErrorNeverFallsBackToTheMachinesRole(t *testing.T) {
	for name, c := range map[string]struct {
		config    string
		variables []string
		stsStatus int64
		cause     string
	}{
		"a misspelt profile":          {roleProfile, []string{"AWS_PROFILE=bakups"}, 0, "bakups"},
		"a misspelt source profile":   {strings.Replace(roleProfile, "= keys", "= kees", 1), []string{"AWS_PROFILE=backups"}, 0, "kees"},
		"a role that is refused":      {roleProfile, []string{"AWS_PROFILE=backups"}, http.StatusForbidden, "not authorized to assume it"},
		"STS answers 404":             {roleProfile, []string{"AWS_PROFILE=backups"}, http.StatusNotFound, "404"},
		"a role that needs MFA":       {roleProfile + "mfa_serial = arn:aws:iam::123456789012:mfa/me\n", []string{"AWS_PROFILE=backups"}, 0, "MFA"},
		"a key with no secret":        {"", []string{"AWS_ACCESS_KEY_ID=own-key"}, 0, "Set both"},
		"a secret with no key":        {"", []string{"AWS_SECRET_ACCESS_KEY=hunter2"}, 0, "Set both"},
		"half a pair in a profile":    {"[default]\naws_access_key_id = profile-key\naws_secret_key = hunter2\n", nil, 0, "partial credentials"},
		"a misspelt credentials file": {"", []string{"AWS_SHARED_CREDENTIALS_FILE=absent"}, 0, "AWS_SHARED_CREDENTIALS_FILE names"},
		"a misspelt config file":      {"", []string{"AWS_CONFIG_FILE=absent"}, 0, "AWS_CONFIG_FILE names"},
		"a process that fails":        {"[default]\ncredential_process = false\n", nil, 0, "credential_process"},
		"a process with no JSON":      {"[default]\ncredential_process = echo SecretAccessKey hunter2\n", nil, 0, "credential_process"},
		"a pod with no token":         {"", []string{"AWS_WEB_IDENTITY_TOKEN_FILE=absent-token", "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/pod"}, 0, "absent-token"},
		"nothing at all":              {"", []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI="}, 0, "no AWS credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.stsStatus.Store(c.stsStatus)
			useAWSConfig(t, c.config)
			setVariables(t, c.variables)
			said := run(t, 2, "verify", a.Prefix()).said()
			assert.Contains(t, said, c.cause)
			assert.NotContains(t, said, "hunter2")
			assert.Zero(t, a.containerAsks.Load())
			assert.Empty(t, a.keysUsed())
		})
	}
}

func TestTheEndpointForS3WinsOverTheGeneralOne(t *testing.T) {
	s := fleet.S3(t)
	var asked atomic.Bool
	s.Front(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		asked.Store(true)
		store.ServeHTTP(w, r)
	})
	front := os.Getenv("AWS_ENDPOINT_URL")
	t.Setenv("AWS_ENDPOINT_URL", "http://"+s.Addr)
	t.Setenv("AWS_ENDPOINT_URL_S3", front)
	run(t, 0, "baseline", fixture.Path("examples/shop-dump"), s.Prefix())
	assert.True(t, asked.Load())

	t.Setenv("AWS_ENDPOINT_URL_S3", "http://key:hunter2@"+s.Addr)
	said := run(t, 2, "verify", s.Prefix()).said()
	assert.Contains(t, said, "must be http://host:port")
	assert.NotContains(t, said, "hunter2")
}

func TestARoleIsAssumedOnceARunAndAgainBeforeItExpires(t *testing.T) {
	a := newAccount(t)
	useAWSConfig(t, roleProfile)
	t.Setenv("AWS_PROFILE", "backups")
	dump, nights := upload(t, a.S3, fixture.Path("examples/shop-dump")), a.Prefix()
	for _, args := range [][]string{
		{"baseline", dump, nights + "/monday"},
		{"verify", nights + "/monday"},
		{"verify", nights, "--latest", "--source", dump},
		{"diff", dump, nights + "/monday"},
	} {
		a.assumed.Store(0)
		run(t, 0, args...)
		assert.EqualValues(t, 1, a.assumed.Load(), args)
	}

	a.keysUsed()
	a.stsLife.Store(int64(30 * time.Second)) // still good, but too near its end to sign with again
	run(t, 0, "verify", nights+"/monday")
	assert.Greater(t, len(a.keysUsed()), 1)
}
