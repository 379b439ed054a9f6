package gcs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"

	"github.com/rowproof/rowproof/internal/store"
)

const checkCredentials = "Set GOOGLE_APPLICATION_CREDENTIALS to the file of a current key"

// operation is what a failed request was for, and the permission that it needs.
type operation struct{ name, needs string }

var (
	opList   = operation{"list", "storage.objects.list"}
	opRead   = operation{"read", "storage.objects.get"}
	opWrite  = operation{"write", "storage.objects.create and storage.objects.delete"}
	opRemove = operation{"remove", "storage.objects.delete"}
)

// status gives the HTTP status with which the service refused a request, or 0.
func status(err error) int {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// isPassingFault adds to Google's list every request that got no answer, unless the next would fail alike.
func isPassingFault(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, noToken := errors.AsType[*auth.Error](err)
	return storage.ShouldRetry(err) || unanswered && !untrusted && !noToken
}

// explain words a failed request. needs is the permission that it takes.
func explain(err error, needs string) error {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return errors.New("there is no such bucket. Check the bucket's name")
	}
	if _, noToken := errors.AsType[*auth.Error](err); noToken {
		return fmt.Errorf("the Google credentials were refused: %w. %s", store.Unanswered(err), checkCredentials)
	}
	refusal, answered := errors.AsType[*googleapi.Error](err)
	if !answered {
		return store.Unanswered(err)
	}
	answer := fmt.Errorf("the server answered %d %s", refusal.Code, http.StatusText(refusal.Code))
	if refusal.Message != "" {
		answer = fmt.Errorf("%w: %s", answer, strings.TrimSuffix(refusal.Message, "."))
	}
	switch {
	case refusal.Code == http.StatusUnauthorized:
		return fmt.Errorf("%w; %s", answer, checkCredentials)
	case refusal.Code == http.StatusForbidden && lacksPermission(refusal):
		return store.Mark(fmt.Errorf("%w. Give these credentials %s on the bucket", answer, needs), fs.ErrPermission)
	}
	return answer
}

// lacksPermission tells a policy's refusal from a 403 for every object, as when a project's billing has ended.
func lacksPermission(refusal *googleapi.Error) bool {
	if len(refusal.Errors) > 0 {
		return refusal.Errors[0].Reason == "forbidden"
	}
	return strings.Contains(refusal.Body, "<Code>AccessDenied</Code>") // a read is answered in XML
}
