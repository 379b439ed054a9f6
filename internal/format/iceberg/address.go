package iceberg

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/usertext"
)

// TokenVariable holds a catalog's bearer token.
const TokenVariable = "ROWPROOF_ICEBERG_TOKEN"

const (
	schemePrefix = "iceberg+"
	addressForm  = "iceberg+https://HOST/NAMESPACE[/TABLE]"
)

// IsCatalog reports whether a URL's scheme is that of a REST catalog.
func IsCatalog(scheme string) bool {
	return strings.EqualFold(scheme, schemePrefix+"https") || strings.EqualFold(scheme, schemePrefix+"http")
}

// catalogAddress is what the user typed. No error repeats it, since a secret may have been put in it.
type catalogAddress struct {
	// origin has the scheme and the host alone.
	origin    url.URL
	namespace []string
	// table is empty for all of the namespace's.
	table string

	base, warehouse, tokenFile, service, region string
}

func parseAddress(text string) (*catalogAddress, error) {
	parsed, err := url.Parse(text)
	if err != nil || !IsCatalog(parsed.Scheme) || parsed.Hostname() == "" || parsed.Fragment != "" {
		return nil, errors.New("an Iceberg catalog's address is " + addressForm)
	}
	if parsed.User != nil {
		return nil, errors.New("an Iceberg catalog's address takes no user or password. Put a token in " + TokenVariable)
	}
	a := &catalogAddress{origin: url.URL{Scheme: strings.TrimPrefix(parsed.Scheme, schemePrefix), Host: parsed.Host}}
	if err := a.setOptions(parsed.RawQuery); err != nil {
		return nil, err
	}
	return a, a.setNames(parsed.EscapedPath())
}

// setNames splits the path before it undoes the escapes, so that %2E is a dot within a name.
func (a *catalogAddress) setNames(path string) error {
	errForm := errors.New("an Iceberg catalog's address is " + addressForm + ". Join a namespace's levels with dots, and give the catalog's own path as ?base=/PATH")
	namespace, table, _ := strings.Cut(strings.Trim(path, "/"), "/")
	for level := range strings.SplitSeq(namespace, ".") {
		name, err := url.PathUnescape(level)
		if err != nil || name == "" {
			return errForm
		}
		a.namespace = append(a.namespace, name)
	}
	var err error
	if a.table, err = url.PathUnescape(table); err != nil || strings.Contains(table, "/") {
		return errForm
	}
	return nil
}

func (a *catalogAddress) setOptions(query string) error {
	given, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("the Iceberg catalog's options cannot be read. Write ?NAME=VALUE&NAME=VALUE, with %25 for % and %3B for a semicolon")
	}
	options := map[string]*string{"base": &a.base, "warehouse": &a.warehouse, "token-file": &a.tokenFile, "sigv4": &a.service, "region": &a.region}
	for name, values := range given {
		option := options[name]
		switch {
		case name == "token":
			return errors.New("an Iceberg catalog's address takes no token. Put it in " + TokenVariable)
		case option == nil:
			return fmt.Errorf("an Iceberg catalog has no option %.20q. The options are base, warehouse, token-file, sigv4 and region", name)
		case len(values) != 1 || values[0] == "":
			return fmt.Errorf("the Iceberg catalog's option %s takes one value", name)
		}
		*option = values[0]
	}
	switch {
	case (a.service == "") != (a.region == ""):
		return errors.New("the Iceberg catalog's options sigv4 and region go together, as in ?sigv4=glue&region=us-east-1")
	case a.service != "" && a.tokenFile != "":
		return errors.New("an Iceberg catalog takes sigv4 or token-file, not both")
	}
	return nil
}

// token gives "" if there is none to send.
func (a *catalogAddress) token() (string, error) {
	if a.service != "" {
		return "", nil
	}
	origin, text := TokenVariable, os.Getenv(TokenVariable)
	if a.tokenFile != "" {
		var err error
		origin = usertext.Resolve("", a.tokenFile)
		if text, err = usertext.Read(origin); err != nil {
			return "", fmt.Errorf("the Iceberg catalog's token-file: %w", err)
		}
	}
	token := strings.TrimSpace(text)
	unfit := slices.ContainsFunc([]byte(token), func(c byte) bool { return c <= ' ' || c > '~' })
	if unfit || token == "" && a.tokenFile != "" {
		return "", fmt.Errorf("%s must hold the bearer token alone, on one line", origin)
	}
	return token, nil
}

// isPrivate reports whether nobody on the network can read a request.
func (a *catalogAddress) isPrivate() bool {
	ip, err := netip.ParseAddr(a.origin.Hostname())
	return a.origin.Scheme == "https" || a.origin.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}
