package conn

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// deniedAccount finds the account that the server matched, which only its refusal tells.
var deniedAccount = regexp.MustCompile(`for user ('[^']*'@'[^']*') to database`)

// connectAdvice gives the sentence that ends the error of a failed connection, or "".
func connectAdvice(address Address, err error) string {
	switch Code(err) {
	case CodeAccessDenied:
		if address.config.Passwd == "" {
			return ". To give a password: --password-file FILE"
		}
		return ". Check the user and the password"
	case codeDatabaseDenied, codeUnknownDatabase:
		// A user who has no grant on a database is not told whether it exists.
		if account := deniedAccount.FindStringSubmatch(err.Error()); account != nil {
			return ". If the database's name is right, grant access: GRANT SELECT ON " + sqltext.Name(address.Database()) + ".* TO " + account[1]
		}
		return ". Check the database's name in the address"
	case codeSecureOnlyRequired:
		return ". To encrypt the connection: --ssl-mode REQUIRED"
	}
	if Full(err) {
		return ". Allow rowproof five connections or more: it needs two to read, and four to rewind"
	}
	if advice := tlsAdvice(err); advice != "" {
		return advice
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, context.DeadlineExceeded) {
		return ". Check the host and the port, and that the server is up"
	}
	return ""
}

func tlsAdvice(err error) string {
	_, isMisnamed := errors.AsType[x509.HostnameError](err)
	_, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	// The alerts of crypto/tls have no exported type.
	_, alert, isAlert := strings.Cut(err.Error(), "tls: ")
	switch {
	case isMisnamed:
		return ". Put a name that the certificate has in the address"
	case isInvalid:
		return ". Give the server a valid certificate"
	case errors.Is(err, errUntrusted):
		return ". To trust the authority that signed it: --ssl-ca FILE"
	case errors.Is(err, mysql.ErrNoTLS):
		return ". Give the server a certificate, with ssl_cert and ssl_key under [mysqld]"
	case isAlert && strings.Contains(alert, "certificate"):
		return ". Check the client's certificate and its key"
	case isAlert:
		return ". If the server's TLS is too old, connect without encryption: --ssl-mode DISABLED"
	}
	return ""
}
