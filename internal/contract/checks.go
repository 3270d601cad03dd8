package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/guard/sql"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Names that a contract adds to a policy's context.
const (
	TotalsName    = "totals"
	QueryTypeName = "query_type"
	TablesName    = "tables"
	PartName      = "part"
)

// PartsName is the variable under which expressions see all of a call's parts.
const PartsName = "parts"

// readChecks reads the keys that decide a call.
func (r *reader) readChecks(c *Contract, n *source.Node) {
	c.AllowedRoles = r.Strings(n.Get("allowed_roles"))
	c.Groups = r.Strings(n.Get("groups"))
	c.Idempotent = r.Bool(n.Get("idempotent"), false)
	c.Tenant, c.Owner = r.ownership(n.Get("tenant")), r.ownership(n.Get("owner"))
	for _, rule := range r.rules(n.Get("rules"), c.Name+"#", expr.Condition, "observe") {
		if rule.Observe {
			c.ObservedRules = append(c.ObservedRules, rule)
		} else {
			c.Rules = append(c.Rules, rule)
		}
	}
	c.Deduplicates = r.Bool(n.Get("deduplicates"), false)
	for _, item := range r.List(n.Get("labels")) {
		c.Labels = append(c.Labels, r.label(item))
	}
	c.SQL = r.sql(n.Get("sql"), c.Permission)
	c.Shell = r.shell(n.Get("shell"))
	for _, item := range r.List(n.Get("paths")) {
		c.Paths = append(c.Paths, Path{Names: strings.Split(r.String(item), "."), Node: item})
		// A * is not a wildcard here. Under an object that takes any key, it would load without error and guard
		// nothing.
		if item.Is(source.String) && strings.Contains(item.Text, "*") {
			r.Expected(item, "one argument's name or dotted path", "write files.path: it goes through lists by itself, and cannot reach the values of a map")
		}
	}
	for _, field := range r.Fields(n.Get("derive")) {
		c.Derive = append(c.Derive, r.derived(field))
	}
	for _, field := range r.Fields(n.Get("totals")) {
		c.Totals = append(c.Totals, r.total(field))
	}
	if confirm := n.Get("confirm"); confirm.Absent() || confirm.Is(source.Bool) {
		c.Confirm.Always = r.Bool(confirm, c.Permission != Read)
	} else {
		c.Confirm.When = r.expr(confirm, expr.Condition)
	}
}

func (r *reader) ownership(n *source.Node) *Ownership {
	if n.Absent() {
		return nil
	}
	if !n.Is(source.Map) {
		return &Ownership{Value: r.expr(n, expr.AnyValue)}
	}
	r.Map(n, "value", "except_roles")
	r.Require(n, "value")
	return &Ownership{Value: r.expr(n.Get("value"), expr.AnyValue), ExceptRoles: r.Strings(n.Get("except_roles"))}
}

func (r *reader) rules(list *source.Node, prefix string, role expr.Role, moreKeys ...string) []*Rule {
	var rules []*Rule
	for i, n := range r.List(list) {
		if !r.Map(n, append(moreKeys, "id", "check", "fix")...) || !r.Require(n, "check") {
			continue
		}
		rule := &Rule{
			ID:      cmp.Or(r.String(n.Get("id")), fmt.Sprint(prefix, i+1)),
			Check:   r.expr(n.Get("check"), role),
			Fix:     strings.TrimSpace(r.String(n.Get("fix"))),
			Observe: r.Bool(n.Get("observe"), false),
			Node:    n,
		}
		if at := slices.IndexFunc(rules, func(earlier *Rule) bool { return earlier.ID == rule.ID }); at >= 0 {
			r.Fail(n.Pos, "duplicate-key", fmt.Sprintf("the rule %s is also at %s", rule.ID, rules[at].Node.Pos), "give one of them another id")
		}
		rules = append(rules, rule)
	}
	return rules
}

func (r *reader) sql(n *source.Node, permission Permission) *SQL {
	if !r.Map(n, "argument", "dialect", "tables", "functions") || !r.Require(n, "argument") {
		return nil
	}
	config := sql.Config{Dialect: r.Choice(n.Get("dialect"), "", sql.Dialects...), Functions: r.Strings(n.Get("functions")), ReadOnly: permission == Read}
	if tables := n.Get("tables"); tables != nil {
		config.Tables = append([]string{}, r.Strings(tables)...) // An empty list allows no table.
	}
	return &SQL{Argument: r.String(n.Get("argument")), Config: config, Guard: sql.New(config)}
}

// Reserved returns the names in a policy's context that no argument may take.
func (c *Contract) Reserved() []string {
	names := []string{TotalsName}
	if c.HasParts() {
		names = append(names, PartName)
	}
	if c.SQL != nil {
		names = append(names, QueryTypeName, TablesName)
	}
	for _, derived := range c.Derive {
		names = append(names, derived.Name)
	}
	return names
}

// checkNames checks the keys that name arguments against the schema.
func (r *reader) checkNames(c *Contract) {
	arguments := c.Input.Shape
	seen := map[string]bool{}
	for _, name := range c.Reserved() {
		at := c.Pos()
		if field := c.Node.Get("derive").Field(name); field != nil {
			at = field.Pos
		} else if field := c.Input.Node.Get("properties").Field(name); field != nil {
			at = field.Pos
		}
		if arguments.Properties[name] != nil {
			r.Fail(at, "reserved-name", fmt.Sprintf("%s has an argument %s, so the model could set a value that policies trust", c.Name, name),
				"rename the argument or the derived value")
		} else if seen[name] {
			r.Fail(at, "reserved-name", "context."+name+" is already set by the contract", "rename the derived value")
		}
		seen[name] = true
	}
	if c.SQL != nil && arguments.Properties[c.SQL.Argument] == nil {
		r.Fail(c.Node.Get("sql").Get("argument").Pos, "unknown-argument",
			fmt.Sprintf("%s has no argument %s", c.Name, c.SQL.Argument), source.Suggest(c.SQL.Argument, arguments.Names()))
	}
	r.checkShell(c)
	own := r.List(c.Own.Get("paths"))
	for _, path := range c.Paths {
		// A match document's paths need only fit some of its tools: see Match.Check.
		if missing, known := arguments.Missing(path.Names); missing != "" && slices.Contains(own, path.Node) {
			r.Fail(path.Node.Pos, "unknown-argument", fmt.Sprintf("%s has no argument %s", c.Name, path.Node.Text), source.Suggest(missing, known))
		}
	}
}

// Prepare is the schema stage. It checks the arguments, then fills in defaults and cleans paths, in place. It skips
// masked arguments.
func (c *Contract) Prepare(args jsonvalue.Object, masked jsonvalue.Places) []*schema.ArgumentError {
	return c.Input.Prepare(args, masked, c.parameters)
}

// PrepareForAnother is Prepare for the default contract, when it judges a call of a tool that has none.
func (c *Contract) PrepareForAnother(args jsonvalue.Object, masked jsonvalue.Places) []*schema.ArgumentError {
	parameters := c.parameters
	parameters.Guessed = true
	return c.Input.Prepare(args, masked, parameters)
}
