// Command dogwood puts rules between AI agents and their tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "github.com/dogwood-cli/dogwood/cmd/dogwood/heapfloor"
	"github.com/dogwood-cli/dogwood/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks a command to wind down; a second one ends it.
	context.AfterFunc(ctx, stop)
	code := cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	os.Exit(code)
}
