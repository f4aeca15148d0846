// Package client calls a running host, for the command line.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/weaver/weaver/sdk"
	"github.com/weaver/weaver/sdk/jsontree"
)

// Client calls one host with one credential.
type Client struct {
	// Tenant, if set, is the tenant on which an operator acts.
	Tenant string

	base, token string
}

// New returns a client of the host at a URL.
func New(base, token string) (*Client, error) {
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the host's URL must look like http://127.0.0.1:8080")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("a token is needed: set WEAVER_TOKEN, or pass --token")
	}
	return &Client{base: strings.TrimRight(base, "/"), token: token}, nil
}

// URL returns the address of a path on the host.
func (c *Client) URL(path string) string { return c.base + path }

const maxProblemBytes = 1 << 20

// Open sends body, unless it is nil, as JSON, and returns a successful response, which the caller closes.
// A problem that the host reports is an [*sdk.Error].
func (c *Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var data []byte
	if body != nil {
		var err error
		if data, err = jsontree.Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL(path), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return c.RoundTrip(request)
}

// RoundTrip sends a request as the client's caller, and answers as [Client.Open] does.
// It follows no redirect: that would turn a POST into a GET, and the API never sends one.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if c.Tenant != "" {
		query := request.URL.Query()
		query.Set("tenant", c.Tenant)
		request.URL.RawQuery = query.Encode()
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the host cannot be reached (set WEAVER_URL, or pass --url): %w", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var problem struct {
		Code   sdk.Code
		Detail string
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes))
	if jsontree.Decode(text, &problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and does not seem to be a Weaver host", request.URL.Host, response.Status)
	}
	return nil, &sdk.Error{Code: problem.Code, Message: problem.Detail}
}

// Do is like Open, and decodes the response into reply.
func (c *Client) Do(ctx context.Context, method, path string, body, reply any) error {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil {
		err = jsontree.Decode(data, reply)
	}
	if err != nil {
		return fmt.Errorf("the host's reply cannot be read: %w", err)
	}
	return nil
}
