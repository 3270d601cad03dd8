package prove

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// question asks whether a move has some kind of call. It uses only the policy stage, so derived values and totals
// are free. encode describes the kind of call to the solver, and holds checks a candidate with the real policies.
type question struct {
	ws *workspace.Workspace
	move

	encode func(*call) string
	holds  func(*policy.Request) bool

	withoutSchema bool
}

// find returns such a call, or nil if there is none. An error means that it is not known.
func (p *prover) find(ctx context.Context, q question) (*policy.Request, error) {
	e := newEncoder(p.named)
	e.withoutSchema = q.withoutSchema
	c, _ := e.anyCall(q.ws, q.move)
	goal := q.encode(c)
	if goal == no {
		return nil, nil
	}
	plain := plainCall(q.move)
	roleless := clone(plain)
	roleless.Roles = nil
	for _, r := range []*policy.Request{plain, roleless} {
		if q.holds(r) && q.fitsSchema(r) {
			return q.simplify(r, plain), nil
		}
	}
	if totals := c.context.fields[contract.TotalsName].built; totals != nil {
		for _, total := range q.tool.Totals {
			c.preferReachable(total, totals.fields[total.Name].built)
		}
	}
	var r *policy.Request
	if found, err := p.example(ctx, e, goal, func(m *model) bool {
		r = m.request(c)
		return q.holds(r)
	}); !found {
		return nil, err
	}
	return q.simplify(r, plain), nil
}

// preferReachable asks for a total that is at least what the call itself adds.
func (c *call) preferReachable(total *contract.Total, sum *value) {
	if sum == nil {
		return
	}
	c.wantExact(c.compare(">=", sum.term, "0"))
	c.wantExact(c.compare(">=", sum.term, integer(unitsOf(cedarKind(total)))))
	if path := total.Add.Argument(); len(path) == 1 {
		if f := c.context.fields[path[0]]; f != nil && f.built != nil && c.tool.Cedar.Context.Attributes[path[0]].Type.Kind == cedarKind(total) {
			c.wantExact(c.and(c.compare(">=", f.built.term, "0"), c.compare(">=", sum.term, f.built.term)))
		}
	}
}

func (q question) fitsSchema(r *policy.Request) bool {
	args, _ := splitContext(q.tool, r.Context)
	return q.tool.Input.Validate(args, nil) == nil
}

// simplify undoes each difference from the plain call that the example does not need.
func (q question) simplify(r, plain *policy.Request) *policy.Request {
	try := func(change func(*policy.Request)) {
		other := clone(r)
		if change(other); q.holds(other) && (q.fitsSchema(other) || !q.fitsSchema(r)) {
			r = other
		}
	}
	try(func(r *policy.Request) { r.User = plain.User })
	try(func(r *policy.Request) { r.Tenant = plain.Tenant })
	try(func(r *policy.Request) { r.Now = plain.Now })
	for i := range slices.Backward(r.Roles) {
		try(func(r *policy.Request) { r.Roles = slices.Delete(r.Roles, i, i+1) })
	}
	for i := range slices.Backward(r.Called) {
		try(func(r *policy.Request) { r.Called = slices.Delete(r.Called, i, i+1) })
	}
	for _, name := range jsonvalue.Keys(r.Tags) {
		try(func(r *policy.Request) { delete(r.Tags, name) })
	}
	for _, name := range jsonvalue.Keys(r.Context) {
		// Totals were chosen to go with the arguments.
		if name == contract.TotalsName {
			continue
		}
		try(func(r *policy.Request) {
			if usual, needed := plain.Context[name]; needed {
				r.Context[name] = jsonvalue.Clone(usual)
			} else {
				delete(r.Context, name)
			}
		})
		items, _ := r.Context[name].([]any)
		for i := range slices.Backward(items) {
			try(func(r *policy.Request) { r.Context[name] = slices.Delete(r.Context[name].([]any), i, i+1) })
		}
	}
	return r
}

// decided returns what a program makes of a call. It reports false for a call
// with a value that does not fit its Cedar type, which proofs do not cover.
func decided(program *policy.Program, r *policy.Request) (policy.Result, bool) {
	result := program.Decide(r)
	return result, result.Invalid == nil
}

// call describes an answer to the question. The programs are those that it asked about.
func (q question) call(r *policy.Request, programs ...*policy.Program) *Call {
	args, computed := splitContext(q.tool, r.Context)
	c := callOf(stepOf(q.ws, q.tool, r, args), q.tool)
	c.Called, c.Labels = r.Called, r.Labels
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
