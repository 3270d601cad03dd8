// Package contract holds what a team says about one version of one tool: its
// descriptor, its compiled schemas and its compiled expressions.
package contract

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/guard/sql"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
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
	Name        string
	Version     Version
	Description string
	Permission  Permission
	Input       *schema.Schema
	Output      *schema.Schema // nil if there is none
	MCP         *source.Node   // the title, hints and other fields that only MCP clients are given

	// BuiltIn is ReadResource or GetPrompt for a contract that nobody wrote, and that no model is shown.
	BuiltIn string

	Own  *source.Node // the tool's own document
	Node *source.Node // the same, with the keys that match documents add

	// These fields decide a call.
	AllowedRoles  []string
	Tenant        *Ownership
	Owner         *Ownership
	Paths         []Path
	Rules         []*Rule
	ObservedRules []*Rule // recorded and not enforced
	SQL           *SQL
	Shell         *Shell
	Derive        []*Derived
	Totals        []*Total
	Labels        []*Label
	Groups        []string
	Confirm       Confirmation
	Approvals     Approvals
	Idempotent    bool
	Deduplicates  bool // the upstream honours the idempotency key, so a write may be sent again

	// These fields say what happens to a result.
	OutputCheck   string // FullCheck or PresenceCheck
	ErrorWhen     *expr.Expr
	RefusedWhen   *expr.Expr
	ResultRules   []*Rule
	Remember      []*Memory
	Masking       output.Config
	Filter        *output.Filter
	RecordResults *bool // nil means that the workspace's setting applies

	// These fields say how the tool is run.
	Upstream       Upstream
	Mocks          []*Mock
	Fallback       string
	Timeout        time.Duration
	MaxTimeout     time.Duration // how far progress notifications may extend the time-out; at least Timeout
	Retries        int
	RateLimit      RateLimit
	RateLimitKey   string
	MaxConcurrency int
	Cache          time.Duration
	Breaker        Breaker

	LintDisable []string

	parameters schema.Parameters
}

// ID names this version of the tool: refund_order@2.1.0.
func (c *Contract) ID() string { return c.Name + "@" + c.Version.String() }

// Pos is where the contract is written.
func (c *Contract) Pos() source.Position { return c.Own.Get("name").Pos }

// Allows reports whether a user with these roles may call the tool.
func (c *Contract) Allows(roles []string) bool {
	return len(c.AllowedRoles) == 0 || overlap(c.AllowedRoles, roles)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// Digest covers what publishing freezes: the description, schemas and permission.
func (c *Contract) Digest() string {
	frozen := jsonvalue.Object{"description": c.Description, "permission": string(c.Permission), "input_schema": c.Input.Node.Value()}
	if c.Output != nil {
		frozen["output_schema"] = c.Output.Node.Value()
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(jsonvalue.Canonical(frozen)))
}

// Ownership ties a call to the caller's user or tenant.
type Ownership struct {
	Value       *expr.Expr
	ExceptRoles []string
}

// Exempts reports whether one of the roles is excepted.
func (o *Ownership) Exempts(roles []string) bool { return overlap(o.ExceptRoles, roles) }

// Rule is a condition that every call must meet.
type Rule struct {
	ID      string // TOOL#N if it has none of its own
	Check   *expr.Expr
	Fix     string
	Observe bool
	Node    *source.Node // shared by every tool that a match document gives the rule to
}

// SQL guards an argument that holds a statement.
type SQL struct {
	Argument string
	Config   sql.Config
	Guard    *sql.Guard
}

// Confirmation says when a person must agree to a call.
type Confirmation struct {
	Always bool
	When   *expr.Expr
}

// Mock is a made-up answer.
type Mock struct {
	When    *expr.Expr    // nil: always
	Result  jsonvalue.Raw // nil if the mock fails the call
	Error   string
	Refused bool // with Error: the tool certainly did not act
	Node    *source.Node
}

// Breaker configures the circuit breaker, which stops calls to a failing tool for a while.
type Breaker struct {
	FailureRate float64
	MinRequests int
	Window      time.Duration
	OpenFor     time.Duration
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
	Rate  float64 // tokens a second
	Burst float64
	Wait  time.Duration // how long a call may wait for a token
}

// Expressions returns every expression of the contract.
func (c *Contract) Expressions() []*expr.Expr {
	all := []*expr.Expr{c.Confirm.When, c.ErrorWhen, c.RefusedWhen}
	for _, ownership := range []*Ownership{c.Tenant, c.Owner} {
		if ownership != nil {
			all = append(all, ownership.Value)
		}
	}
	for _, rule := range slices.Concat(c.Rules, c.ResultRules) {
		all = append(all, rule.Check)
	}
	for _, label := range c.Labels {
		all = append(all, label.When)
	}
	for _, derived := range c.Derive {
		all = append(all, derived.When, derived.Value)
	}
	for _, total := range c.Totals {
		all = append(all, total.Key, total.Add)
	}
	for _, memory := range c.Remember {
		all = append(all, memory.When, memory.Key, memory.Value)
	}
	for _, mock := range c.Mocks {
		all = append(all, mock.When)
	}
	return slices.DeleteFunc(all, func(e *expr.Expr) bool { return e == nil })
}
