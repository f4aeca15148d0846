package elsa

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/weaver/weaver/host/source/decode"
	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// failure is a request that got no usable answer. Its text is for users, so it names no address.
type failure struct {
	// status is 0 if no whole reply came, and cause then says why.
	status int
	cause  error
	// unsent says that the server cannot have seen the request.
	unsent     bool
	path       string
	permission string
	body       []byte
}

var errNotElsa = errors.New("the reply is not Elsa's")

// notElsa is the failure for a reply of the wrong shape. The detail may be nil, and is only logged.
func notElsa(detail error) error { return &failure{cause: errors.Join(errNotElsa, detail)} }

// malformed passes on the error, if any, of decoding a record.
func malformed(err error) error {
	if err == nil {
		return nil
	}
	return notElsa(err)
}

const checkURL = "Check that source.elsa.url names Elsa's API with its base path, as in https://host/elsa/api."

func (f *failure) Error() string {
	switch {
	case f.status == 0:
		return describe(f.cause)
	case f.status == http.StatusUnauthorized:
		return "Elsa refuses Weaver's credential. Check the apiKey, or the username and password, under source.elsa."
	case f.status == http.StatusForbidden && f.permission != "":
		return lacks(f.permission)
	case f.status == http.StatusNotFound:
		return fmt.Sprintf("Elsa answered 404 Not Found for %s. %s", f.path, checkURL)
	case f.status < http.StatusBadRequest:
		return fmt.Sprintf("Elsa answered %d, and Weaver follows no redirect. Set source.elsa.url to the API's final address.", f.status)
	default:
		return fmt.Sprintf("Elsa answered %d %s. Its log has the cause.", f.status, http.StatusText(f.status))
	}
}

func lacks(permission string) string {
	return fmt.Sprintf("Weaver's Elsa credential lacks the permission %s. Grant it in Elsa.", permission)
}

func describe(cause error) string {
	const retries = " Weaver keeps trying."
	switch {
	case errors.Is(cause, errNotElsa):
		return "The server's reply is not the JSON that Elsa sends. " + checkURL
	case is[*http.MaxBytesError](cause):
		return fmt.Sprintf("Elsa's reply is larger than %d MB.", maxReplyBytes>>20)
	case is[*tls.CertificateVerificationError](cause):
		return "Elsa's TLS certificate is not trusted. Add its authority to the system's store, or name it in SSL_CERT_FILE."
	case is[*net.DNSError](cause):
		return "Elsa's host name does not resolve. Check source.elsa.url." + retries
	case isTimeout(cause):
		return "Elsa did not answer in time. Check its load, or raise source.elsa.timeout." + retries
	case errors.Is(cause, syscall.ECONNREFUSED):
		return "Elsa is unreachable: it refuses the connection. Start it, or check source.elsa.url." + retries
	default:
		return "Elsa is unreachable: the connection failed. Check that it is running, and source.elsa.url." + retries
	}
}

// refusal returns what Elsa says is wrong with a request that it answered with 400 or 422.
func (f *failure) refusal() string {
	const maxBytes = 500
	reply, _ := jsontree.Parse(f.body) // Without a body there is no detail.
	var reasons []string
	for _, field := range reply.Get("errors").Fields() {
		reasons = append(reasons, decode.Strings(field.Value)...)
	}
	if len(reasons) == 0 {
		return "it gave no reason"
	}
	return sdk.Clip(strings.Join(reasons, "; "), maxBytes)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return 0
}

// isBrokenRow reports whether err is how Elsa answers for a row that it cannot load.
func isBrokenRow(err error) bool {
	return statusOf(err) == http.StatusInternalServerError || statusOf(err) == http.StatusUnprocessableEntity
}

// public turns any error of this package into one that a source may return.
func public(ctx context.Context, err error) error {
	switch {
	case err == nil || is[*sdk.Error](err):
		return err
	case ctx.Err() != nil:
		return sdk.AsError(ctx.Err())
	default:
		return sdk.Errorf(sdk.SourceUnavailable, "%v", err)
	}
}

// parse reads a reply that is an object.
func parse(body []byte, err error) (*jsontree.Node, error) {
	if err != nil {
		return nil, err
	}
	tree, err := jsontree.Parse(body)
	if err != nil || !tree.Is(jsontree.Object) {
		return nil, notElsa(err)
	}
	return tree, nil
}
