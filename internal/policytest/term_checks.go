package policytest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func refusesAs(code decide.Code) func(outcome, map[string]bool) (bool, policy.Truth) {
	return func(got outcome, _ map[string]bool) (bool, policy.Truth) {
		return got.first.Code == code && got.first.Decision.Err == nil, policy.Maybe
	}
}

// withoutEach returns the mistakes of leaving one role out of a list.
func withoutEach(key string, roles []string, set func(*contract.Contract, []string)) (found []mutation) {
	for i, role := range roles {
		rest := slices.Delete(slices.Clone(roles), i, i+1)
		found = append(found, mutation{
			change: "drop " + role + " from " + key, before: flow(roles), after: flow(rest), edit: func(c *contract.Contract) { set(c, rest) },
		})
	}
	return found
}

// callerTerms are the roles and the ownership checks.
func callerTerms(tool *workspace.Tool) (terms []*term) {
	if roles := tool.AllowedRoles; len(roles) > 0 {
		terms = append(terms, &term{
			kind: KindRoles, id: KindRoles, pos: tool.Node.Field(KindRoles).Pos, observe: refusesAs(decide.PermissionDenied),
			mutations: func() []mutation {
				found := []mutation{{change: "allow any role", before: flow(roles), edit: func(c *contract.Contract) { c.AllowedRoles = nil }}}
				if len(roles) == 1 {
					return found
				}
				return append(found, withoutEach(KindRoles, roles, func(c *contract.Contract, rest []string) { c.AllowedRoles = rest })...)
			},
		})
	}
	ownership := func(kind string, code decide.Code, in func(*contract.Contract) **contract.Ownership) {
		o := *in(tool.Contract)
		if o == nil {
			return
		}
		terms = append(terms, &term{
			kind: kind, id: kind, pos: tool.Node.Field(kind).Pos, observe: refusesAs(code), values: []*expr.Expr{o.Value},
			mutations: func() []mutation {
				return append(withoutEach("except_roles", o.ExceptRoles, func(c *contract.Contract, rest []string) {
					*in(c) = &contract.Ownership{Value: o.Value, ExceptRoles: rest}
				}), mutation{change: "drop the " + kind + " check", before: o.Value.Source, edit: func(c *contract.Contract) { *in(c) = nil }})
			},
		})
	}
	ownership(KindTenant, decide.TenantMismatch, func(c *contract.Contract) **contract.Ownership { return &c.Tenant })
	ownership(KindOwner, decide.OwnerMismatch, func(c *contract.Contract) **contract.Ownership { return &c.Owner })
	return terms
}

// rulesRun returns the rules that a decision evaluated. All but its Rule held.
func rulesRun(d *decide.Decision) []*contract.Rule {
	switch {
	case d.Stage != decide.StageRules && d.Stage != decide.StagePolicy:
		return nil
	case d.Rule != nil:
		return d.Tool.Rules[:slices.Index(d.Tool.Rules, d.Rule)+1]
	}
	return d.Tool.Rules
}

// resultRulesRun is rulesRun for a result.
func resultRulesRun(got outcome) []*contract.Rule {
	switch rules := got.first.Decision.Tool.ResultRules; {
	case got.final.ResultRule != nil:
		return rules[:slices.Index(rules, got.final.ResultRule)+1]
	case got.final.Code == decide.OK && got.replied != nil:
		return rules
	}
	return nil
}

func ruleTerms(rules []*contract.Rule, kind string) (terms []*term) {
	for _, rule := range rules {
		is := func(other *contract.Rule) bool { return other != nil && other.Node == rule.Node }
		t := &term{kind: kind, id: rule.ID, pos: rule.Node.Pos, condition: rule.Check, values: []*expr.Expr{rule.Check}}
		list, role := func(c *contract.Contract) *[]*contract.Rule { return &c.ResultRules }, expr.Condition|expr.AfterCall
		if kind == KindRule {
			list, role = func(c *contract.Contract) *[]*contract.Rule { return &c.Rules }, expr.Condition
			t.reaches = func(d *decide.Decision) bool { return slices.ContainsFunc(rulesRun(d), is) }
		}
		t.observe = func(got outcome, _ map[string]bool) (bool, policy.Truth) {
			run, refused, err := resultRulesRun(got), got.final.ResultRule, got.final.Err
			if d := got.first.Decision; kind == KindRule {
				run, refused, err = rulesRun(d), d.Rule, d.Err
			}
			switch {
			case !slices.ContainsFunc(run, is) || is(refused) && err != nil:
				return false, policy.Maybe
			case is(refused):
				return true, policy.Never
			}
			return false, policy.Always
		}
		t.mutations = func() []mutation {
			drop := mutation{change: "drop the rule", before: rule.Check.Source, pos: rule.Check.Pos, edit: editing(list, is, nil)}
			return append([]mutation{drop}, expressionMutations(rule.Check, role, func(e *expr.Expr) func(*contract.Contract) {
				return editing(list, is, func(rule *contract.Rule) { rule.Check = e })
			})...)
		}
		terms = append(terms, t)
	}
	return terms
}

func confirmTerms(tool *workspace.Tool) []*term {
	confirm := tool.Confirm
	if !confirm.Always && confirm.When == nil && tool.Permission == contract.Read {
		return nil
	}
	t := &term{
		kind: KindConfirm, id: KindConfirm, pos: cmp.Or(tool.Node.Field(KindConfirm), tool.Node.Field("permission")).Pos,
		condition: confirm.When, values: []*expr.Expr{confirm.When}, reaches: func(d *decide.Decision) bool { return d.Stage == decide.StagePolicy },
	}
	if confirm.Always || confirm.When != nil {
		t.observe = func(got outcome, _ map[string]bool) (bool, policy.Truth) {
			if got.first.Decision.Code != decide.OK {
				return false, policy.Maybe
			}
			held := truthIn(got, confirm.When)
			return held == policy.Always, held
		}
	}
	t.mutations = func() []mutation {
		found, before := expressionMutations(confirm.When, expr.Condition, func(e *expr.Expr) func(*contract.Contract) {
			return func(c *contract.Contract) { c.Confirm.When = e }
		}), fmt.Sprint(confirm.Always)
		if confirm.When != nil {
			before = confirm.When.Source
		}
		for _, always := range []bool{false, true} {
			if other := (contract.Confirmation{Always: always}); other != confirm {
				found = append(found, mutation{
					change: fmt.Sprint("set confirm to ", always), before: before, after: fmt.Sprint(always), edit: func(c *contract.Contract) { c.Confirm = other },
				})
			}
		}
		return found
	}
	return []*term{t}
}

// derivedTerms have no coverage of their own: the conditions that read them do.
func (r *runner) derivedTerms(tool *workspace.Tool) (terms []*term) {
	for _, derived := range tool.Derive {
		edit := func(edit func(*contract.Derived)) func(*contract.Contract) {
			list := func(c *contract.Contract) *[]*contract.Derived { return &c.Derive }
			return editing(list, func(other *contract.Derived) bool { return other.Name == derived.Name }, edit)
		}
		role := expr.AnyValue
		if derived.Type == expr.TypeBoolean {
			role = expr.Condition
		}
		terms = append(terms, &term{
			id: "derived value " + derived.Name, pos: derived.Value.Pos, values: []*expr.Expr{derived.Value, derived.When}, unread: !r.policiesRead(derived.Name),
			mutations: func() []mutation {
				return append(expressionMutations(derived.Value, role, func(e *expr.Expr) func(*contract.Contract) {
					return edit(func(d *contract.Derived) { d.Value = e })
				}), expressionMutations(derived.When, expr.Condition, func(e *expr.Expr) func(*contract.Contract) {
					return edit(func(d *contract.Derived) { d.When = e })
				})...)
			},
		})
	}
	return terms
}

// policiesRead reports whether some policy mentions a part of the context, or a record that holds it.
func (r *runner) policiesRead(path ...string) bool {
	if r.mentioned == nil {
		r.mentioned = map[string]bool{}
		for _, p := range r.ws.Policies.Policies {
			for _, c := range analysis.Comparands(p) {
				r.mentioned[strings.Join(c.Path, ".")] = true
			}
		}
	}
	return r.mentioned["context"] || r.mentioned["context."+path[0]] || r.mentioned["context."+strings.Join(path, ".")]
}
