package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/weaver/weaver/host/config"
)

// drainTimeout is how long a shutdown waits for requests under way.
const drainTimeout = 30 * time.Second

func (a *App) listen(cfg *config.Config) error {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return err
	}
	a.onClose(func() error { listener.Close(); return nil }) // Serving has closed it already.
	a.listener = listener
	if cfg.TLS.Cert == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(cfg.TLS.Cert, cfg.TLS.Key)
	if err != nil {
		return fmt.Errorf("tls: %w", err)
	}
	a.listener = tls.NewListener(listener, &tls.Config{
		Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
	})
	return nil
}

// localURL is where the listener answers.
func (a *App) localURL(cfg *config.Config) string {
	scheme, address := "http", a.listener.Addr().(*net.TCPAddr)
	if cfg.TLS.Cert != "" {
		scheme = "https"
	}
	host, _, _ := net.SplitHostPort(cfg.Listen)
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	return scheme + "://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}

// URL is the host's public address.
func (a *App) URL() string { return a.config.Load().PublicURL }

// Serve answers requests until ctx ends, and then lets those under way finish.
func (a *App) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: a.api.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		// This covers bodies that no route reads too. It ends with the body, so it cuts no stream.
		ReadTimeout: a.config.Load().Limits.BodyTimeout,
		ErrorLog:    a.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(a.listener) }()
	a.Log.Info("listening", "url", a.localURL(a.config.Load()))
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	a.Log.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	// Shutdown waits for streams, and they wait for their turns.
	server.RegisterOnShutdown(func() { a.api.Chat.Close(ctx) })
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	a.Log.Warn("requests were still under way", "after", drainTimeout)
	return server.Close()
}
