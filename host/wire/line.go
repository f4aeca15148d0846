package wire

import (
	"context"

	pluginv1 "github.com/weaver/weaver/proto/weaver/plugin/v1"
)

// maxIdleLines bounds the streams that wait for a call, each with a goroutine in the plugin.
const maxIdleLines = 64

// A line is a Call stream. It carries one call at a time, and is kept for another if the
// plugin offers that, since opening a stream costs more than a small tool's work.
type line struct {
	// stream is nil until the first call opens it.
	stream pluginv1.PluginService_CallClient
	life   context.Context
	hangUp context.CancelFunc
}

func (c *Client) takeLine() *line {
	select {
	case l := <-c.idle:
		return l
	default:
		l := new(line)
		l.life, l.hangUp = context.WithCancel(context.Background())
		return l
	}
}

func (c *Client) keepLine(l *line) {
	select {
	case c.idle <- l:
	default:
		l.hangUp()
	}
}

// converse sends start, and answers the plugin's requests until it sends its last message of the call.
func (c *Client) converse(ctx context.Context, start *pluginv1.HostMessage, serve func(*pluginv1.ServiceRequest) *pluginv1.HostMessage) (last *pluginv1.PluginMessage, err error) {
	l := c.takeLine()
	// Ending the stream is what tells the plugin that its call is cancelled.
	stop := context.AfterFunc(ctx, l.hangUp)
	defer func() {
		if stop() && last.GetKeepsStream() {
			c.keepLine(l)
		} else {
			l.hangUp()
		}
	}()
	if l.stream == nil {
		if l.stream, err = pluginv1.NewPluginServiceClient(c.Conn).Call(l.life); err != nil {
			return nil, err
		}
	}
	for out := start; ctx.Err() == nil; {
		// A failed Send says only that the stream has ended; Recv says why.
		_ = l.stream.Send(out)
		in, err := l.stream.Recv()
		if err != nil || in.GetFailure() != nil || in.GetResult() != nil {
			return in, err
		}
		out = serve(in.GetRequest())
	}
	return nil, ctx.Err()
}
