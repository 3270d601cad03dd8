package workspace

import (
	"cmp"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// State says where sessions, totals, approvals and request ids are kept.
type State struct {
	URL        string // Valkey or Redis; without it, the embedded file
	File       string // relative to the workspace, unless it is absolute
	SessionTTL time.Duration
}

func readState(r *source.Reader, n *source.Node) State {
	r.Map(n, "url", "file", "session_ttl")
	return State{
		URL:        r.String(n.Get("url")),
		File:       cmp.Or(r.String(n.Get("file")), ".dogwood/state.db"),
		SessionTTL: r.Duration(n.Get("session_ttl"), 24*time.Hour),
	}
}
