package conn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The values of ssl-mode.
const (
	modeDisabled       = "DISABLED"
	modePreferred      = "PREFERRED"
	modeRequired       = "REQUIRED"
	modeVerifyCA       = "VERIFY_CA"
	modeVerifyIdentity = "VERIFY_IDENTITY"
)

// secure sets up TLS from an address's own options and those of its option file.
func secure(config *mysql.Config, own, filed map[string]string) (err error) {
	option := func(name string) string { return cmp.Or(own[name], filed[name]) }
	if config.TLSConfig != "" {
		if own[OptionSSLMode]+own[OptionSSLCA]+own[OptionSSLCert]+own[OptionSSLKey] != "" {
			return errors.New("TLS is set twice, by tls= in the address and by an ssl- option. Remove tls= from the address")
		}
		return nil
	}
	mode, authority := strings.ToUpper(strings.ReplaceAll(option(OptionSSLMode), "-", "_")), cmp.Or(option(OptionSSLCA), filed["ssl-capath"])
	if mode == "" && authority != "" {
		mode = modeVerifyCA
	}
	// Go checks the chain and the name together, so verify does each as the mode asks.
	settings := &tls.Config{InsecureSkipVerify: true}
	host, _, _ := net.SplitHostPort(config.Addr) // a socket has none
	switch mode = cmp.Or(mode, filed["ssl"], modePreferred); {
	case mode == modeDisabled, mode == modePreferred && config.Net == "unix":
		return nil
	case mode == modePreferred:
		config.AllowFallbackToPlaintext = true
	case mode == modeRequired:
	case filed["ssl-crl"]+filed["ssl-crlpath"] != "":
		return errors.New("the option file has ssl-crl, and rowproof checks no list of revoked certificates. To use an option file without ssl-crl: --defaults-file FILE")
	case mode == modeVerifyCA && authority == "":
		return errors.New("ssl-mode VERIFY_CA needs the certificate of an authority. To name its file: --ssl-ca FILE")
	case mode == modeVerifyCA:
		settings.VerifyConnection, err = verifier(authority, "")
	case mode == modeVerifyIdentity:
		settings.VerifyConnection, err = verifier(authority, cmp.Or(host, "localhost"))
	default:
		return errors.New("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	if certificate, key := option(OptionSSLCert), option(OptionSSLKey); certificate+key != "" && err == nil {
		pair, errPair := tls.LoadX509KeyPair(cmp.Or(certificate, key), cmp.Or(key, certificate))
		if errPair != nil {
			return fmt.Errorf("ssl-cert and ssl-key: %w", errPair)
		}
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	settings.ServerName, config.TLS = host, settings
	return err
}

// readAuthorities reads a file, or for ssl-capath all those of a folder.
func readAuthorities(name string) (all []byte, _ error) {
	entries, err := os.ReadDir(name)
	if err != nil {
		return os.ReadFile(name)
	}
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(name, entry.Name())) // one that is left out is only not trusted
		all = append(append(all, text...), '\n')
	}
	return all, nil
}

// errUntrusted marks a server's certificate that failed our check.
var errUntrusted = errors.New("the server's certificate is not trusted")

// verifier checks a certificate against the authorities in a file, or else the system's, and against a host if one is given.
func verifier(authority, host string) (func(tls.ConnectionState) error, error) {
	var roots *x509.CertPool
	if authority != "" {
		text, err := readAuthorities(authority)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("ssl-ca: %s holds no certificate in PEM form", authority)
		}
	}
	return func(state tls.ConnectionState) error {
		leaf, opts := state.PeerCertificates[0], x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), DNSName: host}
		for _, certificate := range state.PeerCertificates[1:] {
			opts.Intermediates.AddCert(certificate)
		}
		// The mysql client still accepts the common name of a certificate that lists no others.
		if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 && strings.EqualFold(leaf.Subject.CommonName, host) {
			opts.DNSName = ""
		}
		if _, err := leaf.Verify(opts); err != nil {
			return fmt.Errorf("%w: %w", errUntrusted, err)
		}
		return nil
	}, nil
}
