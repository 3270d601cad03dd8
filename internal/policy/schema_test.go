package policy

import (
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// validateWithCedar runs cedar-go's strict validator on a policy and a tool's exported schema.
func validateWithCedar(t rapid.TB, text string, tool *Tool, vars jsonvalue.Object) error {
	var exported schema.Schema
	if err := exported.UnmarshalCedar([]byte(Schema(tool, vars))); err != nil {
		t.Fatalf("%s%v", Schema(tool, vars), err)
	}
	resolved, err := exported.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	var p cedar.Policy
	if err := p.UnmarshalCedar([]byte(text)); err != nil {
		return err
	}
	return validate.New(resolved).Policy("p", (*ast.Policy)(p.AST()))
}

func TestCedarValidatesPoliciesAgainstTheExportedSchema(t *testing.T) {
	env := shop(t)
	for condition, valid := range map[string]bool{
		`context.totals.refunded.greaterThan(principal.vars.cap) && resource in ToolGroup::"billing"`:            true,
		`context has customer.phone && principal.hasTag("a") && principal.getTag("a") == context.customer.phone`: true,
		`principal.called.contains(resource.name) && principal.now > datetime("2026-01-01")`:                     true,
		`context.note == ""`:  false,
		`context.amount == 1`: false,
	} {
		if err := validateWithCedar(t, forbid("refund", condition), env.Tools[refund], env.Vars); (err == nil) != valid {
			t.Errorf("%s: got %v", condition, err)
		}
	}
}

// Policies with nothing to fold are checked by the very rules of Cedar's validator.
func TestWhatLoadsIsWhatCedarValidates(t *testing.T) {
	testenv.Seed(t, 1500)
	env := shop(t)
	env.Tools = env.Tools[refund : refund+1]
	operands := []string{
		"context.amount", "context.note", "context.tags", "context.totals", "context.customer.balance", "context.customer.phone",
		"principal.user.id", "principal.user.roles", "principal.now", "principal.vars.rows", "principal.now.toTime()", `principal.getTag("a")`,
		`(principal.vars.rows > 1)`, `[principal.vars.rows]`, `{refunded: context.amount}`,
	}
	tests := []string{
		"A == B", "A != B", "A < B", "A + B > 1", "-A > 1", "!A", `A like "a"`, "A.contains(B)", "A.containsAll(B)", "A.isEmpty()",
		"A.lessThan(B)", "A.offset(B) > A", "[A, B].isEmpty()", "A in B", "(if principal.vars.rows > 2 then A else B) == A",
	}
	guarded := []string{
		"T", "context has note && T", "context has note && context has tags && context has customer.phone && T", "context has note || T",
		"if context has customer then T else false", "if context has customer then true else T", `principal.hasTag("a") && T`,
		"(context has note || context has tags) && T", "!(context has note) || T",
	}
	loaded := 0
	rapid.Check(t, func(t *rapid.T) {
		test := strings.NewReplacer("All", "All", "A", pick(t, operands...), "B", pick(t, operands...)).Replace(pick(t, tests...))
		text := forbid("refund", strings.NewReplacer("Tag", "Tag", "T", test).Replace(pick(t, guarded...)))
		_, problems := load(text, env)
		if err := validateWithCedar(t, text, env.Tools[0], env.Vars); (err == nil) != (len(problems) == 0) {
			t.Fatalf("%sCedar: %v\nDogwood: %v", text, err, problems)
		}
		if len(problems) == 0 {
			loaded++
		}
	})
	if loaded < 50 && !t.Failed() {
		t.Errorf("only %d policies loaded, too few to show anything", loaded)
	}
}

func TestTypesThatRepeatAtEveryLevelStaySmall(t *testing.T) {
	level := record(map[string]*Type{"名 \"": stringType, "if": longType})
	for range 60 {
		level = record(map[string]*Type{"a?": level, "b?": setOf(level)})
	}
	tool := &Tool{Name: "tree\n", Context: record(map[string]*Type{"x": level, "y": level})}
	mustLoad(t, forbid("", "context.x == context.y"), Environment{Tools: []*Tool{tool}})
	text := Schema(tool, nil)
	if err := new(schema.Schema).UnmarshalCedar([]byte(text)); err != nil || len(text) > 10_000 {
		t.Errorf("%d bytes: %v", len(text), err)
	}
}
