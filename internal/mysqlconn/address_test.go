package mysqlconn

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAddresses(t *testing.T) {
	for text, want := range map[string][4]string{
		"mysql://u:pw@db.example:3307/shop":        {"u", "pw", "db.example:3307", "shop"},
		"mysql://u@db.example":                     {"u", "", "db.example:3306", ""},
		"mariadb://u:a@b/c?d#e:f@[::1]/my%20db":    {"u", "a@b/c?d#e:f", "[::1]:3306", "my db"},
		"mysql://u:100%25@h/db?loc=Europe/Paris":   {"u", "100%", "h:3306", "db"},
		"u:p@ss@tcp(h:3307)/shop?parseTime=true":   {"u", "p@ss", "h:3307", "shop"},
		"u@unix(/var/run/mysqld/mysqld.sock)/shop": {"u", "", "/var/run/mysqld/mysqld.sock", "shop"},
	} {
		a, err := ParseAddress(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, [4]string{a.config.User, a.config.Passwd, a.config.Addr, a.config.DBName})
	}
}

func TestABadAddressDoesNotRepeatItsPassword(t *testing.T) {
	for _, text := range []string{
		"", "mysql://u:hunter2", "mysql://u:hunter2%@h/db", "mysql://u:hunter2@h:port/db", "mysql://u:hunter2@/db",
		"mysq://u:hunter2@h/db", "u:hunter2@h:3306/db", "u:hunter2@tcp(h:3306)", "mysql://u:hunter2@h/db?tls=hunter2",
	} {
		_, err := ParseAddress(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPathsAreNotAddresses(t *testing.T) {
	for _, path := range []string{"dump", "/backups/db@2026-01-02T03:04/", "./me@host", `C:\dumps\shop`, "tcpdump/x"} {
		assert.False(t, IsAddress(path), path)
	}
}

func TestPacketsAreReadInPlaceOnlyOnAPlainSocket(t *testing.T) {
	for options, want := range map[string]bool{"": true, "tls=false": true, "tls=skip-verify": false, "tls=preferred": false, "compress=true": false} {
		a, err := ParseAddress("mysql://u:compress=true@h/db?" + options)
		require.NoError(t, err)
		assert.Equal(t, want, a.plain(), options)
	}
}
