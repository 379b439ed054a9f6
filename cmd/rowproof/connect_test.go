//go:build unix

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const oneTable = "CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a')"

func TestEachWayToGiveAPassword(t *testing.T) {
	const password = `hunter2@/%#" x`
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, oneTable)
		s.Exec(t, "CREATE USER dba IDENTIFIED BY '"+password+"'; GRANT SELECT ON *.* TO dba; CREATE USER dba@localhost IDENTIFIED BY '"+password+"'; GRANT SELECT ON *.* TO dba@localhost")
		host, port, _ := strings.Cut(s.Addr, ":")
		options := "[client]\r\nuser=dba\r\npassword='" + password + "' # why\r\nhost=" + host + "\r\nport=" + port
		dir := fixture.Folder(t, map[string]string{"password": password + "\n", "wrong": "hunter2", "client.cnf": options, "home/.my.cnf": options})
		file := func(name string) string { return filepath.Join(dir, name) }
		bare, out := "mysql://dba@"+s.Addr+"/"+db, filepath.Join(t.TempDir(), "out")

		var printed []*process
		try := func(exit int, args ...string) { printed = append(printed, run(t, exit, args...)) }
		try(0, "checksum", "mysql://dba:"+strings.ReplaceAll(password, "%", "%25")+"@"+s.Addr+"/"+db)
		try(2, "checksum", "mysql://dba:"+password+"@"+s.Addr+"/"+db)
		try(0, "baseline", bare, out, "--password-file", file("password"), "--format", "json")
		try(2, "checksum", bare, "--password-file", file("wrong"), "--log-format", "json")
		try(2, "checksum", bare, "--password-file", file("client.cnf"))
		try(2, "checksum", bare, "--defaults-file", file("password"))
		try(2, "checksum", bare, "--config", file("password"))
		try(0, "checksum", "mysql:///"+db, "--defaults-file", file("client.cnf"))
		try(0, "diff", bare+"?password-file="+url.QueryEscape(file("password")), "mysql:///"+db+"?defaults-file="+url.QueryEscape(file("client.cnf")), "--target-table", "t")
		try(2, "diff", bare, "mysql:///"+db, "--defaults-file", file("client.cnf")) // one database would match itself
		try(0, "checksum", "mysql://dba@localhost/"+db, "--password-file", file("password"), "--socket", s.Value(t, "SELECT @@socket"))
		t.Setenv("HOME", file("home"))
		try(0, "doctor", "mysql:///"+db)
		try(2, "checksum", bare, "--no-defaults")
		t.Setenv("MYSQL_PWD", password)
		try(0, "checksum", bare, "--no-defaults")
		t.Setenv("ROWPROOF_THREADS", "mysql://dba:hunter2@h")
		try(2, "checksum", bare)

		manifest, err := os.ReadFile(filepath.Join(out, "manifest.json"))
		require.NoError(t, err)
		for _, p := range printed {
			assert.NotContains(t, p.stdout.String()+p.stderr.String()+string(manifest), "hunter2", p.Args)
		}
	})
}

func TestIPv6(t *testing.T) {
	s := fleet.One(t)
	run(t, 0, "checksum", "mysql://root@"+s.Relay(t, "[::1]:0").Addr+"/"+s.Database(t, oneTable))
}

// certificates writes ca.pem, other-ca.pem, and a server's and a client's NAME.pem and NAME-key.pem.
func certificates(t *testing.T) (dir string) {
	files := make(map[string][]byte)
	issue := func(name string, template *x509.Certificate, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		template.SerialNumber, template.Subject = big.NewInt(int64(len(files)+1)), pkix.Name{CommonName: name}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		if parent == nil {
			parent, parentKey, template.IsCA, template.BasicConstraintsValid, template.KeyUsage = template, key, true, true, x509.KeyUsageCertSign
		}
		certificate, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, parentKey)
		require.NoError(t, err)
		secret, err := x509.MarshalPKCS8PrivateKey(key)
		require.NoError(t, err)
		files[name+".pem"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
		files[name+"-key.pem"] = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})
		return key
	}
	authority := new(x509.Certificate)
	key := issue("ca", authority, nil, nil)
	issue("other-ca", new(x509.Certificate), nil, nil)
	issue("server", &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, authority, key)
	issue("client", new(x509.Certificate), authority, key)
	return fixture.Folder(t, files)
}

func TestSSLModesMeanWhatTheyDoToTheMySQLClient(t *testing.T) {
	dir := certificates(t)
	file := func(name string) string { return filepath.Join(dir, name+".pem") }
	s := testserver.Start(t, "--ssl-ca="+file("ca"), "--ssl-cert="+file("server"), "--ssl-key="+file("server-key"))
	db := s.Database(t, oneTable)
	s.Exec(t, "CREATE USER secure REQUIRE SSL; CREATE USER known REQUIRE X509; GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO secure, known")
	secure, known := "mysql://secure@"+s.Addr+"/"+db, "mysql://known@"+s.Addr+"/"+db
	misnamed, at := strings.Replace(secure, "127.0.0.1", "localhost", 1), s.GTIDs(t)
	options := func(line string) string {
		return fixture.Folder(t, map[string]string{"cnf": "[client]\n" + line}) + "/cnf"
	}
	s.Exec(t, "DELETE FROM "+db+".t") // so that each run also reads the binary log
	for _, c := range []struct {
		failure string
		args    []string
	}{
		{"", []string{secure}},
		{"", []string{secure, "--ssl-mode", "required", "--ssl-ca", file("other-ca")}},
		{"", []string{misnamed, "--ssl-ca", file("ca")}},
		{"", []string{secure, "--ssl-mode", "VERIFY_IDENTITY", "--ssl-ca", file("ca")}},
		{"", []string{known, "--ssl-cert", file("client"), "--ssl-key", file("client-key")}},
		{"Access denied", []string{secure, "--ssl-mode", "DISABLED"}},
		{"Access denied", []string{known}},
		{"not trusted", []string{secure, "--ssl-ca", file("other-ca")}},
		{"not trusted", []string{secure, "--ssl-mode", "VERIFY_IDENTITY"}},
		{"not trusted", []string{misnamed, "--ssl-mode", "VERIFY_IDENTITY", "--ssl-ca", file("ca")}},
		{"", []string{secure, "--defaults-file", options("ssl-capath=" + dir)}},
		{"not trusted", []string{secure, "--defaults-file", options("ssl-capath=" + fixture.Folder(t, map[string]string{"ca": contentOf(t, file("other-ca"))}))}},
		{"revoked", []string{secure, "--ssl-ca", file("ca"), "--defaults-file", options("ssl-crl=x")}},
		{"To name its file: --ssl-ca", []string{secure, "--ssl-mode", "VERIFY_CA"}},
		{"TLS is set twice", []string{secure + "?tls=false", "--ssl-mode", "REQUIRED"}},
	} {
		p := run(t, 2*min(len(c.failure), 1), append([]string{"checksum", "--at", at}, c.args...)...)
		assert.Contains(t, p.stderr.String(), c.failure, c.args)
	}
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		if s.MariaDB() { // it has no certificate
			assert.Contains(t, run(t, 2, "checksum", s.URL(s.Database(t, oneTable)), "--ssl-mode", "REQUIRED").stderr.String(), "does not support TLS")
		}
	})
}

func TestDoctorsAdviceClosesTheGapsThatItNames(t *testing.T) {
	fleet.Each(t, func(t *testing.T, s *testserver.Server) {
		db := s.Database(t, oneTable+"; CREATE TABLE bag (row_id INT); CREATE TABLE seen LIKE t; CREATE TABLE plain (id INT PRIMARY KEY) ENGINE=MyISAM; CREATE TABLE partly LIKE t")
		source := s.User(t, db, "SELECT ON "+db+".t", "SELECT ON "+db+".bag", "SELECT ON "+db+".plain", "SELECT (id) ON "+db+".partly", "SELECT (id), INSERT ON "+db+".seen")
		s.Global(t, "binlog_row_image", "'MINIMAL'")
		if s.MySQL57() {
			s.Global(t, "expire_logs_days", "1")
		} else {
			s.Global(t, "binlog_expire_logs_seconds", "86400")
		}
		before := run(t, 0, "doctor", source).stdout.String()
		for _, gap := range []string{"7 gaps", db + ".bag", db + ".plain", db + ".partly", db + ".seen", "MINIMAL", "kept for 24 hours", "GRANT REPLICATION SLAVE"} {
			assert.Contains(t, before, gap)
		}
		for line := range strings.Lines(before) {
			if statement, _, isSQL := strings.Cut(strings.TrimSpace(line), ";"); isSQL && statement == strings.ToUpper(statement[:3])+statement[3:] && strings.HasPrefix(line, "  ") {
				s.Exec(t, strings.Replace(statement, "PERSIST", "GLOBAL", 1))
			}
		}
		after := run(t, 0, "doctor", source).stdout.String()
		assert.Contains(t, after, ": 0 gaps")
		assert.Contains(t, after, "--lock is allowed")
		assert.Contains(t, after, "kept for 7 days, and now reaches back")
	})
}
