package sdk

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
)

// issuedTLS admits only the host, with the key that it made for this process. Without such a key, go-plugin makes one.
func issuedTLS() (*tls.Config, error) {
	identity := []byte(os.Getenv(pluginv1.IdentityVariable))
	if len(identity) == 0 {
		return nil, nil
	}
	host := x509.NewCertPool()
	if !host.AppendCertsFromPEM([]byte(os.Getenv(pluginv1.HostCertificateVariable))) {
		return nil, errors.New("the host sent no certificate")
	}
	certificate, err := tls.X509KeyPair(identity, identity)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: host, MinVersion: tls.VersionTLS12}
	return config, os.Unsetenv(pluginv1.IdentityVariable) // Child processes must not inherit the key.
}
