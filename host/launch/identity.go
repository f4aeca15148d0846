package launch

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"time"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
)

// serverName is the one in a plugin's certificate.
const serverName = "localhost"

// newMutualTLS makes the keys for one process: the host's configuration, and the plugin's environment.
// go-plugin's own AutoMTLS uses P-521 keys, which are slow enough to show in the host's start. A plugin
// may still use that: go-plugin then trusts the certificate in its handshake instead of the one made here.
func newMutualTLS() (config *tls.Config, env []string, err error) {
	host, hostErr := selfSigned(x509.ExtKeyUsageClientAuth)
	plugin, pluginErr := selfSigned(x509.ExtKeyUsageServerAuth)
	if err := errors.Join(hostErr, pluginErr); err != nil {
		return nil, nil, err
	}
	pluginKey, err := x509.MarshalPKCS8PrivateKey(plugin.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	pluginCertificate := asPEM("CERTIFICATE", plugin.Certificate[0])
	config = &tls.Config{Certificates: []tls.Certificate{host}, RootCAs: x509.NewCertPool(), ServerName: serverName, MinVersion: tls.VersionTLS12}
	config.RootCAs.AppendCertsFromPEM([]byte(pluginCertificate))
	return config, []string{
		pluginv1.HostCertificateVariable + "=" + asPEM("CERTIFICATE", host.Certificate[0]),
		pluginv1.IdentityVariable + "=" + pluginCertificate + asPEM("PRIVATE KEY", pluginKey),
	}, nil
}

func selfSigned(usage x509.ExtKeyUsage) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		DNSNames: []string{serverName}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(30, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{usage},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = serverName
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
