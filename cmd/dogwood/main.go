// Command dogwood puts rules between AI agents and their tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/dogwood-cli/dogwood/internal/cli"
)

func main() {
	// This is never touched, so it takes no memory, but the garbage collector paces
	// itself by it. With only a workspace alive, it would run every few megabytes.
	heapFloor := make([]byte, 48<<20)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks a command to wind down; a second one ends it.
	context.AfterFunc(ctx, stop)
	code := cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	runtime.KeepAlive(heapFloor)
	os.Exit(code)
}
