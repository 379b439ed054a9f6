package azure

import (
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

var (
	fleet testserver.Fleet
	cloud = storetest.Cloud{Emulator: fleet.Azure, Connect: connect}
)

func TestMain(m *testing.M) {
	defer fleet.Stop()
	if err := fleet.AzureForExamples(context.Background()); err != nil {
		panic(err)
	}
	m.Run()
}

func TestSuite(t *testing.T) { cloud.Run(t) }

func useToken(t *testing.T, token string) {
	t.Setenv("AZURE_STORAGE_KEY", "")
	t.Setenv("AZURE_STORAGE_SAS_TOKEN", token)
}

func TestEachWayToSignIn(t *testing.T) {
	for name, signIn := range map[string]func(t *testing.T, endpoint string){
		"a token":                    func(t *testing.T, _ string) { useToken(t, testserver.AzureToken("rwdl")) },
		"a token as a portal has it": func(t *testing.T, _ string) { useToken(t, "?"+testserver.AzureToken("rwdl")+"\r\n") },
		"a connection string": func(t *testing.T, endpoint string) {
			t.Setenv("AZURE_STORAGE_KEY", "d3Jvbmc=")
			t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName="+testserver.AzureAccount+";AccountKey="+testserver.AzureKey+";BlobEndpoint="+endpoint+";")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := cloud.NewPlace(t)
			signIn(t, "http://"+fleet.Azure(t).Addr+"/"+testserver.AzureAccount)
			storetest.Fill(t, p)
		})
	}
}

// A reader of exports passes over a folder that is forbidden, so no other refusal may read as that.
func TestOnlyAMissingPermissionIsForbidden(t *testing.T) {
	p := cloud.NewPlace(t)
	p.Put("file", "x")
	t.Setenv("AZURE_STORAGE_KEY", "d3Jvbmc=")
	_, err := p.Path().List(t.Context())
	assert.ErrorContains(t, err, "Check that the key")
	assert.False(t, store.Forbidden(err))

	useToken(t, testserver.AzureToken("rl"))
	_, err = p.Path().Join("file").ReadFile(t.Context(), 9)
	require.NoError(t, err)
	_, err = p.Path().Join("new").Claim(t.Context(), storetest.Rules())
	assert.ErrorContains(t, err, "a SAS with w")
	assert.True(t, store.Forbidden(err))
}

func TestABadSettingIsNamedAndNotRepeated(t *testing.T) {
	for variable, value := range map[string]string{
		"AZURE_STORAGE_CONNECTION_STRING": "AccountKey=hunter2",
		"AZURE_STORAGE_ACCOUNT":           "hunter2==",
		"AZURE_STORAGE_KEY":               "hunter2!",
		"AZURE_STORAGE_SERVICE_ENDPOINT":  "hunter2",
	} {
		t.Run(variable, func(t *testing.T) {
			fleet.Azure(t)
			t.Setenv(variable, value)
			_, err := connect(t.Context(), testserver.Bucket)
			require.ErrorContains(t, err, variable)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestWithoutAKeyTheDefaultChainIsAsked(t *testing.T) {
	p := cloud.NewPlace(t)
	t.Setenv("AZURE_STORAGE_SERVICE_ENDPOINT", "https://"+fleet.Azure(t).Addr)
	t.Setenv("AZURE_STORAGE_KEY", "")
	_, err := p.Path().List(t.Context())
	assert.ErrorContains(t, err, "there are no Azure credentials")
	assert.ErrorContains(t, err, "EnvironmentCredential")
	assert.NotContains(t, err.Error(), "\n")
}

// Go's client puts the whole URL in the error of a request that got no answer.
func TestARequestThatFailsDoesNotShowItsToken(t *testing.T) {
	p := cloud.NewPlace(t)
	fleet.Azure(t).Front(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, r.URL.String(), http.StatusTemporaryRedirect)
	})
	token := testserver.AzureToken("rl")
	useToken(t, token)
	_, err := p.Path().List(policy.WithRetryOptions(t.Context(), policy.RetryOptions{MaxRetries: -1}))
	require.ErrorContains(t, err, "redirects")
	fields, _ := url.ParseQuery(token)
	assert.NotContains(t, err.Error(), url.QueryEscape(fields.Get("sig")))
}

func TestAnAddressThatNamesItsAccount(t *testing.T) {
	e := fleet.Azure(t)
	address := e.Prefix()
	e.Put(t, address+"/file", "x")
	objects, err := connect(t.Context(), testserver.AzureAccount+hostSuffix+"/"+testserver.Bucket)
	require.NoError(t, err)
	content, _, err := objects.Get(t.Context(), strings.TrimPrefix(address, "az://"+testserver.Bucket+"/")+"/file")
	require.NoError(t, err)
	assert.Equal(t, "x", string(content))

	settingsFor := func(account string) settings {
		found, err := readSettings().forAccount(account)
		require.NoError(t, err)
		return found
	}
	assert.Equal(t, settings{account: "other"}, settingsFor("other"), "it gets no secret of the first, and not its endpoint")
	t.Setenv("AZURE_STORAGE_ACCOUNT", "")
	_, err = readSettings().forAccount("other")
	assert.ErrorContains(t, err, "which account")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "BlobEndpoint=https://first.blob.core.windows.net/;SharedAccessSignature=sig=x")
	assert.Equal(t, settings{account: "other"}, settingsFor("other"))
	assert.NotEmpty(t, settingsFor("first").connectionString)
}

func TestTheBlobsThatStandForFoldersAreNoFiles(t *testing.T) {
	e := fleet.Azure(t)
	address := e.Prefix()
	for _, folder := range []string{"", "/empty", "/full"} {
		e.PutWith(t, address+folder, "", http.Header{"X-Ms-Meta-hdi_isfolder": {"true"}})
	}
	e.Put(t, address+"/full/file", "")
	for _, preload := range []bool{false, true} {
		root := cloud.Path(t, address)
		if preload {
			require.NoError(t, root.Preload(t.Context()))
		}
		entries, err := root.List(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []store.Info{{Name: "empty", IsDir: true}, {Name: "full", IsDir: true}}, entries)
	}
	_, err := cloud.Path(t, address+"/empty").Stat(t.Context())
	assert.ErrorIs(t, err, fs.ErrNotExist)

	for _, name := range []string{"empty", "full", "full/file"} {
		cloud.Path(t, address).RemoveIfEmpty(t.Context(), name)
	}
	assert.Equal(t, []string{"full", "full/file"}, e.Keys(t, address))
}
