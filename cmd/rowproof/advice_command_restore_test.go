//go:build unix

package main

import (
	"os"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// commandRestoring is the snapshot of a database, and an empty database to restore it to.
type commandRestoring struct {
	*testserver.Server
	original, snapshot, target string
}

func commandRestoreOf(a *trial, script string, flags ...string) commandRestoring {
	s := fleet.One(a.T)
	original := s.Database(a, script)
	return commandRestoring{s, original, commandSnapshotOf(a, s.URL(original), flags...), s.Database(a, "DO 0")}
}

func (r commandRestoring) asRoot() []string { return []string{"restore", r.snapshot, r.URL(r.target)} }

// asOwner restores as a user who has every privilege on the target but one, and no global one.
func (r commandRestoring) asOwner(a *trial, lacking string) []string {
	address := r.User(a, r.target, "ALL ON "+r.target+".*")
	r.Exec(a, "REVOKE "+lacking+" ON "+r.target+".* FROM "+userOf(address))
	return []string{"restore", r.snapshot, address, "--reset-definers"}
}

func commandRestoreTrials() map[string]func(*trial) {
	const (
		zoned = `SET time_zone = '+09:00'; CREATE TABLE t (paid TIMESTAMP NULL, ` + "`paid on`" + ` DATE AS (DATE(paid)) STORED);
			INSERT INTO t (paid) VALUES ('2020-01-02 03:00:00')`
		withTrigger  = oneTable + "; CREATE TRIGGER touch AFTER UPDATE ON t FOR EACH ROW SET @touched = 1"
		withFunction = oneTable + "; CREATE FUNCTION one() RETURNS INT DETERMINISTIC RETURN 1"
	)
	return map[string]func(*trial){
		"To accept the new values": func(a *trial) {
			a.finds(1, commandRestoreOf(a, zoned).asRoot()...)
			a.follow(0)
		},
		"To compute them in UTC": func(a *trial) {
			r := commandRestoreOf(a, zoned)
			manifest := r.snapshot + "/manifest.json"
			withoutDigests := strings.ReplaceAll(contentOf(a.T, manifest), `"generated_digests"`, `"unknown"`)
			require.NoError(a, os.Remove(manifest))
			require.NoError(a, os.WriteFile(manifest, []byte(withoutDigests), 0o600))
			a.finds(2, r.asRoot()...)
			a.follow(0)
		},
		"To restore the rest": func(a *trial) {
			r := commandRestoreOf(a, oneTable+"; CREATE TABLE `the users` (id INT PRIMARY KEY, secret INT NOT NULL)", "--ignore-column", "secret")
			a.finds(2, r.asRoot()...)
			a.follow(0)

			r = commandRestoreOf(a, withFunction)
			a.finds(2, r.asOwner(a, "CREATE ROUTINE")...)
			a.follow(0)
		},
		"To restore the tables alone": func(a *trial) {
			r := commandRestoreOf(a, withTrigger)
			r.Global(a, "log_bin_trust_function_creators", "1")
			a.finds(2, r.asOwner(a, "TRIGGER")...)
			a.follow(0)
		},
		"To create only the remaining objects": func(a *trial) {
			r := commandRestoreOf(a, withFunction)
			run(a.T, 2, r.asOwner(a, "CREATE ROUTINE")...)
			r.Exec(a, "DELETE FROM "+r.target+".t")
			a.finds(2, r.asRoot()...)
			a.follow(0)
			assert.Equal(a, "1", r.Value(a, "SELECT "+r.target+".one()"))
		},
		"To restore one at a time": func(a *trial) {
			s := fleet.One(a.T)
			a.finds(2, "restore", commandSnapshotOf(a, commandDump(a, "crm.t", "shop.t")), s.URL(s.Database(a, "DO 0")))
			a.follow(0)
		},
		"the definer of every object": func(a *trial) {
			r := commandRestoreOf(a, oneTable+"; CREATE DEFINER = departed@localhost PROCEDURE p() SELECT 1")
			a.finds(2, r.asRoot()...)
			a.follow(0)

			r = commandRestoreOf(a, oneTable+"; CREATE VIEW v AS SELECT id FROM t")
			a.finds(2, "restore", r.snapshot, r.User(a, r.target, "ALL ON "+r.target+".*"))
			a.follow(0)
		},
		"SET GLOBAL log_bin_trust_function_creators": func(a *trial) {
			r := commandRestoreOf(a, withFunction)
			r.Global(a, "log_bin_trust_function_creators", "0")
			a.finds(2, r.asOwner(a, "EVENT")...)
			r.Exec(a, a.printed(`(SET GLOBAL .*)`))
			a.clears(0)
		},
		"SET GLOBAL max_allowed_packet": func(a *trial) {
			r := commandRestoreOf(a, "CREATE TABLE t (id INT PRIMARY KEY, v LONGBLOB); INSERT INTO t VALUES (1, REPEAT('a', 2000000))")
			r.Global(a, "max_allowed_packet", "1048576")
			r.Global(a, "local_infile", "0")
			a.finds(2, r.asRoot()...)
			r.Exec(a, a.printed(`(SET GLOBAL .*)`))
			a.clears(0)
		},
		"Start them when the server is ready": func(a *trial) {
			const event = " ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 00:00:00' DO SET @ran = 1"
			r := commandRestoreOf(a, oneTable+"; CREATE EVENT nightly"+event+"; CREATE EVENT `and again`"+event)
			a.finds(0, r.asRoot()...)
			r.Exec(a, a.printed(`(ALTER EVENT .*)`))
			assert.Equal(a, "2", r.Value(a, "SELECT COUNT(*) FROM information_schema.EVENTS WHERE STATUS = 'ENABLED' AND EVENT_SCHEMA = '"+r.target+"'"))
			a.cleared = true // a restore cannot run twice, so the server is the witness
		},
		"Drop the foreign key": func(a *trial) {
			parent := fleet.One(a.T).Database(a, oneTable)
			r := commandRestoreOf(a, "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES "+parent+".t (id)); INSERT INTO child VALUES (1)")
			a.finds(0, r.asRoot()...)
			r.Exec(a, a.printed(`(ALTER TABLE .*)`))
			r.Exec(a, "DELETE FROM "+r.original+".child; DELETE FROM "+parent+".t")
			a.cleared = true // a restore cannot run twice, so the server is the witness
		},
	}
}
