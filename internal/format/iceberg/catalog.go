package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/limits"
	"github.com/rowproof/rowproof/internal/format/lake"
)

const (
	// defaultSeparator joins a namespace's levels. It is escaped, as a catalog's own is.
	defaultSeparator = "%1F"
	mostPages        = 10_000
)

// settings are those of a catalog, or of one of its tables, that we heed.
type settings struct {
	URI       string `json:"uri"`
	Prefix    string `json:"prefix"`
	Separator string `json:"namespace-separator"`
	Planning  string `json:"scan-planning-mode"`
}

// namespace is one of a REST catalog's.
type namespace struct {
	client *client
	// tables is the escaped path of its tables.
	tables   string
	planning string
}

// OpenCatalog gives the tables at iceberg+https://host/namespace[/table]. one is set if the address names a table.
// A table's metadata is asked for when it is planned.
func OpenCatalog(ctx context.Context, address string, sign Signer) (tables []lake.Table, one bool, err error) {
	parsed, err := parseAddress(address)
	if err != nil {
		return nil, false, err
	}
	n, err := openNamespace(ctx, parsed, sign)
	if err != nil {
		return nil, false, err
	}
	one = parsed.table != ""
	names := []string{parsed.table}
	if !one {
		if names, err = n.list(ctx); err != nil {
			return nil, false, err
		}
	}
	for _, name := range names {
		tables = append(tables, lake.Table{
			Namespace: strings.Join(parsed.namespace, "."),
			Name:      name,
			Plan:      func(ctx context.Context, opts lake.Options) (*lake.Plan, error) { return n.plan(ctx, name, opts) },
		})
	}
	return tables, one, nil
}

func openNamespace(ctx context.Context, address *catalogAddress, sign Signer) (*namespace, error) {
	c, err := newClient(address, sign)
	if err != nil {
		return nil, err
	}
	base := asPath((&url.URL{Path: address.base}).EscapedPath())
	query := ""
	if address.warehouse != "" {
		query = "?warehouse=" + escapeQuery(address.warehouse)
	}
	config, err := get[struct{ Defaults, Overrides settings }](ctx, c, base+"/v1/config"+query)
	if err != nil {
		return nil, err
	}
	// A catalog may move its clients to another path. Another host would be given the credentials, so we stay on ours.
	if moved, err := url.Parse(config.Overrides.URI); err == nil && moved.Scheme == address.origin.Scheme && moved.Host == address.origin.Host {
		base = asPath(moved.EscapedPath())
	}
	prefix := asPath(cmp.Or(config.Overrides.Prefix, config.Defaults.Prefix))
	separator := cmp.Or(config.Overrides.Separator, config.Defaults.Separator, defaultSeparator)
	var levels []string
	for _, level := range address.namespace {
		levels = append(levels, url.PathEscape(level))
	}
	return &namespace{
		client:   c,
		tables:   base + "/v1" + prefix + "/namespaces/" + strings.Join(levels, reescape(separator)) + "/tables",
		planning: cmp.Or(config.Overrides.Planning, config.Defaults.Planning),
	}, nil
}

// asPath gives each level a slash before it, and escapes what a catalog left bare.
func asPath(text string) string {
	var path strings.Builder
	for level := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		path.WriteString("/" + reescape(level))
	}
	return path.String()
}

// reescape keeps text that is escaped already as it is, since a catalog may route by the exact spelling.
func reescape(text string) string {
	bare := strings.ReplaceAll(text, "%", "")
	if _, err := url.PathUnescape(text); err == nil && url.PathEscape(bare) == bare {
		return text
	}
	return url.PathEscape(text)
}

// escapeQuery spells a space as a signature does.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// list gives the names of the tables, in order.
func (n *namespace) list(ctx context.Context) ([]string, error) {
	type page struct {
		Identifiers []struct{ Name string }
		Next        string `json:"next-page-token"`
	}
	names := make(map[string]bool)
	query := ""
	for range mostPages {
		answer, err := get[page](ctx, n.client, n.tables+query)
		if err != nil {
			return nil, err
		}
		for _, table := range answer.Identifiers {
			if table.Name == "" {
				return nil, errors.New("the Iceberg catalog lists a table with no name")
			}
			names[table.Name] = true
		}
		next := "?pageToken=" + escapeQuery(answer.Next)
		switch {
		case len(names) > limits.List:
			return nil, limits.Exceeded("the Iceberg namespace", limits.List, "tables")
		case answer.Next == "" && len(names) == 0:
			return nil, fmt.Errorf("the Iceberg namespace %s has no tables", strings.Join(n.client.address.namespace, "."))
		case answer.Next == "":
			return slices.Sorted(maps.Keys(names)), nil
		case next == query:
			return nil, errors.New("the Iceberg catalog gives the same page of tables again. Name one table")
		}
		query = next
	}
	return nil, limits.Exceeded("the Iceberg catalog's list of tables", mostPages, "pages")
}

func (n *namespace) plan(ctx context.Context, name string, opts lake.Options) (*lake.Plan, error) {
	type loaded struct {
		Location string `json:"metadata-location"`
		Metadata json.RawMessage
		Config   settings
	}
	answer, err := get[loaded](ctx, n.client, n.tables+"/"+url.PathEscape(name))
	if err != nil {
		return nil, err
	}
	// Such a catalog may hide rows or files, so its metadata is not what its readers see.
	if mode := cmp.Or(answer.Config.Planning, n.planning, "client"); !strings.EqualFold(mode, "client") {
		return nil, fmt.Errorf("the catalog has the scan-planning-mode %.20q, and rowproof only plans a scan itself. Name the table's metadata file instead", mode)
	}
	if answer.Metadata == nil {
		return nil, errors.New("the catalog's answer has no metadata")
	}
	table, err := parseMetadata(answer.Metadata, lake.Stored{Name: cmp.Or(answer.Location, "the catalog's metadata")})
	if err != nil {
		return nil, err
	}
	if table.Location == "" {
		return nil, table.unsound("it has no location")
	}
	root, err := opts.Path(lake.PlainAddress(table.Location))
	if err != nil {
		return nil, err
	}
	return planTable(ctx, table, root, table.Location, opts)
}
