package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowproof/rowproof/internal/app/server"
	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// serveFlags are the operator's.
type serveFlags struct {
	compareFlags
	server                 server.Config
	tokenFile              string
	maxBody                byteSize
	timeout, grace, maxAge duration
	latest                 bool
}

func (s *session) serveCommand() *cobra.Command {
	flags := serveFlags{maxBody: 16 << 20, timeout: duration(time.Hour), grace: duration(30 * time.Second)}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer diff, verify and claim over HTTP",
		Long: `Answer diff, verify and claim over HTTP, until a signal.

  POST /v1/diff      {"source": NAME, "target": NAME, "tables": [...], ...}
  POST /v1/verify    {"snapshot": NAME, "source": NAME, "latest": true, ...}
  POST /v1/tools/table-reconciliation-check/versions/1.0.0/execute    a claim
  GET  /healthz, /metrics, /openapi.json

A comparison answers with its report and the status 200, whatever the verdict.
A NAME is a side in --config, or a path below one: backups/monday. The flags of
verify and diff hold for every request, which cannot undo them. --memory and
--max-rate are split evenly among the --max-jobs. Each request is logged on stderr.

Every request needs the bearer token, from --token-file or ROWPROOF_TOKEN. With
neither, the server makes one, and logs the name of the file that holds it.

Exit codes: 0 shut down; 2 could not start.`,
		Example: `  rowproof serve --config examples/server.yaml --token-file token
  sed 's/^/Authorization: Bearer /' token | curl -H @- \
    localhost:8080/v1/diff --json '{"source": "production", "target": "replica"}'
  rowproof serve --config rowproof.yaml --listen :8443 --token-file token --tls-cert cert.pem --tls-key key.pem`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("serve takes no arguments. For examples: --help")
			}
			return nil
		},
		RunE: s.runner(func(ctx context.Context, _ *cobra.Command, _ []string) error {
			config, err := s.serverConfig(&flags)
			if err != nil {
				return err
			}
			api, err := server.New(config)
			if err != nil {
				return err
			}
			return api.Run(ctx)
		}),
	}
	own, c := cmd.Flags(), &flags.server
	own.StringVar(&c.Listen, "listen", "127.0.0.1:8080", "listen on `HOST:PORT`")
	own.StringVar(&flags.tokenFile, "token-file", "", "read the bearer token from `FILE` (default: make one)")
	own.StringVar(&c.CertFile, "tls-cert", "", "serve HTTPS with the certificates in `FILE`")
	own.StringVar(&c.KeyFile, "tls-key", "", "the `FILE` of their private key")
	own.IntVar(&c.MaxJobs, "max-jobs", 2, "run at most `N` comparisons and N claims at once, and answer 429 beyond")
	own.Var(&flags.maxBody, "max-body", "refuse a body of more than `SIZE`")
	own.Lookup("max-body").DefValue = "16MiB"
	own.Var(&flags.timeout, "timeout", "give up a job after `DURATION`")
	own.Var(&flags.grace, "shutdown-grace", "on a signal, give the running jobs `DURATION` to finish")
	own.StringVar(&c.Source, "source", "", "verify against the side `NAME`, if a request names no source")
	own.BoolVar(&flags.latest, "latest", false, "verify the newest finished snapshot under a side's folder")
	own.Var(&flags.maxAge, "max-age", "call it a mismatch if a copy's data is older than `DURATION`")
	// Not those that write files, or that make sense for one run only.
	borrow(cmd, func(all *cobra.Command) { flags.register(all); flags.registerRewind(all.Flags()) },
		"table", "exclude", "threads", "lock", "memory", "temp-dir", "max-rate", "max-load", "max-lag", "max-view-age", "max-snapshot-age", "wait", "min-proved",
		"max-delay", "look-back",
		"key", "columns", "ignore-column", "where", "rule", "strict", "as", "profile", "target-time-zone", "dump-time-zone",
		"map", "latest-by", "deleted-when", "allow-location",
		"count-only", "sample", "max-differences", "list-unproved", "redact", "pushdown", "buckets")
	borrow(cmd, func(all *cobra.Command) { s.register(all.Flags()) }, append([]string{"log-format", "config", "no-defaults"}, conn.Options()...)...)
	return cmd
}

func (s *session) serverConfig(flags *serveFlags) (c server.Config, err error) {
	c = flags.server
	for name, value := range map[string]string{"token-file": flags.tokenFile, "tls-cert": c.CertFile, "tls-key": c.KeyFile, "source": c.Source} {
		if s.origins[name] != 0 && value == "" { // as from an unset variable, which must not turn a safeguard off
			return c, errors.New("--" + name + " is empty")
		}
	}
	if c.Token, err = server.LoadToken(flags.tokenFile); err != nil {
		return c, err
	}
	if c.Options, err = s.options(&flags.compareFlags); err != nil {
		return c, err
	}
	c.Options.Latest, c.Options.MaxAge = flags.latest, time.Duration(flags.maxAge)
	c.MaxBody, c.Timeout, c.Grace = int64(flags.maxBody), time.Duration(flags.timeout), time.Duration(flags.grace)
	c.Hide, c.Log, c.Sides = s.secrets.hide, s.log.say, make(map[string]string)
	for name := range s.file.Sides {
		c.Sides[name] = s.address(name)
	}
	return c, nil
}
