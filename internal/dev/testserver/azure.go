package testserver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// The account that Azurite always has, and its published key.
const (
	AzureAccount = "devstoreaccount1"
	AzureKey     = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
)

// Azure returns the fleet's Azurite, and points the test's AZURE_* variables at it.
func (f *Fleet) Azure(t *testing.T) *Emulator {
	t.Helper()
	return use(t, &f.azure, azurite{})
}

// AzureForExamples is like Azure, for code that cannot have a testing.T.
func (f *Fleet) AzureForExamples(ctx context.Context) error {
	return useForExamples(ctx, &f.azure, azurite{})
}

// AzureToken gives a shared access signature for the account, with permissions such as "rl".
func AzureToken(permissions string) string {
	const version, services, resources, expiry = "2019-12-12", "b", "sco", "2200-01-01T00:00:00Z"
	key, _ := base64.StdEncoding.DecodeString(AzureKey)
	signature := hmac.New(sha256.New, key)
	signature.Write([]byte(strings.Join([]string{AzureAccount, permissions, services, resources, "", expiry, "", "", version, ""}, "\n")))
	return url.Values{
		"sv": {version}, "ss": {services}, "srt": {resources}, "sp": {permissions}, "se": {expiry},
		"sig": {base64.StdEncoding.EncodeToString(signature.Sum(nil))},
	}.Encode()
}

type azurite struct{}

func (azurite) scheme() string { return "az" }

func (azurite) command(port string) (variable, program string, args []string) {
	return "ROWPROOF_TEST_AZURITE", "azurite-blob", []string{
		"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent",
	}
}

func (azurite) variables(addr string) map[string]string {
	return map[string]string{
		"AZURE_STORAGE_ACCOUNT": AzureAccount, "AZURE_STORAGE_KEY": AzureKey, "AZURE_STORAGE_SERVICE_ENDPOINT": "http://" + addr + "/" + AzureAccount,
		"AZURE_STORAGE_CONNECTION_STRING": "", "AZURE_STORAGE_SAS_TOKEN": "",
		// Without a key, the default chain then asks no host and runs no program.
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential", "AZURE_TENANT_ID": "",
	}
}

// azureTarget gives the signed path and query for a key, or for the container if that is "".
func azureTarget(key string) string {
	path := strings.TrimSuffix("/"+AzureAccount+"/"+Bucket+"/"+url.PathEscape(key), "/")
	return path + "?" + AzureToken("rwdlc")
}

func (azurite) createBucket() call {
	return call{method: http.MethodPut, target: azureTarget("") + "&restype=container"}
}

func (azurite) put(key, content string, header http.Header) call {
	header = header.Clone()
	header.Set("X-Ms-Blob-Type", "BlockBlob")
	if encoding := header.Get("Content-Encoding"); encoding != "" {
		header.Del("Content-Encoding")
		header.Set("X-Ms-Blob-Content-Encoding", encoding)
	}
	return call{method: http.MethodPut, target: azureTarget(key), header: header, body: content}
}

func (azurite) remove(key string) call {
	return call{method: http.MethodDelete, target: azureTarget(key)}
}

func (azurite) list(prefix string) call {
	return call{method: http.MethodGet, target: azureTarget("") + "&restype=container&comp=list&prefix=" + url.QueryEscape(prefix)}
}

func (azurite) keysIn(listing []byte) ([]string, error) {
	var page struct {
		Names []string `xml:"Blobs>Blob>Name"`
	}
	err := xml.Unmarshal(listing, &page)
	return page.Names, err
}
