// Package pluginv1 is the wire contract between the host and its plugins. Within v1 it only gains fields.
package pluginv1

// The go-plugin handshake, and the limit that both sides put on one message.
const (
	ProtocolVersion  = 1
	MagicCookieKey   = "WEAVER_PLUGIN"
	MagicCookieValue = "ask-ground-propose-approve-apply"
	PluginKey        = "weaver"
	MaxMessageBytes  = 64 << 20
	// WindowBytes is the fixed size of the flow-control windows.
	WindowBytes = 4 << 20
)

// The variables that set up mutual TLS, both in PEM.
const (
	// HostCertificateVariable holds the only client certificate to admit. The name is go-plugin's.
	HostCertificateVariable = "PLUGIN_CLIENT_CERT"
	// IdentityVariable holds a certificate and key that the plugin may serve with, made for its one process.
	IdentityVariable = "WEAVER_PLUGIN_IDENTITY"
)
