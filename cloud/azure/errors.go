package azure

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"

	"github.com/rowproof/rowproof/internal/store"
)

// operation is what a failed request was for, and the right that it needs.
type operation struct{ name, needs string }

var (
	opList   = operation{"list", "the role Storage Blob Data Reader, or a SAS with l"}
	opRead   = operation{"read", "the role Storage Blob Data Reader, or a SAS with r"}
	opWrite  = operation{"write", "the role Storage Blob Data Contributor, or a SAS with w"}
	opRemove = operation{"remove", "the role Storage Blob Data Contributor, or a SAS with d"}
)

// explain words a failed request. It leaves out the answer's own text, which may repeat a signature.
func explain(err error, needs string) error {
	if noCredentials, ok := errors.AsType[credentialsError](err); ok {
		return noCredentials
	}
	refusal, answered := errors.AsType[*azcore.ResponseError](err)
	if !answered {
		return store.Unanswered(err)
	}
	name := refusal.ErrorCode
	if name == "" {
		name = http.StatusText(refusal.StatusCode)
	}
	answer := fmt.Errorf("the server answered %d %s", refusal.StatusCode, name)
	switch bloberror.Code(refusal.ErrorCode) {
	case bloberror.ContainerNotFound:
		return errors.New("there is no such container. Check the names of the container and the account")
	case bloberror.BlobArchived, bloberror.BlobBeingRehydrated:
		return errors.New("the blob is archived. Move it to another tier first: az storage blob set-tier")
	case bloberror.AuthorizationPermissionMismatch: // a wrong key and a firewall give a 403 too, but for every blob
		return store.Mark(fmt.Errorf("%w. Give these credentials %s", answer, needs), fs.ErrPermission)
	}
	if refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden {
		return fmt.Errorf("%w. Check that the key or the token in the AZURE_* variables is current, and that the account's firewall admits this machine", answer)
	}
	return answer
}
