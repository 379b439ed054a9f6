package conn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/base/usertext"
	"github.com/rowproof/rowproof/internal/mysql/optionfile"
)

// The options that an address may have beside the driver's. Each means what it does to the mysql client.
const (
	OptionDefaultsFile = "defaults-file"
	OptionPasswordFile = "password-file"
	OptionSocket       = "socket"
	OptionSSLMode      = "ssl-mode"
	OptionSSLCA        = "ssl-ca"
	OptionSSLCert      = "ssl-cert"
	OptionSSLKey       = "ssl-key"
)

// Options lists them.
func Options() []string {
	return []string{OptionDefaultsFile, OptionPasswordFile, OptionSocket, OptionSSLMode, OptionSSLCA, OptionSSLCert, OptionSSLKey}
}

func optionName(spelled string) string { return strings.ToLower(strings.ReplaceAll(spelled, "_", "-")) }

// The driver sends any other option as SET name = value, before the session is read-only.
var (
	credential      = regexp.MustCompile(`(?i)^(user|username|uid|pass|passwd|password|pwd)$`)
	sessionVariable = regexp.MustCompile(`^\w+=([\w.+-]+|'[^'\\]*'|"[^"\\]*")$`)
)

// complete fills in what the address leaves open: from its options, then its option file, then MYSQL_PWD.
func (l *location) complete() error {
	config, own := l.config, make(map[string]string)
	for name, value := range config.Params {
		switch option := optionName(name); {
		case own[option] != "":
			return fmt.Errorf("the address has %s twice", option)
		case slices.Contains(Options(), option):
			own[option] = value
			delete(config.Params, name)
		case credential.MatchString(name):
			return errors.New("the address has a user or a password after its ?. " + addressForms)
		case !sessionVariable.MatchString(name + "=" + value):
			return errors.New("an option after the ? in the address is unknown, and cannot be set as a session variable. Check its spelling and its quotes")
		}
	}
	filed, err := readOptionFile(own[OptionDefaultsFile])
	if err != nil {
		return err
	}
	if config.User = cmp.Or(config.User, filed["user"]); config.User == "" {
		return errors.New("neither the address nor an option file names a user. " + addressForms)
	}
	if file := own[OptionPasswordFile]; file != "" && config.Passwd == "" {
		if config.Passwd, err = usertext.Password(file); err != nil {
			return err
		}
	}
	if password, set := filed["password"]; set {
		config.Passwd = cmp.Or(config.Passwd, password)
	} else {
		config.Passwd = cmp.Or(config.Passwd, os.Getenv("MYSQL_PWD"))
	}
	if !l.placed {
		l.place(own[OptionSocket], filed)
	}
	config.ConnectionAttributes = strings.TrimSuffix("program_name:"+programName+","+config.ConnectionAttributes, ",")
	return secure(config, own, filed)
}

const programName = "rowproof"

// place chooses the server. localhost with no port means the socket, if one is known.
func (l *location) place(socket string, filed map[string]string) {
	host := cmp.Or(l.host, filed["host"], "localhost")
	switch {
	case l.port != "":
		socket = ""
	case socket != "":
		host = cmp.Or(l.host, "localhost")
	case !strings.EqualFold(filed["protocol"], "tcp"):
		socket = filed[OptionSocket]
	}
	if l.config.Net, l.config.Addr = "unix", socket; socket == "" || host != "localhost" {
		l.config.Net, l.config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(l.port, filed["port"], "3306"))
	}
	if l.config.TLS != nil && l.config.TLS.ServerName == "" {
		l.config.TLS.ServerName = host
	}
}

func readOptionFile(name string) (map[string]string, error) {
	values := make(map[string]string)
	if name == "" {
		return values, nil
	}
	options, err := optionfile.Read(name, "client", "client-server", "client-mariadb", "mysql", programName)
	if err != nil {
		return nil, fmt.Errorf("the option file: %w", err)
	}
	for _, o := range options {
		on := o.Bare || !slices.Contains([]string{"0", "off", "false"}, strings.ToLower(o.Value))
		switch {
		case o.Name == "sslmode":
			return nil, fmt.Errorf("the option file %s has sslmode. Write ssl-mode", name)
		case o.Name == OptionSSLMode && o.Value == "":
			return nil, fmt.Errorf("the option file %s has an ssl-mode with no value. Give it one, such as ssl-mode=REQUIRED", name)
		case o.Name == "ssl-verify-server-cert" && on: // these three are MariaDB's, and older MySQL's
			values[OptionSSLMode] = modeVerifyIdentity
		case o.Name == "skip-ssl" && on, o.Name == "ssl" && !on:
			values[OptionSSLMode] = modeDisabled
		case o.Name == "ssl":
			values["ssl"] = modeRequired
		case !o.Bare: // a bare password asks for a prompt, which nobody is there to answer
			values[o.Name] = o.Value
		}
	}
	return values, nil
}
