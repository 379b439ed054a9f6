//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// commandMySQL gives a database on a server that has made its own certificates, as MariaDB does not.
func commandMySQL(a *trial) (s *testserver.Server, db, authority string) {
	s = fleet.One(a.T)
	if s.MariaDB() {
		a.Skip("MariaDB has no certificate")
	}
	return s, s.Database(a, oneTable), filepath.Join(s.Value(a, "SELECT @@datadir"), "ca.pem")
}

func commandConnectTrials() map[string]func(*trial) {
	file := func(a *trial, text string) string {
		return fixture.Folder(a, map[string]string{"a file": text}) + "/a file"
	}
	return map[string]func(*trial){
		"To give a password": func(a *trial) {
			s := fleet.One(a.T)
			db := s.Database(a, oneTable)
			a.finds(2, "checksum", strings.Replace(s.User(a, db, "SELECT ON "+db+".*"), ":"+testserver.Password, "", 1))
			a.commandWithFile(0, file(a, testserver.Password))
		},
		"grant access: GRANT SELECT": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "checksum", s.User(a, s.Database(a, oneTable)))
			s.Exec(a, a.printed(`(GRANT .*)`))
			a.clears(0)
		},
		"To encrypt the connection": func(a *trial) {
			s, db, _ := commandMySQL(a)
			// The tests' own connections are not encrypted, so only one that is open already can undo the setting.
			open := s.Conn(a)
			set := func(value string) {
				_, err := open.ExecContext(context.WithoutCancel(a.Context()), "SET GLOBAL require_secure_transport = "+value)
				require.NoError(a, err)
			}
			set("ON")
			defer set("OFF")
			a.finds(2, "checksum", s.URL(db), "--ssl-mode", "DISABLED")
			a.follow(0)
		},
		"To trust the authority": func(a *trial) {
			dir := certificates(a.T)
			s := testserver.Start(a, "--ssl-ca="+dir+"/ca.pem", "--ssl-cert="+dir+"/server.pem", "--ssl-key="+dir+"/server-key.pem")
			source := s.URL(s.Database(a, oneTable))
			a.finds(2, "checksum", source, "--ssl-mode", "VERIFY_IDENTITY")
			a.commandWithFile(0, dir+"/ca.pem")
			misnamed := run(a.T, 2, "checksum", strings.Replace(source, "127.0.0.1", "localhost", 1), "--ssl-mode", "VERIFY_IDENTITY", "--ssl-ca", dir+"/ca.pem")
			assert.Contains(a, misnamed.stderr.String(), "Put a name that the certificate has in the address")
		},
		"TLS is too old": func(a *trial) {
			commandMySQL(a)
			// Go has no cipher of this family.
			s := testserver.Start(a, "--tls-version=TLSv1.2", "--ssl-cipher=DHE-RSA-AES128-GCM-SHA256")
			a.finds(2, "checksum", s.URL(s.Database(a, oneTable)))
			a.follow(0)
		},
		"needs the certificate of an authority": func(a *trial) {
			s, db, authority := commandMySQL(a)
			a.finds(2, "checksum", s.URL(db), "--ssl-mode", "VERIFY_CA")
			a.commandWithFile(0, authority)
		},
		"no list of revoked certificates": func(a *trial) {
			s, db, authority := commandMySQL(a)
			a.finds(2, "checksum", s.URL(db), "--ssl-ca", authority, "--defaults-file", file(a, "[client]\nssl-crl=revoked.pem"))
			a.commandWithFile(0, file(a, "[client]"))
		},
		"Protect the file": func(a *trial) {
			s := fleet.One(a.T)
			options := file(a, "[client]")
			require.NoError(a, os.Chmod(options, 0o666))
			a.finds(2, "checksum", s.URL(s.Database(a, oneTable)), "--defaults-file", options)
			startProgram(a.T, "sh", "-c", a.printed(`(chmod .*)`)).expect(a.T, 0)
			a.clears(0)
		},
	}
}
