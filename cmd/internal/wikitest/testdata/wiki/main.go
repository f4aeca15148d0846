// Wiki is the test server as a program. Its argument is the server's folder.
package main

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weaver/weaver/cmd/internal/wikitest"
)

func main() {
	if err := wikitest.NewServer(os.Args[1]).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
