package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/rowproof/rowproof/internal/store"
)

const (
	// The pauses between attempts double, and come to about 12 seconds in all.
	attempts                 = 8
	firstPause, longestPause = 50 * time.Millisecond, 20 * time.Second
)

// settings say where one account is, and how to sign in to it.
type settings struct {
	connectionString string
	account          string
	endpoint         string
	key              string
	token            string
}

var (
	accountName     = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	accountInString = regexp.MustCompile(`(?:^|;)(?:AccountName=|BlobEndpoint=https://)([a-z0-9]+)`)
)

// readSettings reads the variables that the az command reads, which the SDK leaves to its caller.
func readSettings() settings {
	if text := strings.TrimSpace(os.Getenv("AZURE_STORAGE_CONNECTION_STRING")); text != "" {
		s := settings{connectionString: text}
		if found := accountInString.FindStringSubmatch(text); found != nil {
			s.account = found[1]
		}
		return s
	}
	return settings{
		account:  strings.TrimSpace(os.Getenv("AZURE_STORAGE_ACCOUNT")),
		endpoint: strings.TrimSpace(os.Getenv("AZURE_STORAGE_SERVICE_ENDPOINT")),
		key:      strings.TrimSpace(os.Getenv("AZURE_STORAGE_KEY")),
		token:    strings.TrimSpace(os.Getenv("AZURE_STORAGE_SAS_TOKEN")),
	}
}

// forAccount gives the settings for the account that an address names. One account's secret never goes to another.
// Nor does its endpoint, or two addresses could lead to one place, and match.
func (s settings) forAccount(account string) (settings, error) {
	switch {
	case account == "" || account == s.account:
		return s, nil
	case s.account == "" && s != (settings{}):
		return s, errors.New("the AZURE_STORAGE_* variables do not say which account they are for. Set AZURE_STORAGE_ACCOUNT")
	}
	return settings{account: account}, nil
}

// newClient repeats no setting in its errors, since any of them may hold a misplaced secret.
func (s settings) newClient() (*service.Client, error) {
	if s.connectionString != "" {
		client, err := service.NewClientFromConnectionString(s.connectionString, clientOptions())
		if err != nil || !isEndpoint(client.URL()) {
			return nil, errors.New("AZURE_STORAGE_CONNECTION_STRING is not a storage account's connection string. Copy it again, and quote it in a shell")
		}
		return client, nil
	}
	if !accountName.MatchString(s.account) {
		return nil, errors.New("no storage account is named. Set AZURE_STORAGE_ACCOUNT to the account's name")
	}
	endpoint := cmp.Or(s.endpoint, "https://"+s.account+hostSuffix)
	if !isEndpoint(endpoint) {
		return nil, errors.New("AZURE_STORAGE_SERVICE_ENDPOINT must be a URL such as https://account.blob.core.windows.net")
	}
	switch {
	case s.key != "":
		credential, err := service.NewSharedKeyCredential(s.account, s.key)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_KEY is not an account's key, which is base64. Copy it again")
		}
		return service.NewClientWithSharedKeyCredential(endpoint, credential, clientOptions())
	case s.token != "":
		signed := endpoint + "?" + strings.TrimPrefix(s.token, "?")
		if !isEndpoint(signed) {
			return nil, errors.New("AZURE_STORAGE_SAS_TOKEN is not a shared access signature. Copy it again")
		}
		return service.NewClientWithNoCredential(signed, clientOptions())
	}
	identity, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, credentialsError{store.Unanswered(err)}
	}
	return service.NewClient(endpoint, explainedIdentity{identity}, clientOptions())
}

func isEndpoint(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func clientOptions() *service.ClientOptions {
	return &service.ClientOptions{ClientOptions: policy.ClientOptions{
		Retry:     policy.RetryOptions{MaxRetries: attempts - 1, RetryDelay: firstPause, MaxRetryDelay: longestPause},
		Transport: &http.Client{Transport: store.NewTransport()},
	}}
}

// explainedIdentity keeps only the text of a failure to get a token.
// A 403 or a 404 from the token's service must not pass for the container's answer about a blob.
type explainedIdentity struct{ azcore.TokenCredential }

func (e explainedIdentity) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := e.TokenCredential.GetToken(ctx, options)
	if err != nil {
		return token, credentialsError{store.Unanswered(err)}
	}
	return token, nil
}

type credentialsError struct{ cause error }

func (e credentialsError) Error() string {
	return fmt.Sprintf("there are no Azure credentials to use: %v. Set AZURE_STORAGE_KEY to the account's key", e.cause)
}

func (e credentialsError) Unwrap() error { return e.cause }
