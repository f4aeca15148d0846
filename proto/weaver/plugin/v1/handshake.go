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
