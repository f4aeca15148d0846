package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

const (
	othersMayRead      = 0o004
	certificateWarning = 14 * 24 * time.Hour
	hostTimeout        = 10 * time.Second
)

func (e *exam) checkHost(ctx context.Context, s *section) {
	s.add(passed, "%s is valid.", e.path)
	text, _ := os.ReadFile(e.path) // It has just been loaded.
	written := slices.ContainsFunc(e.Secrets(), func(secret string) bool { return bytes.Contains(text, []byte(secret)) })
	if info, err := os.Stat(e.path); err == nil && written && info.Mode()&othersMayRead != 0 {
		s.add(warned, "The file holds credentials, and every user can read it. Run chmod 600 on it, or take them from the environment with ${NAME}.")
	}
	e.checkAddress(ctx, s)
	e.checkTransport(s)
	if len(e.ElsaServers()) > 1 && len(e.Gateway.Hosts) == 0 && !e.Gateway.Disabled {
		s.add(warned, "There are several Elsa servers, so the gateway passes Studio's requests to none. Give each a host name under gateway.hosts, or set gateway.disabled.")
	}
}

func (e *exam) checkAddress(ctx context.Context, s *section) {
	listener, err := net.Listen("tcp", e.Listen)
	switch {
	case err == nil:
		_ = listener.Close()
		s.add(passed, "The address %s is free.", e.Listen)
		return
	case !errors.Is(err, syscall.EADDRINUSE):
		s.add(failed, "The host cannot listen: %v. Set listen to an address of this machine, with a port that this user may open.", err)
		return
	}
	switch e.readiness(ctx) {
	case "ok":
		s.add(passed, "A host is running at %s, and is ready.", e.Listen)
	case "starting":
		s.add(warned, "A host is running at %s, and is still starting.", e.Listen)
	case string(sdk.StoreUnavailable):
		s.add(failed, "The host at %s refuses calls, because its database takes no writes. Check the disk or the database server; its log has the cause.", e.Listen)
	default:
		s.add(failed, "Another program is using %s. Stop it, or change listen.", e.Listen)
	}
}

// readiness returns what the program at the host's address says at /readyz, or "".
func (e *exam) readiness(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	scheme := "http"
	if e.TLS.Cert != "" {
		scheme = "https"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+e.Listen+"/readyz", nil)
	if err != nil {
		return ""
	}
	// The certificate is for the public name, and the request carries no credential.
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	var body bytes.Buffer
	_, _ = body.ReadFrom(http.MaxBytesReader(nil, response.Body, 4<<10)) // Half a reply does not parse.
	reply, _ := jsontree.Parse(body.Bytes())
	return reply.Get("status").Str()
}

func (e *exam) checkTransport(s *section) {
	host, _, _ := net.SplitHostPort(e.Listen)
	if local := host == "localhost" || net.ParseIP(host).IsLoopback(); !local && e.TLS.Cert == "" && !strings.HasPrefix(e.PublicURL, "https:") {
		s.add(warned, "The host is open to the network on %s without TLS, so tokens travel in the clear. Set tls, or put it behind a proxy and set publicUrl to that https address.",
			cmp.Or(host, "all addresses"))
	}
	if e.TLS.Cert == "" {
		return
	}
	pair, err := tls.LoadX509KeyPair(e.TLS.Cert, e.TLS.Key)
	if err != nil {
		s.add(failed, "The TLS certificate cannot be used: %v. Point tls.cert and tls.key at a matching pair of PEM files.", err)
		return
	}
	switch end := pair.Leaf.NotAfter; {
	case time.Until(end) < 0:
		s.add(failed, "The TLS certificate expired on %s. Renew it, and restart the host.", end.Format(time.DateOnly))
	case time.Until(end) < certificateWarning:
		s.add(warned, "The TLS certificate expires on %s. Renew it, and restart the host.", end.Format(time.DateOnly))
	default:
		s.add(passed, "The TLS certificate is valid until %s.", end.Format(time.DateOnly))
	}
}
