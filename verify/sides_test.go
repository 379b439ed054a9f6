package verify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/diff"
	"github.com/rowproof/rowproof/verify"
)

func TestAReportSaysWhatWasComparedAndWhen(t *testing.T) {
	s := fleet.One(t)
	const table = "CREATE TABLE t (id INT PRIMARY KEY);"
	a := s.Database(t, table)
	b := s.Database(t, table+"CREATE TABLE extra (id INT PRIMARY KEY)")
	before := time.Now().Truncate(time.Second)
	report := differ(t, s.User(t, a, "SELECT ON "+a+".*"), s.URL(b), verify.Options{})

	assert.WithinRange(t, report.StartedAt, before, time.Now())
	assert.Equal(t, &diff.Side{Address: "mysql://" + s.Addr + "/" + a, Database: a}, report.Source)
	assert.Equal(t, &diff.Side{Address: "mysql://" + s.Addr + "/" + b, Database: b}, report.Target)
	assert.Empty(t, report.Notes, "another name for the database leaves nothing out")
	assert.Equal(t, b+".extra", report.Tables[0].TableName.String(), "a table goes by the name that it has")
}
