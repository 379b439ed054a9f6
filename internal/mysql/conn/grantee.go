package conn

import (
	"cmp"
	"context"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// Grantee is an account as GRANT names it. The zero value is one that is not known.
type Grantee string

// ParseGrantee reads what CURRENT_USER() gives.
func ParseGrantee(currentUser string) Grantee {
	at := strings.LastIndexByte(currentUser, '@')
	if at < 0 {
		return ""
	}
	return Grantee(sqltext.Name(currentUser[:at]) + "@" + sqltext.Name(currentUser[at+1:]))
}

// Grantee asks for the session's account. That only serves a message, so a failure gives the zero one.
func (s *Session) Grantee(ctx context.Context) Grantee {
	values, err := s.Values(ctx, "CURRENT_USER()")
	if err != nil {
		return ""
	}
	return ParseGrantee(values[0])
}

// Needs gives the next step for an account that lacks privileges, such as "SELECT ON db.*".
func (g Grantee) Needs(privileges string) string {
	return "Grant it: GRANT " + privileges + " TO " + cmp.Or(string(g), "the user")
}
