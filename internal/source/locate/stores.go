package locate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/local"
	"github.com/rowproof/rowproof/internal/store/s3"
)

// remoteStore is how the addresses of one scheme are read.
type remoteStore struct {
	// shape matches what follows "scheme://". Its two groups are the bucket and the key.
	shape *regexp.Regexp
	// usage is the error for an address of another shape, which may hold a secret and so is not repeated.
	usage string
	// bucket makes no request.
	bucket func(name string) store.ObjectStore
}

// stores is the list of remote stores, by scheme.
var stores = map[string]remoteStore{
	"s3": {
		shape:  regexp.MustCompile(`(?s)^([A-Za-z0-9][\w.-]{1,61}[A-Za-z0-9])(/.*)?$`),
		usage:  "an S3 address is s3://bucket/prefix. Put the keys and the endpoint in the AWS_* variables",
		bucket: s3.Bucket,
	},
	"gs": {
		shape:  regexp.MustCompile(`(?s)^([a-z0-9][a-z0-9_.-]{1,220}[a-z0-9])(/.*)?$`),
		usage:  "a Google Cloud Storage address is gs://bucket/prefix, with the bucket in lower case. Name the key's file in GOOGLE_APPLICATION_CREDENTIALS",
		bucket: store.Cloud{Scheme: "gs", Package: "github.com/rowproof/rowproof/cloud/gcs"}.Bucket,
	},
	"az": {
		shape:  regexp.MustCompile(`(?s)^((?:[a-z0-9]{3,24}\.blob\.core\.windows\.net/)?[a-z0-9][a-z0-9-]{1,61}[a-z0-9])(/.*)?$`),
		usage:  "an Azure address is az://container/prefix or az://account.blob.core.windows.net/container/prefix, in lower case up to the prefix. Put the key or the token in the AZURE_* variables",
		bucket: store.Cloud{Scheme: "az", Package: "github.com/rowproof/rowproof/cloud/azure"}.Bucket,
	},
}

// signed finds the signature of a URL that was pasted with its token. As a key, it would be repeated in messages.
var signed = regexp.MustCompile(`(?i)[?&](sig|x-amz-signature|x-goog-signature)=`)

// parsePath gives the place that text names in the store for its scheme, or else on the local disk.
func parsePath(scheme, text string) (path store.Path, remote bool, err error) {
	if meant, _, found := strings.Cut(text, ":/"); found && scheme == "" { // one slash would make a local folder of that name
		if kind, known := stores[strings.ToLower(meant)]; known {
			return store.Path{}, true, errors.New(kind.usage)
		}
	}
	kind, remote := stores[scheme]
	if !remote {
		return local.Path(text), false, nil
	}
	_, location, _ := strings.Cut(text, "://")
	found := kind.shape.FindStringSubmatch(location)
	if found == nil || signed.MatchString(location) {
		return store.Path{}, true, errors.New(kind.usage)
	}
	key := cmp.Or(strings.Trim(found[2], "/"), ".")
	if !fs.ValidPath(key) {
		return store.Path{}, true, fmt.Errorf("%s: a prefix cannot have a level that is empty, . or .. in it", text)
	}
	return store.InObjectStore(kind.bucket(found[1]), key), true, nil
}
