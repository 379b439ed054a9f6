package s3

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/rowproof/rowproof/internal/store"
)

const regionHeader = "X-Amz-Bucket-Region"

// status gives the HTTP status with which the store refused a request, or 0.
func status(err error) int {
	if refusal, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return refusal.HTTPStatusCode()
	}
	return 0
}

// errorCode gives the store's name for a refusal, such as NoSuchBucket, or "".
func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// otherRegion gives the bucket's region if a request was refused for naming another, or "".
func otherRegion(err error) string {
	refusal, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return ""
	}
	switch errorCode(err) {
	case "PermanentRedirect", "MovedPermanently", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException":
		return refusal.Response.Header.Get(regionHeader)
	}
	return ""
}

// operation is what a failed request was for, and the action that a policy must allow for it.
type operation struct{ name, needs string }

var (
	opList   = operation{"list", "s3:ListBucket"}
	opRead   = operation{"read", "s3:GetObject"}
	opWrite  = operation{"write", "s3:PutObject and s3:GetObject"}
	opRemove = operation{"remove", "s3:DeleteObject"}
)

// explain words a failed request. needs is the action that a policy must allow for it.
// The result never reads as fs.ErrNotExist or io.EOF: a failing store is not a missing or a short file.
func explain(err error, needs string) error {
	if noCredentials, ok := errors.AsType[credentialsError](err); ok {
		return noCredentials
	}
	if region := otherRegion(err); region != "" {
		return fmt.Errorf("the bucket is in the region %s. Set AWS_REGION=%[1]s", region)
	}
	switch errorCode(err) {
	case "NoSuchBucket":
		return errors.New("there is no such bucket. Check the bucket's name, and AWS_ENDPOINT_URL")
	case "PermanentRedirect":
		return errors.New("the bucket is in another region. Set AWS_REGION to the bucket's")
	case "InvalidObjectState":
		return errors.New("the object is archived. Restore it first: aws s3api restore-object")
	case "ExpiredToken", "InvalidToken":
		return fmt.Errorf("%w. Renew AWS_SESSION_TOKEN", describe(err))
	case "InvalidAccessKeyId", "SignatureDoesNotMatch":
		return fmt.Errorf("%w. Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", describe(err))
	case "AccessDenied", "Forbidden": // wrong keys and archived objects get a 403 too, but not from a policy
		return store.Mark(fmt.Errorf("%w. Allow %s in the policy of these credentials", describe(err), needs), fs.ErrPermission)
	}
	return describe(err)
}

// describe says what happened, without the SDK's layers of operation names and request IDs.
func describe(err error) error {
	cause := err
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		cause = fmt.Errorf("the server answered %d %s", status(err), answer.ErrorCode())
		message := strings.TrimSuffix(answer.ErrorMessage(), ".")
		if !slices.Contains([]string{"", "UnknownError", http.StatusText(status(err))}, message) { // what the SDK puts for no message
			cause = fmt.Errorf("%w: %s", cause, message)
		}
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = errors.New("the answer was cut short")
	} else if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		cause = unsent.Err
	}
	if spent, ok := errors.AsType[*retry.MaxAttemptsError](err); ok {
		return fmt.Errorf("%w, on the last of %d attempts", cause, spent.Attempt)
	}
	return cause
}
