package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Call is an example that the role and policy stages have confirmed.
type Call struct {
	Agent   string            `json:"agent"`
	User    User              `json:"user"`
	Tool    string            `json:"tool"`
	Version string            `json:"version"`
	Args    jsonvalue.Raw     `json:"args"`
	Tags    map[string]string `json:"tags,omitempty"`
	Called  []string          `json:"called,omitempty"`
	Now     string            `json:"now,omitzero"` // if the time matters

	// Free holds the derived values and totals that it rests on, which were
	// chosen and not computed.
	Free jsonvalue.Raw `json:"free,omitzero"`
}

// User is who an agent calls for.
type User struct {
	ID     string   `json:"id"`
	Tenant string   `json:"tenant"`
	Roles  []string `json:"roles"`
}

// String writes the call on one line. Its texts are not yet safe for a terminal.
func (c *Call) String() string {
	parts := []string{fmt.Sprintf("%s calls %s@%s with %s for user %q", c.Agent, c.Tool, c.Version, c.Args, c.User.ID)}
	add := func(present bool, format string, value any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	add(c.User.Tenant != plainTenant, "tenant %q", c.User.Tenant)
	add(len(c.User.Roles) > 0, "roles %q", c.User.Roles)
	for _, name := range jsonvalue.Keys(c.Tags) {
		parts = append(parts, fmt.Sprintf("tag %s=%q", name, c.Tags[name]))
	}
	add(len(c.Called) > 0, "after %q", c.Called)
	add(c.Now != "", "at %s", c.Now)
	add(c.Free != nil, "given %s", c.Free)
	return strings.Join(parts, ", ")
}

// splitContext parts what the model sends from what the contract computes.
func splitContext(tool *workspace.Tool, context jsonvalue.Object) (args, computed jsonvalue.Object) {
	args, computed = maps.Clone(context), jsonvalue.Object{}
	for _, name := range tool.Reserved() {
		computed[name] = args[name]
		delete(args, name)
	}
	return args, computed
}

// call describes an answer to the question. The programs are those that it asked about.
func (q question) call(r *policy.Request, programs ...*policy.Program) *Call {
	args, computed := splitContext(q.tool, r.Context)
	c := &Call{
		Agent: r.Agent, User: User{r.User, r.Tenant, r.Roles}, Tool: q.tool.Name, Version: q.tool.Version.String(),
		Args: jsonvalue.Encode(args), Tags: r.Tags, Called: r.Called,
	}
	if slices.ContainsFunc(programs, func(p *policy.Program) bool { return p.ReadsTime(r.Agent) }) {
		c.Now = r.Now.Format(time.RFC3339Nano)
	}
	free := jsonvalue.Object{}
	for _, program := range programs {
		for _, path := range program.Reads(r.Agent) {
			if len(path) == 0 {
				maps.Copy(free, computed)
			} else if _, isComputed := computed[path[0]]; isComputed {
				free[strings.Join(path, ".")] = jsonvalue.ValueAt(computed, path)
			}
		}
	}
	if len(free) > 0 {
		c.Free = jsonvalue.Encode(free)
	}
	return c
}

// step turns an example into a test's step, and says what the whole engine makes of it.
func (q question) step(r *policy.Request, c *Call) (*policytest.Step, *decide.Decision) {
	step := &policytest.Step{Tool: c.Tool, Args: c.Args}
	step.Caller = decide.Caller{Agent: r.Agent, User: r.User, Tenant: r.Tenant, Roles: r.Roles}
	if step.Tags = r.Tags; c.Now != "" {
		step.Now = r.Now
	}
	if len(q.ws.Versions(c.Tool)) > 1 {
		step.Version, _ = contract.ParsePin(c.Version)
	}
	if q.tool.Idempotent && r.Context["request_id"] == nil {
		step.RequestID = "r1"
	}
	known := &supposed{State: session.State{Session: &session.Session{}, Workspace: q.ws}, request: r, earlier: jsonvalue.Object{}}
	decision := decide.Decide(q.ws, &decide.Call{
		Caller: step.Caller, Tool: c.Tool, Version: c.Version, Arguments: c.Args, RequestID: step.RequestID, Tags: r.Tags,
	}, r.Now, known, decide.Options{ForceVersion: true})
	step.Given = session.Given{Called: r.Called, Totals: known.earlier}
	return step, decision
}

// supposed is a session with no facts, and with an example's totals as far as
// earlier calls can have made them.
type supposed struct {
	session.State
	request *policy.Request
	earlier jsonvalue.Object // each total before this call
}

func (s *supposed) Called(*decide.Call) decide.Names { return decide.Names{Known: s.request.Called} }

func (s *supposed) Sum(_ *decide.Decision, addend decide.Addend) (decimal.Decimal, error) {
	total, chosen := jsonvalue.ValueAt(s.request.Context, []string{contract.TotalsName, addend.Total.Name}).(jsonvalue.Number)
	if !chosen || jsonvalue.Decimal(total).LessThanOrEqual(addend.Amount) {
		return addend.Amount, nil
	}
	var earlier any = jsonvalue.Number(jsonvalue.Decimal(total).Sub(addend.Amount).String())
	if addend.Total.Key != nil {
		earlier = jsonvalue.Object{addend.Key: earlier}
	}
	s.earlier[addend.Total.Name] = earlier
	return jsonvalue.Decimal(total), nil
}
