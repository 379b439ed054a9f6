// Package secret finds the passwords in what a user typed, so that no message repeats them.
//
// It cannot rely on a parser, because the address that gets repeated is the one that no parser understood.
package secret

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// setting is a password in the style of ODBC, libpq, a JDBC URL's options or JSON.
	// A slash before the name makes it a partition's folder instead.
	setting = regexp.MustCompile(`(?is)(?:^|[;?&,({\s"'-])(\w*(?:password|passwd|pwd|pass)["']?\s*[=:])(.+)`)
	// perconaDSN is Percona Toolkit's h=host,u=user,p=password.
	perconaDSN = regexp.MustCompile(`(?s)^[huPDS]=[^/,]*,(?:.*?,)??(p=)(.+)`)
	// oracleLogin is user/password@host:port.
	oracleLogin = regexp.MustCompile(`(?s)^\w+(/)(.+@[\w.-]+:\d+(?:/\w*)?)$`)
	// tokenOption is a token among a URL's options.
	tokenOption = regexp.MustCompile(`(?is)(?:[;?&\s]|^--)((?:[\w-]*(?:token|secret|signature)|sig|accountkey)=)(.+)`)
	// clientFlag is the mysql client's -p, alone or in a whole command line.
	clientFlag = regexp.MustCompile(`(?s)(?:^|^(?:mysql|mariadb)\w*\s(?:.*\s)?)(-p)(\S.*)`)
	// beforeHost is what stands between a user and a host, whatever became of the scheme.
	beforeHost = regexp.MustCompile(`(?s)^(?:[^@]*?:/+|[^@:]*//)?[^:]*(:.+@)`)
	// withoutHost is the same in a URL that lacks its host.
	withoutHost = regexp.MustCompile(`(?s)^[^@]*?://[^:@]*(:[^@]+)$`)
	// brokenURL has a user and a password behind a scheme that is none.
	brokenURL = regexp.MustCompile(`(?is)^(?:\w*//|(?:mysql|mariadb|postgres|postgresql|trino)/)[^/]*:.*@`)
	// strayPassword is a setting in a message that repeats only a part of an address.
	strayPassword = regexp.MustCompile(`(?i)(^|[;?&,({\s"'-])(\w*(?:password|passwd|pwd))=[^\s*]\S*`)
)

// IsMistypedAddress reports whether text is another program's way to name a server, or a URL with a broken scheme.
func IsMistypedAddress(text string) bool {
	isJDBC := strings.HasPrefix(strings.ToLower(text), "jdbc:")
	return isJDBC || setting.MatchString(text) || perconaDSN.MatchString(text) || clientFlag.MatchString(text) || brokenURL.MatchString(text)
}

// Masks hides the passwords that it has been shown. The zero value is ready.
type Masks struct {
	// pairs has each password, with the text around it, and then its mask.
	pairs []string
}

// Add finds the passwords in arguments, variables and the like.
func (m *Masks) Add(texts ...string) {
	for _, text := range texts {
		m.addSettings(text)
		if found := beforeHost.FindStringSubmatch(text); found != nil {
			m.add(found[1], ":***@")
		}
		if found := withoutHost.FindStringSubmatch(text); found != nil {
			m.add(found[1], ":***")
		}
	}
}

// addSettings hides all that follows a password's name, since where the value ends depends on the syntax that was meant.
func (m *Masks) addSettings(text string) {
	for _, shape := range []*regexp.Regexp{setting, perconaDSN, oracleLogin, tokenOption, clientFlag} {
		found := shape.FindStringSubmatch(text)
		if found == nil {
			continue
		}
		name, rest := found[1], found[2]
		m.add(name+rest, name+"***")
		// With an @ in the password, the shorter mask of beforeHost would start first, and leave the end bare.
		if around := beforeHost.FindStringSubmatchIndex(text); around != nil && strings.Contains(rest, "@") {
			m.add(text[around[2]:], ":***")
		}
	}
}

// add also covers the password as %q prints it.
func (m *Masks) add(password, mask string) {
	if strings.HasPrefix(password, "://") { // a URL with a user alone
		return
	}
	quoted := strconv.Quote(password)
	m.pairs = append(m.pairs, password, mask, quoted[1:len(quoted)-1], mask)
}

// Hide masks the passwords in a message.
func (m *Masks) Hide(message string) string {
	message = strings.NewReplacer(m.pairs...).Replace(message)
	return strayPassword.ReplaceAllString(message, "$1$2=***")
}
