package launch

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"time"
)

// serverName is the one in a plugin's certificate.
const serverName = "localhost"

// newIdentity makes the host's half of go-plugin's automatic mutual TLS: a configuration, to which
// go-plugin adds the plugin's certificate, and the variable that tells the plugin whom to trust.
// go-plugin's own AutoMTLS does the same with P-521 keys, which take a tenth of the host's start.
func newIdentity() (config *tls.Config, env string, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, "", err
	}
	template := &x509.Certificate{
		DNSNames: []string{serverName}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(30, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = serverName
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	config = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		RootCAs:      x509.NewCertPool(), ServerName: serverName, MinVersion: tls.VersionTLS12,
	}
	return config, "PLUGIN_CLIENT_CERT=" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})), err
}
