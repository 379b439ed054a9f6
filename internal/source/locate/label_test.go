package locate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/source/locate"
)

func TestALabelHasNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"/backups/monday": "/backups/monday",
		"s3://bucket/a b": "s3://bucket/a b",
		"sqlite:shop.db":  "sqlite:shop.db",
		"mysql://me:se@c/r?et@db:3307/shop?ssl-mode=DISABLED": "mysql://db:3307/shop",
		"me:secret@tcp(db:3307)/shop":                         "mysql://db:3307/shop",
		"me:secret@unix(/run/mysqld.sock)/shop":               "mysql://unix(/run/mysqld.sock)/shop",
		"postgres://me:se@cret@db/shop?password=secret":       "postgres://db/shop",
		"postgres://db/shop?password=se@cret":                 "postgres://",
		"iceberg+https://catalog/lake/orders?token=secret":    "iceberg+https://catalog/lake/orders",
		"mysql://me:se%cret@db/shop":                          "",
		"host=db password=secret":                             "",
		"s3://bucket/a?X-Amz-Signature=secret":                "",
	} {
		assert.Equal(t, want, locate.Parse(text).Label(), text)
	}
}
