package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Environment is all that policies can name.
type Environment struct {
	Tools  []*Tool
	Agents []string // nil: any id, with every tool

	// Serves reports whether one of Agents can call a tool; nil means that all can.
	// Policies are not checked for other pairs, whose calls are always denied.
	// It is called from several goroutines.
	Serves func(agent string, tool *Tool) bool

	Vars jsonvalue.Object

	// Incomplete says that some contracts did not load, so that a name which
	// seems unknown may not be.
	Incomplete bool
	// InPack reports whether a file is a pack's, which may name what is not here. It may be nil.
	InPack func(file string) bool
}

// knowsAll reports whether the environment should hold every name that a policy uses, so that an
// unknown name is a mistake.
func (env Environment) knowsAll(p *Policy) bool { return !env.Incomplete && !env.inPack(p) }

func (env Environment) inPack(p *Policy) bool {
	return env.InPack != nil && env.InPack(p.Pos.File.Name)
}

// compiler holds what all the tools of one Compile share.
type compiler struct {
	env      Environment
	policies []*Policy

	tools, groups map[string][]*Tool
	agents        map[string]int  // the index in env.Agents
	named         map[string]bool // the agents that some policy names
	principal     *Type
	vars          types.Value

	probes map[*Expr]*probe
	broken bool
}

// Compile specialises and type-checks the policies for each tool, and returns a
// program for each, in order. If there are errors, the programs refuse every call.
func (s *Set) Compile(env Environment) ([]*Program, source.Diagnostics) {
	c := newCompiler(s, env)
	named := make([]source.Diagnostics, len(s.Policies))
	parallel.EachSmall(len(named), func(i int) { named[i] = c.checkNames(s.Policies[i]) })

	programs := make([]*Program, len(env.Tools))
	parallel.EachSmall(len(programs), func(i int) { programs[i] = c.newProgram(env.Tools[i]) })
	batches := c.schedule(programs)
	parallel.EachSmall(len(batches), func(i int) { c.specialise(batches[i]) })

	problems := append(slices.Concat(named...), c.faultsOf(batches)...)
	c.broken = s.broken || len(problems) > 0
	c.probes = nil
	return programs, problems.Sorted()
}

func newCompiler(s *Set, env Environment) *compiler {
	c := &compiler{
		env: env, policies: s.Policies, principal: principalType(env.Vars),
		tools: map[string][]*Tool{}, groups: map[string][]*Tool{},
		agents: map[string]int{}, named: map[string]bool{}, probes: map[*Expr]*probe{},
	}
	c.vars, _ = convert(env.Vars, c.principal.Attributes["vars"].Type)
	for _, tool := range env.Tools {
		c.tools[tool.Name] = append(c.tools[tool.Name], tool)
		for _, group := range tool.Groups {
			c.groups[group] = append(c.groups[group], tool)
		}
	}
	for i, agent := range env.Agents {
		c.agents[agent] = i
	}
	for _, p := range s.Policies {
		for _, agent := range p.Reach.Agents {
			c.named[agent] = true
		}
		p.Body.Walk(func(e *Expr) {
			if e.Op == OpHas {
				c.probes[e] = &probe{}
			}
		})
	}
	return c
}

func (c *compiler) newProgram(tool *Tool) *Program {
	p := &Program{compiler: c, tool: tool, resource: tool.Entity(), served: make([]bool, len(c.env.Agents))}
	for i, agent := range c.env.Agents {
		p.served[i] = c.env.Serves == nil || c.env.Serves(agent, tool)
	}
	return p
}

// toolsOf returns the tools that a policy's text does not rule out.
func (c *compiler) toolsOf(p *Policy) []*Tool {
	if p.Reach.Targets == nil {
		return c.env.Tools
	}
	var tools []*Tool
	for _, target := range p.Reach.Targets {
		if target.Type == ToolEntity {
			tools = append(tools, c.tools[string(target.ID)]...)
		} else {
			tools = append(tools, c.groups[string(target.ID)]...)
		}
	}
	return tools
}

// OtherAgent stands for every agent that a policy does not name. No literal can
// equal it, as it is not UTF-8.
const OtherAgent = "\xff"

// specialise turns a batch's policies into rules: one for each agent that a
// policy names, and one for all other agents.
func (c *compiler) specialise(b *batch) {
	p := b.program
	check := checker{compiler: c, tool: p.tool, known: eval.Env{
		Entities: types.EntityMap{p.resource.UID: p.resource}, Action: InvokeTool, Resource: p.resource.UID,
	}}
	add := func(order int, agent string) {
		check.policy = c.policies[order]
		check.known.Principal = types.NewEntityUID(AgentEntity, types.String(agent))
		body, _ := check.test(check.policy.Body, nil)
		if body.Op != OpValue || body.Truth != Never {
			if b.rules == nil {
				b.rules = map[string][]*Rule{}
			}
			b.rules[agent] = append(b.rules[agent], &Rule{Policy: check.policy, Order: order, Body: body})
		}
	}
	for _, order := range b.policies {
		reach := c.policies[order].Reach
		for _, agent := range reach.Agents {
			if p.serves(agent) {
				add(order, agent)
			}
		}
		if !reach.AgentOnly && p.servesOtherThan(reach.Agents) {
			add(order, OtherAgent)
		}
	}
	b.faults = check.faults
}

// faultsOf reports each fault once, however many tools have it.
func (c *compiler) faultsOf(batches []*batch) source.Diagnostics {
	type site struct {
		policy *Policy
		mark   Span
	}
	var problems source.Diagnostics
	seen := map[site]bool{}
	add := func(f fault) {
		if at := (site{f.policy, f.at.Mark}); !seen[at] {
			seen[at] = true
			problems = append(problems, c.report(f))
		}
	}
	for _, b := range batches {
		for _, f := range b.faults {
			add(f)
		}
	}
	if len(c.probes) == 0 {
		return problems
	}
	for _, p := range c.policies {
		if !c.env.knowsAll(p) {
			continue
		}
		p.Body.Walk(func(e *Expr) {
			if probe := c.probes[e]; probe != nil && !probe.held.Load() && probe.missed.Load() != nil {
				add(fault{policy: p, at: e, rule: ruleUnknownAttribute, record: probe.missed.Load()})
			}
		})
	}
	return problems
}
