package settings

import (
	"cmp"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// DefaultStateFile is the embedded store, relative to the workspace.
const DefaultStateFile = ".dogwood/state.db"

// StateSchemes are the schemes of state.url. rediss and valkeys use TLS.
var StateSchemes = []string{"redis", "rediss", "valkey", "valkeys"}

// State says where sessions, totals, approvals and request ids are kept.
type State struct {
	URL        string // Valkey or Redis; without it, the embedded file
	CAFile     string // the CA certificates for a TLS server, used in place of the system's
	Prefix     string // keeps apart deployments that share a server
	File       string // relative to the workspace, unless it is absolute
	Fsync      bool   // commits to the file also survive a power cut
	SessionTTL time.Duration
}

func readState(r *source.Reader, n *source.Node) State {
	r.Map(n, "url", "ca_file", "prefix", "file", "fsync", "session_ttl")
	return State{
		URL:        readServerURL(r, n.Get("url"), StateSchemes...),
		CAFile:     r.String(n.Get("ca_file")),
		Prefix:     r.String(n.Get("prefix")),
		File:       cmp.Or(r.String(n.Get("file")), DefaultStateFile),
		Fsync:      r.Bool(n.Get("fsync"), false),
		SessionTTL: r.Duration(n.Get("session_ttl"), 24*time.Hour),
	}
}
