// Package conn opens read-only sessions on MySQL and MariaDB, and
// streams a query's rows in the digest's row form.
package conn

import (
	"errors"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/time/rate"

	"github.com/rowproof/rowproof/internal/base/work"
)

const addressForms = "Write mysql://user:password@host:port/database"

var (
	urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	dsnShape  = regexp.MustCompile(`(?s)(^|@)(tcp[46]?|unix)(\(|/)|@/|^[^/]*:.*@`)
	// passwordPair is how ODBC, JDBC and libpq give a password.
	passwordPair = regexp.MustCompile(`(?i)\b(pwd|pass|passwd|password)\s*=`)
)

// Address says which server to reach, and how. It never prints its password.
// Its copies make one run, whose connections all go to one server.
type Address struct {
	config *mysql.Config
	// limiter, if set, is shared by all the connections to it.
	limiter *rate.Limiter
	// patience is how long the server waits to hear from a session.
	patience time.Duration
	run      *run
}

// IsAddress reports whether text is shaped like a URL or a DSN, and not like
// a path. Such text may hold a password and must not be printed.
func IsAddress(text string) bool {
	return urlScheme.MatchString(text) || dsnShape.MatchString(text)
}

// ParseAddress reads a mysql:// URL or a go-sql-driver DSN, and the files that
// its options name. Its errors repeat no part of the text: in a malformed
// address any part may be the password.
func ParseAddress(text string) (Address, error) {
	var given *location
	var err error
	switch scheme := strings.ToLower(urlScheme.FindString(text)); {
	case text == "":
		err = errors.New("the server's address is empty. " + addressForms)
	case scheme == "mysql://" || scheme == "mariadb://":
		given, err = parseURL(text[len(scheme):])
	case scheme != "" || !IsAddress(text):
		err = errors.New("a server's address is needed, and this is not a MySQL address. " + addressForms)
	default:
		given, err = parseDSN(text)
	}
	if err == nil {
		err = given.refuseMisplacedPassword()
	}
	if err == nil {
		err = given.complete()
	}
	if err != nil {
		return Address{}, err
	}
	return Address{config: given.config, patience: patienceOf(given.config.Params["wait_timeout"]), run: newRun()}, nil
}

// location is what an address itself says.
type location struct {
	config *mysql.Config
	// placed is set when config has the server's place. Otherwise host and port may each be empty.
	placed     bool
	host, port string
}

// refuseMisplacedPassword looks at the parts that a later message, ours or the
// server's, may repeat. Another driver's syntax can leave a password in any of them.
func (l *location) refuseMisplacedPassword() error {
	host := l.host
	if l.placed && l.config.Net != "unix" {
		host = l.config.Addr
	}
	if strings.ContainsAny(host, "=;&,@ ") {
		return errors.New("the host in the address is not valid. " + addressForms)
	}
	printable := l.config.Clone()
	printable.Passwd, printable.Params = "", nil
	parts := []string{printable.FormatDSN(), l.config.DBName}
	for _, part := range slices.AppendSeq(parts, maps.Values(l.config.Params)) {
		if passwordPair.MatchString(part) {
			return errors.New("the address has a password out of place. " + addressForms)
		}
	}
	return nil
}

// driverConfig keeps the driver's panic at an option that it has removed from the user.
func driverConfig(dsn string) (config *mysql.Config, err error) {
	err = work.Guard(func() error {
		config, err = mysql.ParseDSN(dsn)
		return err
	})
	return config, err
}

func parseDSN(text string) (*location, error) {
	config, err := driverConfig(text)
	if err != nil || !slices.Contains([]string{"unix", "tcp", "tcp4", "tcp6"}, config.Net) {
		return nil, errors.New("the DSN or one of its options is not valid. " + addressForms)
	}
	return &location{config: config, placed: true}, nil
}

// parseURL splits at the last "@" itself, so that a password may hold "@", "/", "?" and "#".
func parseURL(text string) (*location, error) {
	at := strings.LastIndexByte(text, '@')
	rawUser, rawPassword, _ := strings.Cut(text[:max(at, 0)], ":")
	user, errUser := url.PathUnescape(rawUser)
	password, errPassword := url.PathUnescape(rawPassword)
	switch {
	case errUser != nil || errPassword != nil:
		return nil, errors.New(`the user or password in the address has a bare "%". Write it as %25`)
	case strings.ContainsAny(rawUser, "/?"):
		return nil, errors.New(`the address has an "@" after its host. Write it as %40`)
	}
	rest, err := url.Parse("mysql://" + text[at+1:])
	if err != nil || rest.Fragment != "" {
		return nil, errors.New("the host, port or database in the address is not valid. " + addressForms)
	}
	// The host is a stand-in, so that the driver takes no name for TLS from it.
	config, err := driverConfig("unix(-)/?" + strings.ReplaceAll(rest.RawQuery, "/", "%2F"))
	if err != nil {
		return nil, errors.New("an option after the ? in the address is not valid. Check it against the options of go-sql-driver/mysql")
	}
	config.User, config.Passwd, config.DBName = user, password, strings.Trim(rest.Path, "/")
	return &location{config: config, host: rest.Hostname(), port: rest.Port()}, nil
}

// WithOptions gives an address the options that it does not have itself.
func WithOptions(text string, options url.Values) string {
	start := strings.LastIndexByte(text, '@') + 1
	if !urlScheme.MatchString(text) {
		start = strings.LastIndexByte(text, '/') + 1
	}
	database, query, _ := strings.Cut(text[start:], "?")
	options = maps.Clone(options)
	for option := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(option, "=")
		options.Del(optionName(name))
	}
	return text[:start] + database + strings.TrimRight("?"+options.Encode()+"&"+query, "?&")
}

// String gives the user and the server.
func (a Address) String() string { return a.config.User + "@" + a.config.Addr }

// Same reports whether both reach one database of one server, as one user.
func (a Address) Same(other Address) bool {
	return a.String() == other.String() && a.config.DBName == other.config.DBName
}

// Limited returns the address with a limit on the bytes a second that all its connections receive. 0 is none.
func (a Address) Limited(bytesPerSecond int64) Address {
	if a.limiter = nil; bytesPerSecond > 0 {
		// A read takes at most a tenth of a second's worth, so that it never waits long.
		a.limiter = rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(bytesPerSecond/10+1, socketBytes)))
	}
	return a
}

// IsLocal reports whether the server is reached through a socket file or the loopback interface.
func (a Address) IsLocal() bool {
	host, _, _ := net.SplitHostPort(a.config.Addr)
	return a.config.Net == "unix" || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// ReadTimeout returns the address's option of that name, or 0.
func (a Address) ReadTimeout() time.Duration { return a.config.ReadTimeout }

// compressed reports whether the driver wraps each packet in another.
func (a Address) compressed() bool {
	config := a.config.Clone()
	config.Passwd = ""
	return strings.Contains(config.FormatDSN(), "compress=true")
}

// Database returns the database that the address names, or "".
func (a Address) Database() string { return a.config.DBName }
