package workspace

import (
	"cmp"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// State says where sessions, totals, approvals and request ids are kept.
type State struct {
	URL        string // Valkey or Redis; without it, the embedded file
	CAFile     string // certificates that vouch for a rediss:// server, in place of the system's
	Prefix     string // keeps apart deployments that share a server
	File       string // relative to the workspace, unless it is absolute
	SessionTTL time.Duration
}

func readState(r *source.Reader, n *source.Node) State {
	r.Map(n, "url", "ca_file", "prefix", "file", "session_ttl")
	return State{
		URL:        readServerURL(r, n.Get("url"), "redis", "rediss", "valkey", "valkeys"),
		CAFile:     r.String(n.Get("ca_file")),
		Prefix:     r.String(n.Get("prefix")),
		File:       cmp.Or(r.String(n.Get("file")), ".dogwood/state.db"),
		SessionTTL: r.Duration(n.Get("session_ttl"), 24*time.Hour),
	}
}
