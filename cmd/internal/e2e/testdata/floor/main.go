// Command floor is the least that a host of Weaver's kind can do for a call: a Gin handler makes
// one go-plugin call and one grouped, synced SQLite insert. The program is also its own plugin.
//
// It takes the path of its database, prints its URL, and ends with its standard input.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"

	"github.com/gin-gonic/gin"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
	"gorm.io/driver/sqlite"
)

var (
	handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "FLOOR", MagicCookieValue: "plugin"}
	plugins   = plugin.PluginSet{"echo": echo{}}
)

// window is fixed as Weaver's is, which spares gRPC a ping per call.
const window = 1 << 20

func main() {
	if len(os.Args) == 1 {
		plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: plugins, GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))...)
		}})
		return
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugins, Cmd: exec.Command(must(os.Executable())), Logger: hclog.NewNullLogger(),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window)},
	})
	defer client.Kill()
	conn := must(must(client.Client()).Dispense("echo")).(*grpc.ClientConn)
	records := make(chan record, 512)
	go commit(os.Args[1], records)

	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.POST("/", func(c *gin.Context) {
		var reply wrapperspb.BytesValue
		body, err := c.GetRawData()
		if err == nil {
			err = conn.Invoke(c.Request.Context(), "/floor.Echo/Call", wrapperspb.Bytes(body), &reply)
		}
		if err == nil {
			done := make(chan error, 1)
			records <- record{body, done}
			err = <-done
		}
		if err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
			return
		}
		c.Data(http.StatusOK, "application/json", reply.GetValue())
	})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { log.Print(http.Serve(listener, engine)) }()
	fmt.Printf("http://%s/\n", listener.Addr())
	must(io.Copy(io.Discard, os.Stdin))
}

type record struct {
	body []byte
	done chan error
}

// commit writes all the records that are waiting in one transaction, for ever.
func commit(path string, records chan record) {
	db := must(sql.Open(sqlite.DriverName, "file:"+path+"?_journal_mode=WAL&_synchronous=FULL&_stmt_cache_size=8"))
	db.SetMaxOpenConns(1)
	must(db.Exec("CREATE TABLE calls (id INTEGER PRIMARY KEY, body BLOB)"))
	for first := range records {
		runtime.Gosched() // As in Weaver, calls that are ready to run get to join the group.
		group := []record{first}
		for range len(records) {
			group = append(group, <-records)
		}
		tx := must(db.Begin())
		for _, r := range group {
			must(tx.Exec("INSERT INTO calls (body) VALUES (?)", r.body))
		}
		err := tx.Commit()
		for _, r := range group {
			r.done <- err
		}
	}
}

// echo is a plugin that answers with what it was sent.
type echo struct{ plugin.NetRPCUnsupportedPlugin }

func (echo) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "floor.Echo", Methods: []grpc.MethodDesc{{
		MethodName: "Call",
		Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			message := new(wrapperspb.BytesValue)
			return message, decode(message)
		},
	}}}, nil)
	return nil
}

func (echo) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
