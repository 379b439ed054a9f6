//go:build unix

package main

// verifyGrantTrials run each GRANT as it is printed.
func verifyGrantTrials() verifyTrials {
	// grant has the user's first command fail, and the same command pass after the GRANT.
	grant := func(s *verifyScene, exit, exitAfter int, args ...string) {
		s.finds(exit, args...)
		s.server.Exec(s.T, s.printed("Grant it: (GRANT .* TO `[^`]*`@`[^`]*`)"))
		s.clears(exitAfter)
	}
	reader := func(s *verifyScene, more ...string) string {
		return s.server.User(s.T, s.db, append(more, "SELECT ON "+s.db+".*")...)
	}
	return verifyTrials{
		"the user may not read the binary log. Grant it": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			s.exec("UPDATE t SET v = 9")
			grant(s, 3, 0, "verify", s.snapshot, "--source", reader(s))
		},
		// This user is refused only when it asks for the log.
		"Grant it: GRANT REPLICATION SLAVE": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			s.exec("UPDATE t SET v = 9")
			grant(s, 3, 0, "verify", s.snapshot, "--source", reader(s, "REPLICATION CLIENT ON *.*"))
		},
		"the user may not see whether the binary log leaves out": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			user := reader(s)
			s.takeBaseline() // making the user has moved the server on
			s.exec("SET sql_log_bin = 0; UPDATE t SET v = 9")
			grant(s, 3, 1, "verify", s.snapshot, "--source", user)
		},
		"the user may not take the lock for --lock": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			grant(s, 2, 0, "checksum", reader(s), "--lock")
		},
		"the user may not read the lag for --max-lag": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			grant(s, 2, 0, "checksum", reader(s), "--max-lag", "1m")
		},
		"the user cannot see every table": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			grant(s, 2, 0, "checksum", s.server.User(a.T, s.db, "SELECT ON "+s.db+".t"))
		},
		"lacks SELECT ON *.*. Name the database in the address": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			user := s.server.User(a.T, "", "SELECT ON "+s.db+".*")
			a.finds(2, "checksum", user)
			a.clears(0, "checksum", user+s.db)
		},
		"the user lacks SELECT on the whole table": func(a *trial) {
			s := newVerifyScene(a, verifyRows)
			grant(s, 2, 0, "checksum", s.server.User(a.T, s.db, "SELECT (id) ON "+s.db+".t"), "--table", "t")
		},
		"which the user may not read. Grant it": func(a *trial) {
			verifyNeedsUnloggedCascades(a)
			away := fleet.One(a.T).Database(a.T, verifyRows)
			s := newVerifyScene(a, "CREATE TABLE t (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES "+away+".t (id) ON DELETE CASCADE);"+
				"INSERT INTO t VALUES (1, 1), (2, 2)")
			s.exec("DELETE FROM t WHERE id = 1")
			// A row that a cascade could have removed, and that is gone without a trace in the log.
			s.exec("SET sql_log_bin = 0; DELETE FROM t WHERE id = 2")
			grant(s, 3, 1, "verify", s.snapshot, "--source", reader(s, "REPLICATION SLAVE, REPLICATION CLIENT ON *.*"))
		},
		"Grant it: GRANT SELECT ON": func(a *trial) {
			s := newVerifyScene(a, verifyRows+"; CREATE TABLE u (id INT)")
			user := s.server.User(a.T, s.db, "SELECT ON "+s.db+".t")
			grant(s, 2, 0, "verify", s.snapshot, "--source", user, "--table", "t", "--table", "u")
		},
	}
}
