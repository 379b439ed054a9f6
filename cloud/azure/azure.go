// Package azure lets a program use az://container/prefix, in Azure Blob Storage, wherever rowproof takes a folder.
//
// It is a package of its own so that only the programs that import it link Microsoft's client.
package azure

import (
	"context"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/rowproof/rowproof/internal/store"
)

const (
	scheme = "az"
	// hostSuffix follows an account's name in Azure's public cloud.
	hostSuffix = ".blob.core.windows.net"
)

// Enable returns a context under which rowproof's functions take az:// addresses.
// The account and its credentials come from the AZURE_* variables, or else from
// DefaultAzureCredential, and are read when an address is first used.
func Enable(ctx context.Context) context.Context {
	return store.WithConnector(ctx, scheme, connect)
}

// accounts has the clients of a run, by the name that addresses give the account, or "" for none.
type accounts struct {
	mu      sync.Mutex
	clients map[string]*service.Client
}

// connect takes a container's name, or account.blob.core.windows.net/container.
func connect(ctx context.Context, name string) (store.ObjectStore, error) {
	account, container, named := strings.Cut(name, hostSuffix+"/")
	if !named {
		account, container = "", name
	}
	a := store.PerRun[accounts](ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.clients == nil {
		a.clients = make(map[string]*service.Client)
	}
	if a.clients[account] == nil {
		found, err := readSettings().forAccount(account)
		if err != nil {
			return nil, err
		}
		client, err := found.newClient()
		if err != nil {
			return nil, err
		}
		a.clients[account] = client
	}
	return &bucket{name: name, container: a.clients[account].NewContainerClient(container)}, nil
}
