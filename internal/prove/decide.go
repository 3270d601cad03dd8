package prove

import (
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// verdict is what Decide says of a call with valid arguments, as terms. Budgets are
// left out: they only refuse more.
type verdict struct {
	runs    string // allow or confirm
	unasked string // allow
}

// addend is what a call adds to a total, and the total with that included.
type addend struct {
	key         string
	amount, sum string // in the units of the total's Cedar type
}

var derivedKinds = map[string]policy.Kind{
	expr.TypeString: policy.String, expr.TypeInteger: policy.Long, expr.TypeNumber: policy.Decimal, expr.TypeBoolean: policy.Boolean,
}

// decide follows decide.Decide, from the role stage on.
func (c *call) decide() verdict {
	passes := []string{c.hasRole(), c.owns(c.tool.Tenant, c.tenant), c.owns(c.tool.Owner, c.userID)}
	for _, rule := range c.tool.Rules {
		holds, _ := c.scope.condition(rule.Check)
		passes = append(passes, holds)
	}
	partsRun, partsUnasked := c.checkParts()
	passes = append(passes, partsRun)
	if c.tool.SQL != nil {
		c.noteFree("the SQL guard")
		c.validSQL = c.declare(boolSort)
		passes = append(passes, c.validSQL)
	}
	for _, derived := range c.tool.Derive {
		passes = append(passes, c.derive(derived))
	}
	passes = append(passes, c.addTotals())

	policies := c.everyPart(c.tool.Policy)
	asks, spares := truth(c.tool.Confirm.Always), truth(!c.tool.Confirm.Always)
	if when := c.tool.Confirm.When; when != nil {
		asks, spares = c.scope.condition(when)
	}
	runs := c.and(append(passes, c.canRead(c.tool.Policy), policies.runs, c.or(asks, spares))...)
	return verdict{runs: runs, unasked: c.and(runs, policies.unasked, partsUnasked, spares)}
}

func (c *call) hasRole() string {
	if len(c.tool.AllowedRoles) == 0 {
		return yes
	}
	return c.overlap(c.roles(), c.texts(c.tool.AllowedRoles))
}

func (c *call) owns(ownership *contract.Ownership, callers func() string) string {
	if ownership == nil {
		return yes
	}
	id, ok := c.scope.key(ownership.Value)
	return c.or(c.overlap(c.roles(), c.texts(ownership.ExceptRoles)), c.and(ok, not(c.same(id, `""`)), c.same(id, callers())))
}

// derive puts a derived value in the policies' context, and says whether it can be computed.
func (c *call) derive(derived *contract.Derived) string {
	applies, skipped := c.scope.condition(derived.When)
	result := c.scope.json(derived.Value)
	f := &field{present: applies}
	var hasType, readable string
	if derived.Type == expr.TypeStrings {
		items := []string{result.is[listKind], c.or(not(c.longerThan(result, result.listed)), c.declare(boolSort))}
		for i := range result.listed {
			items = append(items, c.implies(c.longerThan(result, i), c.or(result.item(i).is[stringKind], c.perhaps(result.item(i).is[otherKind]))))
		}
		hasType = c.and(items...)
		readable, f.build = hasType, func() *value {
			v, all := c.freeSet(stringType, nil), []string{hasType}
			for i := range result.listed {
				all = append(all, not(result.item(i).is[otherKind]))
			}
			c.linkList(c.and(all...), v.set, policy.String, result)
			return v
		}
	} else {
		f.built, readable = c.forPolicy(result, derivedKinds[derived.Type])
		if hasType = readable; derived.Type == expr.TypeNumber {
			hasType = c.isNumber(result) // Its digits matter only if a policy reads it.
		}
	}
	c.context.fields[derived.Name] = f
	c.computed[derived.Name] = c.or(skipped, c.and(applies, readable))
	return c.or(skipped, c.and(applies, hasType))
}

// addTotals puts the totals in the policies' context, and says whether each takes what the call adds.
func (c *call) addTotals() string {
	sums, takes := &value{fields: map[string]*field{}}, []string{}
	for _, total := range c.tool.Totals {
		key, hasKey := noKey, yes
		if total.Key != nil {
			key, hasKey = c.scope.key(total.Key)
		}
		added, fits := c.forPolicy(c.scope.json(total.Add), cedarKind(total))
		before := c.state.sum(total, key)
		sum := c.add(before, added.term)
		// A total that has come near the end of 64 bits is no reason to refute `always`.
		c.assumeOrdinary(c.or(c.same(before, "0"), c.compare("<=", sum, integer(math.MaxInt64))))
		takes = append(takes, hasKey, fits, c.compare(">=", added.term, "0"), c.inRange(sum))
		c.addends[total.Name] = addend{key, added.term, sum}
		sums.fields[total.Name] = &field{present: yes, built: number(sum)}
	}
	c.context.fields[contract.TotalsName] = &field{present: yes, built: sums}
	c.computed[contract.TotalsName] = c.and(takes...)
	return c.computed[contract.TotalsName]
}

// canRead says that what some policies read of the contract's values was computed, and fits its Cedar type.
func (c *call) canRead(program *policy.Program) string {
	var terms []string
	for _, name := range c.tool.Reserved() {
		read := func(path []string) bool { return len(path) == 0 || path[0] == name }
		if computed := c.computed[name]; computed != "" && slices.ContainsFunc(program.Reads(c.agent), read) {
			terms = append(terms, computed)
		}
	}
	return c.and(terms...)
}
