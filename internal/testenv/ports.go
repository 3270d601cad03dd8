package testenv

import (
	"net"
	"strconv"
	"testing"
)

// FreePorts returns different ports on 127.0.0.1, for a server that cannot pick its own.
func FreePorts(tb testing.TB, count int) (ports []string) {
	tb.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			tb.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
