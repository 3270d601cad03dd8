// Package contract holds what a team says about one version of one tool: its
// descriptor, its compiled schemas and its compiled expressions.
package contract

import (
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Permission says what a tool does to the world.
type Permission string

// The permissions.
const (
	Read  Permission = "read"
	Write Permission = "write"
	Exec  Permission = "exec"
)

// Contract is one version of a tool. It is never changed once it is loaded.
type Contract struct {
	Name       string
	Version    Version
	Permission Permission
	Idempotent bool
	Timeout    time.Duration
	Upstream   Upstream
}

// Upstream says where a tool runs.
type Upstream struct {
	Name string // of an upstream in the settings; "" if the tool has none
	Tool string // the tool's name there; the contract's own name by default
	// Method is an HTTP method, or for gRPC package.Service/Method.
	Method string
	Path   string   // an HTTP path, with {argument} segments
	Query  []string // arguments sent in the query, whatever the method
	Body   string   // the one argument that is sent as the whole body
	Pos    source.Position
}

// Approvals says who confirms a call, and for how long the answer holds.
type Approvals struct {
	By  string // ByUser or ByApprover
	TTL time.Duration
}

// Who may confirm a call.
const (
	ByUser     = "user"
	ByApprover = "approver"
)

// RateLimit is a token bucket. A zero Rate is no limit.
type RateLimit struct {
	Rate  float64 // a second
	Burst float64
	Wait  time.Duration // how long a call may wait for a token
}
