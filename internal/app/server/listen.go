package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// With these, what is not yet a job takes little memory, and not for long.
	mostConnections = 1024
	mostHeaderBytes = 16 << 10
	headerTime      = 10 * time.Second
	bodyTime        = time.Minute
	idleTime        = time.Minute
	// cleanupTime lets a job that was cancelled end its queries, and answer.
	cleanupTime = 15 * time.Second
)

var errShutdown = errors.New("the server is shutting down. Send the request again")

// Run serves until ctx ends and the running jobs are done.
func (s *Server) Run(ctx context.Context) error {
	var made []slog.Attr
	if s.Token == "" {
		tokenFile, err := s.makeToken()
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(tokenFile) }() // the token is of no use afterwards
		made = append(made, slog.String("token_file", tokenFile))
	}
	listener, url, err := s.listen(ctx)
	if err != nil {
		return err
	}
	s.Log(slog.LevelInfo, "listening", append([]slog.Attr{slog.String("url", url)}, made...)...)
	jobs, cancelJobs := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelJobs(errShutdown)
	web := &http.Server{
		Handler: s, BaseContext: func(net.Listener) context.Context { return jobs }, ErrorLog: log.New(warnings{s}, "", 0),
		MaxHeaderBytes: mostHeaderBytes, ReadHeaderTimeout: headerTime, ReadTimeout: min(bodyTime, s.Timeout), IdleTimeout: idleTime,
		DisableGeneralOptionsHandler: true,
	}
	defer func() { _ = web.Close() }()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.Log(slog.LevelInfo, "shutting down", slog.Int("jobs", s.comparisons.running()+s.claims.running()))
	defer time.AfterFunc(s.Grace, func() { cancelJobs(errShutdown) }).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Grace+cleanupTime)
	defer cancel()
	if web.Shutdown(last) != nil {
		s.Log(slog.LevelWarn, "some requests did not end, and were cut off")
	}
	return err
}

func checkListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if _, errPort := strconv.ParseUint(port, 10, 16); err != nil || errPort != nil {
		return errors.New("--listen takes HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080")
	}
	return nil
}

func isLoopback(address net.Addr) bool {
	tcp, isTCP := address.(*net.TCPAddr)
	return isTCP && tcp.IP.IsLoopback()
}

func (s *Server) listen(ctx context.Context) (_ net.Listener, url string, _ error) {
	var secure *tls.Config
	if s.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		// It offers no HTTP/2, so that the limit on connections is one on requests too.
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Listen)
	if err != nil {
		return nil, "", fmt.Errorf("%w. To choose another address: --listen HOST:PORT", err)
	}
	address, scheme := listener.Addr().String(), "http"
	if listener = netutil.LimitListener(listener, mostConnections); secure != nil {
		listener, scheme = tls.NewListener(listener, secure), "https"
	} else if !isLoopback(listener.Addr()) {
		s.Log(slog.LevelWarn, "without --tls-cert and --tls-key, the token and the rows cross the network in the clear")
	}
	if len(s.Sides) == 0 {
		s.Log(slog.LevelWarn, "no sides are named, so only claims can be checked. To name servers and folders: --config FILE")
	}
	return listener, scheme + "://" + address, nil
}

// warnings takes what net/http logs, such as a failed handshake.
type warnings struct{ *Server }

func (w warnings) Write(line []byte) (int, error) {
	w.Log(slog.LevelWarn, strings.TrimSpace(string(line)))
	return len(line), nil
}
