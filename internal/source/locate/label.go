package locate

import (
	"strings"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// Label names the place for a report: a path, or a server and its database with no user, password or option.
func (a Address) Label() string {
	if a.errPath != nil {
		return ""
	}
	if a.IsMySQL() {
		return mysqlLabel(a.text)
	}
	if !a.server {
		return a.text
	}
	_, rest, isURL := strings.Cut(a.text, "://")
	if !isURL || a.scheme == "" {
		return ""
	}
	at := strings.LastIndexByte(rest, '@')
	// The last "@" may end a password or stand in an option's value, so what follows it may be a secret.
	if strings.ContainsAny(rest[:at+1], "?;") {
		return a.scheme + "://"
	}
	place := rest[at+1:]
	if end := strings.IndexAny(place, "?;#&= "); end >= 0 {
		place = place[:end]
	}
	return a.scheme + "://" + place
}

// mysqlLabel goes by the parsed address, since an option file may have supplied the host.
func mysqlLabel(text string) string {
	parsed, err := conn.ParseAddress(text)
	if err != nil {
		return ""
	}
	login := parsed.String()
	server := login[strings.LastIndexByte(login, '@')+1:]
	if strings.HasPrefix(server, "/") {
		server = "unix(" + server + ")"
	}
	return "mysql://" + server + "/" + parsed.Database()
}
