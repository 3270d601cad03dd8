package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

var unboundedList = Rule{
	ID:       "unbounded-list",
	Severity: source.Warning,
	Summary:  "nothing limits the length of a list that a tool acts on",
	Check:    eachArgument(checkListBound),
}

var unboundedAmount = Rule{
	ID:       "unbounded-amount",
	Severity: source.Warning,
	Summary:  "nothing limits an amount that a tool acts on",
	Check:    eachArgument(checkAmountBound),
}

var unmaskedField = Rule{
	ID:       "unmasked-field",
	Severity: source.Warning,
	Summary:  "a field looks sensitive and is not masked",
	Check:    eachTool(checkMasks),
}

var missingOwner = Rule{
	ID:       "missing-owner",
	Severity: source.Warning,
	Summary:  "the model chooses a user's id, and nothing ties it to the caller",
	Check: eachArgument(func(p *pass, t *tool, at *subschema) {
		checkIdentity(p, t, at, "owner", t.Owner, "user", "customer")
	}),
}

var missingTenant = Rule{
	ID:       "missing-tenant",
	Severity: source.Warning,
	Summary:  "the model chooses a tenant's id, and nothing ties it to the caller",
	Check: eachArgument(func(p *pass, t *tool, at *subschema) {
		checkIdentity(p, t, at, "tenant", t.Tenant, "tenant")
	}),
}

// acts reports whether a tool changes something. Import marks every tool as write unless its source says otherwise,
// so a tool whose name only suggests reading is taken not to.
func (t *tool) acts() bool {
	reads := readVerbs.hasAny(t.words) || computeVerbs.hasAny(t.words)
	return t.Permission != contract.Read && (!reads || writeVerbs.hasAny(t.words) || actionNouns.hasAny(t.words))
}

var computeVerbs = setOf("calculate calc compute estimate predict")

func checkListBound(p *pass, t *tool, at *subschema) {
	if at.inList || !t.acts() || !at.can("array") || at.find("maxItems", "const", "enum", "prefixItems") != nil || p.isLimited(t, at) {
		return
	}
	if each := at.items(); each == nil || each.find("enum") == nil {
		p.report(at.pos, fmt.Sprintf("%s is a list of any length, and the tool's permission is %s", at.label(t), t.Permission),
			"add maxItems, or a rule on its size")
	}
}

var (
	amountWords = setOf("amount price cost fee quantity qty credits points payment refund discount budget")
	amountUnits = setOf("cents usd eur cny yuan dollars total value")
)

func checkAmountBound(p *pass, t *tool, at *subschema) {
	if !t.acts() || !at.can("number", "integer") || at.find("maximum", "exclusiveMaximum", "enum", "const") != nil {
		return
	}
	name := words(at.name)
	for len(name) > 1 && amountUnits[name[len(name)-1]] {
		name = name[:len(name)-1]
	}
	if len(name) > 0 && amountWords[name[len(name)-1]] && !p.isLimited(t, at) {
		p.report(at.pos, fmt.Sprintf("%s has no upper limit, and the tool's permission is %s", at.label(t), t.Permission),
			"add a maximum, or limit it with a rule, a total or a policy")
	}
}

// readersOf returns the checks that read an argument's value, or the value of an object that contains it. Lint does
// not judge whether those checks are strict enough.
func (p *pass) readersOf(t *tool, at *subschema) []*graph.Node {
	return slices.DeleteFunc(p.Graph.Checks(t.Tool), func(n *graph.Node) bool { return !at.readBy(n) })
}

func (p *pass) isLimited(t *tool, at *subschema) bool {
	return slices.ContainsFunc(p.readersOf(t, at), func(n *graph.Node) bool { return n.Key != "paths" })
}

func (at *subschema) readBy(n *graph.Node) bool {
	path := at.path()
	return slices.ContainsFunc(n.Reads(), func(r expr.Read) bool {
		shared := min(len(path), len(r.Fields()))
		return r.Variable == graph.Args && r.Use != expr.UsePresence && shared > 0 && slices.Equal(path[:shared], r.Fields()[:shared])
	})
}

// sensitiveEndings are the last one or two words of a sensitive field's name, run together.
var sensitiveEndings = setOf(`password passwd passphrase secret apikey secretkey privatekey accesskey accesstoken refreshtoken
	authtoken apitoken bearertoken sessiontoken ssn socialsecurity idcard nationalid passport creditcard bankcard cardnumber cardno
	cvv cvc iban bankaccount phone telephone mobile`)

func looksSensitive(name string) (ending string) {
	parts := words(name)
	for range 2 {
		for from := max(0, len(parts)-2); from < len(parts); from++ {
			if ending := strings.Join(parts[from:], ""); sensitiveEndings[ending] {
				return ending
			}
		}
		if len(parts) < 2 || !slices.Contains([]string{"number", "no", "num"}, parts[len(parts)-1]) {
			break
		}
		parts = parts[:len(parts)-1]
	}
	return ""
}

func checkMasks(p *pass, t *tool) {
	reported := wordSet{}
	for i, at := range slices.Concat(t.input, t.output) {
		if !at.declares() || reported[at.name] || !at.can("string", "integer", "array") || at.find("enum", "const") != nil {
			continue
		}
		ending := looksSensitive(at.name)
		redacted := slices.Contains([]string{"phone", "telephone", "mobile"}, ending) && slices.Contains(t.Masking.Redact, "phone")
		if ending == "" || redacted || slices.ContainsFunc(t.Masking.Fields, at.maskedBy) {
			continue
		}
		reported[at.name] = true
		leak := "reach the audit log"
		if i >= len(t.input) {
			leak = "reach the model"
		}
		p.report(at.pos, fmt.Sprintf("%s looks sensitive and is not masked, so its value can %s", at.label(t), leak), "add "+at.name+" to sensitive_fields")
	}
}

func (at *subschema) maskedBy(field output.Field) bool {
	path := at.path()
	if len(field.Path) == 1 || at.viaRef {
		return slices.ContainsFunc(path, func(name string) bool { return strings.EqualFold(name, field.Path[len(field.Path)-1]) })
	}
	return len(path) >= len(field.Path) && slices.EqualFunc(path[:len(field.Path)], field.Path, strings.EqualFold)
}

func checkIdentity(p *pass, t *tool, at *subschema, key string, check *contract.Ownership, whose ...string) {
	if check != nil || at.depth > 1 {
		return
	}
	kind, isID := strings.CutSuffix(strings.Join(words(at.name), ""), "id")
	if !slices.Contains(whose, kind) || !isID && kind != "tenant" {
		return
	}
	if slices.ContainsFunc(p.readersOf(t, at), func(n *graph.Node) bool {
		return n.Key == "policy" || slices.ContainsFunc(n.Reads(), func(r expr.Read) bool { return r.Variable == "user" || r.Variable == graph.Facts })
	}) {
		return
	}
	value := "args." + at.name
	if !celName.MatchString(at.name) {
		value = fmt.Sprintf("args[%q]", at.name)
	}
	p.report(at.pos, fmt.Sprintf("%s is set by the model, which can name any %s", at.label(t), kind), fmt.Sprintf("add %s: %s", key, value))
}

var celName = lazy.Regexp(`^[A-Za-z_]\w*$`)
