//go:build unix

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

// shops makes two databases that differ in three totals of orders, and in the one row of secrets.
func shops(t *testing.T, s *testserver.Server) (a, b string) {
	const script = `CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(6,2), note VARCHAR(40)); CREATE TABLE secrets (id INT PRIMARY KEY, v TEXT);
		INSERT INTO orders VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c'), (4, 4, 'd'); INSERT INTO secrets VALUES (1, 'classified');`
	return s.Database(t, script), s.Database(t, script+"UPDATE orders SET total = total + 0.01 WHERE id > 1; UPDATE secrets SET v = 'other'")
}

// between is a request to diff the sides a and b, with more members.
func between(members string) string {
	return `{"source": "a", "target": "b"` + strings.TrimSuffix(", "+members, ", ") + "}"
}

func TestTheServerReportsWhatTheCommandDoes(t *testing.T) {
	db := fleet.One(t)
	a, b := shops(t, db)
	backups := t.TempDir()
	s := serve(t, sidesOf("a", db.User(t, a, "SELECT ON "+a+".*", "REPLICATION CLIENT ON *.*"), "b", db.User(t, b, "SELECT ON "+b+".*"), "backups", backups, "monday", backups+"/monday", "absent", backups+"/absent")+
		"tables:\n  secrets:\n    ignore-columns: [v]\n")
	run(t, 0, "baseline", db.URL(a), filepath.Join(backups, "monday")) // after the users are made, since they may not rewind
	timeless := func(text string) (report map[string]any) {
		require.NoError(t, json.Unmarshal([]byte(text), &report))
		delete(report, "elapsed_seconds")
		delete(report, "started_at")
		return report
	}
	for _, c := range []struct {
		exit          int
		command, body string
	}{
		{1, "diff a b", between("")},
		{0, "diff a b --exclude orders", between(`"exclude": ["orders"]`)},
		{0, "diff a b --rule round=1:total --strict", between(`"rules": ["round=1:total"], "strict": true`)},
		{0, "diff a b --table orders --ignore-column total", between(`"tables": ["orders"], "ignore_columns": ["total"]`)},
		{0, "diff a b --table orders --columns note", between(`"tables": ["orders"], "columns": ["note"]`)},
		{0, "diff a b --count-only", between(`"count_only": true`)},
		{1, "diff a b --key note --max-differences 2 --redact", between(`"key": ["note"], "max_differences": 2, "redact": true, "timeout_seconds": 60`)},
		{1, "diff a b --table orders --sample 0.9 --seed 7", between(`"tables": ["orders"], "sample": 0.9, "seed": 7`)},
		{1, "diff a b --table orders --target-table secrets", between(`"tables": ["orders"], "target_table": "secrets"`)},
		{3, "diff a b --where id<0", between(`"where": "id<0"`)},
		{2, "diff a b --table absent", between(`"tables": ["absent"]`)},
		{2, "diff a b --profile rds --as total=text --target-time-zone UTC", between(`"profile": "rds", "as": ["total=text"], "target_time_zone": "UTC", "dump_time_zone": "UTC"`)},
		{2, "diff a absent", `{"source": "a", "target": "absent"}`},
		{0, "verify monday", `{"snapshot": "monday"}`},
		{0, "verify backups --latest --max-age 1h --source a --wait 1s", `{"snapshot": "backups", "latest": true, "max_age_seconds": 3600, "source": "a", "wait_seconds": 1}`},
		{2, "verify b --source a --since 2999-01-01T00:00:00Z --look-back 0", `{"snapshot": "b", "source": "a", "since": "2999-01-01T00:00:00Z", "look_back_seconds": 0}`},
		{2, "verify monday --source a --at binlog.000001:4", `{"snapshot": "monday", "source": "a", "at": "binlog.000001:4"}`},
	} {
		args := append(strings.Fields(c.command), "--config", s.config, "--format", "json")
		assert.Equal(t, timeless(run(t, c.exit, args...).stdout.String()), timeless(s.post(200, "/v1/"+args[0], c.body)), c.command)
	}
	assert.Equal(t, 4.0, s.metric(`rowproof_verdicts_total{check="diff",verdict="mismatch"}`))
	assert.Equal(t, 4.0, s.metric(`rowproof_http_requests_total{path="/v1/verify",status="200"}`))

	db.Exec(t, "SET sql_log_bin = 0; DELETE FROM "+a+".orders WHERE id = 1")
	assert.Equal(t, "source mismatch", serve(t, contentOf(t, s.config), "--source", "a", "--latest").verdict("/v1/verify", `{"snapshot": "backups"}`), "the operator's source is the default")
}

func TestTheServerChecksClaims(t *testing.T) {
	dir, s := claimFiles(t), serve(t, "")
	for name, c := range map[string]struct{ exit, status int }{"valid": {0, 200}, "wrong": {1, 200}, "invalid": {2, 400}, "unsupported": {2, 422}} {
		file := filepath.Join(dir, name)
		assert.JSONEq(t, run(t, c.exit, "claim", file).stdout.String(), s.post(c.status, claimURL, contentOf(t, file)))
	}
	assert.Equal(t, 1.0, s.metric(`rowproof_claims_total{valid="false"}`))
	assert.Equal(t, "invalid_input $.source", s.refused(400, "/v1/diff", between("")))
}

func TestTheServersOtherPaths(t *testing.T) {
	s := serve(t, contentOf(t, fixture.Path("examples/server.yaml")))
	assert.JSONEq(t, `{"status": "ok"}`, s.get(200, "/healthz"))
	assert.Equal(t, contentOf(t, fixture.Path(openAPIFile)), s.get(200, "/openapi.json"))
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(s.get(200, "/metrics")))
	require.NoError(t, err)
	assert.Contains(t, families, "rowproof_http_request_duration_seconds")
	for path, operations := range s.api.Paths {
		if _, posted := operations["post"]; posted {
			s.get(405, path)
		} else {
			s.post(405, path, "{}")
		}
	}
	s.get(404, "/v1/diff/")
	s.post(404, strings.Replace(claimURL, "1.0.0", "2.0.0", 1), "{}")
}

func TestARequestGivesNoAddressNoPathAndNoSQL(t *testing.T) {
	db := fleet.One(t)
	a, b := shops(t, db)
	s, dump := serve(t, sidesOf("a", db.URL(a), "b", db.URL(b))), dumpOf(t, "a", 0)
	db.Global(t, "log_output", "'TABLE'")
	db.Global(t, "general_log", "1")
	db.Exec(t, "TRUNCATE mysql.general_log")
	received := func(like string) string {
		return db.Value(t, "SELECT COUNT(*) FROM mysql.general_log WHERE argument LIKE '/* rowproof "+like+"'")
	}
	for _, address := range []string{db.User(t, a), db.DSN(a, ""), dump, "sqlite:" + dump, "a/..", "A", ""} {
		assert.Equal(t, "invalid_input $.source", s.refused(400, "/v1/diff", fmt.Sprintf(`{"source": %q, "target": "b"}`, address)))
		assert.Equal(t, "invalid_input $.target", s.refused(400, "/v1/diff", fmt.Sprintf(`{"source": "a", "target": %q}`, address)))
		assert.Equal(t, "invalid_input $.snapshot", s.refused(400, "/v1/verify", fmt.Sprintf(`{"snapshot": %q}`, address)))
		assert.Equal(t, "invalid_input $.source", s.refused(400, "/v1/verify", fmt.Sprintf(`{"snapshot": "b", "source": %q}`, address)))
	}
	for _, members := range []string{
		`"where": "id = 1; DROP TABLE orders"`, `"where": "SLEEP(1) = 0"`, `"where": "id IN (SELECT id FROM secrets)"`, `"where": "id = 1 -- x"`, `"where": ""`, `"where": null`,
		`"temp_dir": "x"`, `"output": "x"`, `"lock": true`, `"threads": 99`, `"memory": 1`, `"max_rate": 0`, `"pushdown": "on"`, `"latest": true`, `"Redact": true`, `"source": "b"`,
		`"tables": []`, `"tables": "orders"`, `"sample": 0`, `"seed": 1`, `"max_differences": -1`, `"timeout_seconds": 0`, `"redact": "no"`, `"target_time_zone": "../x"`,
		`"profile": "x"`, `"count_only": true, "key": ["id"]`,
	} {
		assert.Equal(t, "invalid_input $."+strings.Split(members, `"`)[1], s.refused(400, "/v1/diff", between(members)))
	}
	assert.Equal(t, "invalid_input $.rules[1]", s.refused(400, "/v1/diff", between(`"rules": ["trim", "trm"]`)))
	assert.Equal(t, "invalid_input $.at", s.refused(400, "/v1/verify", `{"snapshot": "b", "source": "a", "at": "../binlog.000001:4"}`))
	assert.Equal(t, "invalid_input $.where", s.refused(400, "/v1/verify", `{"snapshot": "b", "where": "id = 1"}`), "it would have no effect")
	assert.Equal(t, "invalid_input $", s.refused(400, "/v1/diff", between("")+"{}"))
	s.post(400, "/v1/diff?redact=true", between(""))
	assert.Equal(t, "0", received("%"), "no refused request reaches the server")

	assert.Equal(t, "diff mismatch", s.verdict("/v1/diff", between(`"tables": ["orders"], "where": "ID between +2 and 0003 or note = 'x''; marker'"`)))
	assert.Equal(t, "diff error", s.verdict("/v1/diff", between(`"tables": ["marker'"]`)))
	assert.Equal(t, "diff error", s.verdict("/v1/diff", between(`"key": ["marker'"]`)))
	assert.NotEqual(t, "0", received("%`id` >= (2) AND `id` <= (3)%"))
	assert.Equal(t, "0", received("%marker%"))
	assert.NotContains(t, s.stop(), testserver.Password)
}

func TestARequestCannotUndoWhatTheOperatorSets(t *testing.T) {
	db := fleet.One(t)
	a, b := shops(t, db)
	sides := sidesOf("a", db.URL(a), "b", db.URL(b))
	s := serve(t, sides+"options:\n  redact: true\n  exclude: secrets\n  ignore-column: note\n  max-differences: 2\n  timeout: 1m\n  strict: true\n  key: id\n")
	for _, members := range []string{
		`"redact": false`, `"where": "total > 2"`, `"max_differences": 3`, `"max_differences": 0`, `"timeout_seconds": 61`, `"strict": false`, `"key": ["total"]`, `"target_table": "secrets"`,
	} {
		assert.Equal(t, "forbidden $."+strings.Split(members, `"`)[1], s.refused(403, "/v1/diff", between(members)))
	}
	report := s.post(200, "/v1/diff", between(`"tables": ["*"], "exclude": ["other"], "ignore_columns": ["v"], "redact": true`))
	assert.Contains(t, report, "no table has a column v", "which only the excluded table has")
	report = s.post(200, "/v1/diff", between(`"tables": ["*"], "exclude": ["other"], "ignore_columns": ["orders.note"], "key": ["id"]`))
	assert.Equal(t, 2, strings.Count(report, `"kind":"changed"`))
	assert.NotRegexp(t, `secrets|2\.01`, report)

	s = serve(t, sides, "--table", "ord*", "--where", "id < 3")
	for _, table := range []string{"secrets", "*", "ord*s", b + ".secrets"} {
		assert.Equal(t, "forbidden $.tables[1]", s.refused(403, "/v1/diff", between(`"tables": ["orders", "`+table+`"]`)))
	}
	assert.Equal(t, "forbidden $.where", s.refused(403, "/v1/diff", between(`"where": "id < 9"`)))
	assert.Contains(t, s.post(200, "/v1/diff", between(`"tables": ["ord*", "`+a+`.orders"]`)), `"difference_count": 1`)

	s = serve(t, sides+"tables:\n  orders:\n    where: id < 3\n")
	report = s.post(200, "/v1/diff", between(`"where": "id < 9"`))
	assert.Regexp(t, `(?s)"where": "id \\u003c 3".*settings for this table replace the request's where".*"where": "id \\u003c 9"`, report)
	assert.Equal(t, 1, strings.Count(report, "replace the request's"))
}

func TestAServerThatIsGivenNoTokenMakesOne(t *testing.T) {
	s := serve(t, sidesOf("a", dumpOf(t, "private", 0), "b", dumpOf(t, "other", 0)))
	assert.NotContains(t, s.post(401, "/v1/diff", between(""), "Authorization", ""), "private")
	s.post(401, "/v1/diff", between(""), "Authorization", "Bearer ")
	s.get(401, "/metrics", "Authorization", "")
	assert.Contains(t, s.post(200, "/v1/diff", between("")), "private")
	assert.NotEqual(t, s.token, serve(t, "").token)

	info, err := os.Stat(s.tokenFile)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
	assert.NotContains(t, s.stop(), s.token)
	assert.NoFileExists(t, s.tokenFile)
}

func TestAWebPageCannotPostToTheServer(t *testing.T) {
	s, claim := serve(t, ""), contentOf(t, fixture.Path("examples/claim.json"))
	s.post(403, claimURL, claim, "Origin", "https://example.com")
	s.post(403, claimURL, claim, "Sec-Fetch-Site", "cross-site")
	for _, mediaType := range []string{"", "text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"} {
		s.post(415, claimURL, claim, "Content-Type", mediaType)
	}
	s.post(200, claimURL, claim, "Host", "LocalHost:1", "Content-Type", "application/json; charset=utf-8")
	s.post(200, claimURL, claim, "Host", "[::1]:1")
}

func TestTheTokenAndTLS(t *testing.T) {
	const token = "correct-horse-battery"
	dir, claim := certificates(t), contentOf(t, fixture.Path("examples/claim.json"))
	require.NoError(t, os.WriteFile(dir+"/token", []byte(token+"\r\n"), 0o600))
	guarded := func(s *served) {
		for _, header := range []string{"", "Bearer", token, "Basic " + token, "Bearer " + token + "x", "Bearer " + token[1:]} {
			s.post(401, claimURL, claim, "Authorization", header)
		}
		for _, path := range []string{"/metrics", "/openapi.json", "/v1/diff", "/" + token, "/metrics?token=" + token} {
			s.get(401, path)
		}
		s.get(200, "/healthz")
		s.post(200, claimURL, claim, "Authorization", "bearer "+token, "Host", "rowproof.example.com")
		assert.NotContains(t, s.stop(), token[1:])
	}
	s := serve(t, fmt.Sprintf("options:\n  token-file: ../%s/token\n", filepath.Base(dir)), "--tls-cert", dir+"/server.pem", "--tls-key", dir+"/server-key.pem")
	require.Contains(t, s.url, "https://")
	authorities := x509.NewCertPool()
	require.True(t, authorities.AppendCertsFromPEM([]byte(contentOf(t, dir+"/ca.pem"))))
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}}
	guarded(s)

	t.Setenv("ROWPROOF_TOKEN", token)
	guarded(serve(t, ""))
}

func TestAServerThatIsSetUpBadlyDoesNotStart(t *testing.T) {
	dir, taken := fixture.Folder(t, map[string]string{"short": "hunter2", "empty": ""}), strings.TrimPrefix(serve(t, "").url, "http://")
	refused := func(want string, flags ...string) {
		t.Helper()
		// The port is taken, so that even a server which passed over the fault would end.
		output := run(t, 2, append([]string{"serve", "--listen", taken}, flags...)...).stderr.String()
		assert.Contains(t, output, want)
		assert.NotContains(t, output, "hunter2")
	}
	refused("choose another address")
	refused("takes HOST:PORT", "--listen", "8080")
	refused("16 or more", "--token-file", dir+"/short")
	refused("16 or more", "--token-file", dir+"/empty")
	refused("--token-file is empty", "--token-file", "")
	refused("unknown flag", "--token", "x")
	refused("need each other", "--tls-cert", dir+"/short")
	refused("--tls-cert and --tls-key:", "--tls-cert", dir+"/short", "--tls-key", dir+"/short")
	refused("above 0", "--max-jobs", "0")
	refused("name of a side", "--source", dir)
	refused("no such rule", "--rule", "trm")
	refused("no arguments", dir)
	t.Setenv("ROWPROOF_TOKEN", "")
	refused("16 or more")
}

func TestEachRequestHasOneAuditLine(t *testing.T) {
	db := fleet.One(t)
	const script = "CREATE TABLE `t\x1b[2J\nrowproof: request status=200` (id INT PRIMARY KEY, v TEXT)"
	a, b := db.Database(t, script), db.Database(t, script)
	config := sidesOf("a", db.URL(a), "b", db.URL(b), "denied", "mysql://nobody:hunter2@"+db.Addr+"/db", "misspelt", "mysq://nobody:hunter2@"+db.Addr)
	audit := func(flags ...string) []string {
		s := serve(t, config, flags...)
		s.post(200, "/v1/diff", between(`"where": "v <> 'hunter2'"`))
		for _, side := range []string{"denied", "misspelt"} {
			assert.NotContains(t, s.post(200, "/v1/diff", `{"source": "a", "target": "`+side+`"}`)+s.post(200, "/v1/verify", `{"snapshot": "`+side+`", "latest": true}`), "hunter2")
		}
		s.post(400, "/v1/diff", between(`"hunter2": 1`))
		s.get(404, "/hunter2%0Arowproof:?hunter2")
		log := s.stop()
		assert.NotRegexp(t, "hunter2|\x1b", log)
		lines := strings.Split(strings.TrimSpace(log), "\n")
		require.Len(t, lines, 1+7+1, log)
		return lines[1:8]
	}
	lines := audit()
	assert.Regexp(t, `^rowproof: request client=127\.0\.0\.1:\d+ method=POST path=/v1/diff status=200 seconds=[\d.]+ bytes=\d+ source=a target=b verdict=inconclusive tables=".*t\\x1b\[2J\\n.*" differences=0 listed=0$`, lines[0])
	assert.Contains(t, lines[5], "refused=invalid_input")
	var entry struct {
		Time            time.Time
		Target, Verdict string
		Status          int
	}
	require.NoError(t, json.Unmarshal([]byte(audit("--log-format", "json")[1]), &entry))
	assert.Equal(t, "denied error 200", fmt.Sprint(entry.Target, " ", entry.Verdict, " ", entry.Status))
	assert.WithinDuration(t, time.Now(), entry.Time, time.Minute)
}

func TestABodyIsBoundedInSizeAndTime(t *testing.T) {
	s, claim := serve(t, "", "--max-body", "4KiB", "--timeout", "2s"), contentOf(t, fixture.Path("examples/claim.json"))
	full := claim + strings.Repeat(" ", 4096-len(claim))
	s.post(200, claimURL, full)
	s.post(413, claimURL, full+" ")
	assert.Equal(t, 413, s.do(t.Context(), "POST", claimURL, io.MultiReader(strings.NewReader(full+" "))).status, "with no length given")

	stalled, writer := io.Pipe()
	defer time.AfterFunc(time.Minute, func() { _ = writer.Close() }).Stop()
	assert.Equal(t, 408, s.do(t.Context(), "POST", claimURL, stalled).status)
	require.NoError(t, writer.Close())
	s.awaitJobs("claim", 0)
}
