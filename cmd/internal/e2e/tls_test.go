package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/weaver/weaver/cmd/internal/modeltest"
)

// loopbackCertificate is httptest's, which all test clients trust.
var loopbackCertificate, trustedRoots = func() (tls.Certificate, *x509.CertPool) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server.TLS.Certificates[0], roots
}()

func TestTLS(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t)
	h := prepare(t, setup{Config: []string{byok(model), "{tls: {cert: cert.pem, key: key.pem}, limits: {bodyTimeout: 2s}}"}})
	contains(t, h.Run(false, "serve"), "tls", "cert.pem")
	key, err := x509.MarshalPKCS8PrivateKey(loopbackCertificate.PrivateKey)
	must(t, err)
	must(t, os.WriteFile(h.Path("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: loopbackCertificate.Certificate[0]}), 0o600))
	must(t, os.WriteFile(h.Path("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	h.Start()
	admin, address := h.As(adminToken), strings.TrimPrefix(h.URL, "https://")

	held, resume := pause()
	model.Script(held)
	turn := admin.Send(message{Message: "Think"}).Until("assistant.delta")
	// Once a later request has run out of time, the stream has outlived that limit too.
	slow := admin.Request(http.MethodPost, searchPath, nil)
	body, never := io.Pipe()
	defer never.Close()
	slow.Body, slow.ContentLength = body, -1
	response, err := httpClient.Do(slow)
	must(t, err)
	same(t, "a slow body", response.Proto+" "+response.Status, "HTTP/2.0 408 Request Timeout")
	never.Close()
	response.Body.Close()
	resume()
	turn.Turn().Answered(firstWords + "Done.")

	if _, err := tls.Dial("tcp", address, &tls.Config{RootCAs: trustedRoots, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}); err == nil {
		t.Error("TLS 1.1 was accepted")
	}
	plain := admin.Request(http.MethodGet, "/ai/me", nil)
	plain.URL.Scheme = "http"
	if r, _ := admin.Try(plain); r.Status == http.StatusOK {
		t.Errorf("got %v", r)
	}
}
