package load

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

// A run's first write to a database, and the last thing that it removes, is its claim: an empty
// table with a random name and our comment. Its staging tables have the claim's name and a number.
// So a table is ours only if such a claim stands beside it, and a run is dead if its lock is free.
//
// The RENAME that gives the tables their names also renames the claim. A claim that ends
// in publishedSuffix therefore shows that its run got that far, and did not finish.

const (
	claimPrefix     = "_rowproof_"
	publishedSuffix = "_published"
	claimComment    = "An unfinished rowproof restore. Run it again. "
	// probeSuffix names what is made only for a moment: to try a definer, or to compare an object.
	probeSuffix = "_0"
	// lockSeconds lets the server notice that a killed run's connection has closed.
	lockSeconds = 5
)

var (
	claimName   = regexp.MustCompile(`^(` + claimPrefix + `[a-z2-7]{26})(` + publishedSuffix + `)?$`)
	stagingName = regexp.MustCompile(`^(` + claimPrefix + `[a-z2-7]{26})_\d+$`)
)

// Claim is one run's mark in one database.
type Claim struct {
	Schema string
	// Work identifies the tables that the run restores.
	Work string
	// Published is set once those have their own names.
	Published bool

	stem string
}

// NewClaim returns one that is not on the server yet.
func NewClaim(schema, work string) *Claim {
	return &Claim{Schema: schema, Work: work, stem: claimPrefix + strings.ToLower(rand.Text()[:26])}
}

func (c *Claim) sql() string {
	if c.Published {
		return sqltext.Table(c.Schema, c.stem+publishedSuffix)
	}
	return sqltext.Table(c.Schema, c.stem)
}

// StagingName names the run's nth table, counted from 0.
func (c *Claim) StagingName(n int) string { return fmt.Sprintf("%s_%d", c.stem, n+1) }

func (c *Claim) probeName() string { return c.stem + probeSuffix }

func (c *Claim) owns(table string) bool {
	found := stagingName.FindStringSubmatch(table)
	return found != nil && found[1] == c.stem
}

// Lock keeps other restores out of a database until the session ends.
func (s *Session) Lock(ctx context.Context, schema string) error {
	sum := sha256.Sum256([]byte(strings.ToLower(schema))) // a lock's name is short
	name := fmt.Sprintf("'rowproof restore %x'", sum[:16])
	got, err := s.conn.Values(ctx, fmt.Sprintf("GET_LOCK(%s, %d)", name, lockSeconds), "IS_USED_LOCK("+name+")")
	if err != nil {
		return fmt.Errorf("lock out other restores: %w", err)
	}
	if got[0] != "1" {
		return fmt.Errorf("another restore into %s is running, on the server's connection %s. Wait for it to end", sqltext.Name(schema), got[1])
	}
	return nil
}

// Stake puts a claim on the server.
func (s *Session) Stake(ctx context.Context, c *Claim) error {
	return s.define(ctx, "CREATE TABLE "+c.sql()+" (id INT PRIMARY KEY) ENGINE=InnoDB COMMENT="+sqltext.String(claimComment+c.Work))
}

// Publish gives all the tables their own names, in one statement.
func (s *Session) Publish(ctx context.Context, claims []*Claim, tables []*Table) error {
	var renames []string
	for _, t := range tables {
		renames = append(renames, t.sql()+" TO "+sqltext.Table(t.Name.Schema, t.Name.Table))
	}
	for _, c := range claims {
		renames = append(renames, c.sql()+" TO "+sqltext.Table(c.Schema, c.stem+publishedSuffix))
	}
	if err := s.conn.Exec(ctx, "RENAME TABLE "+strings.Join(renames, ", ")); err != nil {
		return err
	}
	for _, c := range claims {
		c.Published = true
	}
	for _, t := range tables {
		t.Staging = ""
	}
	return nil
}

// Clear drops a claim's probes and staging tables, and then the claim. The session must have the database's lock.
func (s *Session) Clear(ctx context.Context, c *Claim) error {
	if err := s.DropProbes(ctx, c); err != nil {
		return err
	}
	tables, err := s.listTables(ctx, c.Schema)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if !c.owns(t.name) {
			continue
		}
		if err := s.conn.Exec(ctx, "DROP TABLE "+sqltext.Table(c.Schema, t.name)); err != nil {
			return err
		}
	}
	return s.Withdraw(ctx, c)
}

// Withdraw drops claims that have no staging tables.
func (s *Session) Withdraw(ctx context.Context, claims ...*Claim) error {
	var names []string
	for _, c := range claims {
		names = append(names, c.sql())
	}
	return s.conn.Exec(ctx, "DROP TABLE IF EXISTS "+strings.Join(names, ", "))
}
