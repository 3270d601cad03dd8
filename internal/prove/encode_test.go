package prove

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// pin says that what a question read of a value is as in some JSON.
func (e *encoder) pin(v *value, typ *policy.Type, json any) string {
	if typ.Kind != policy.Record {
		return e.equal(v, e.literal(typ, json))
	}
	var terms []string
	for _, name := range jsonvalue.Keys(v.fields) {
		f, item := v.fields[name], json.(jsonvalue.Object)[name]
		if terms = append(terms, e.same(f.present, truth(item != nil))); item != nil && f.built != nil {
			terms = append(terms, e.pin(f.built, typ.Attributes[name].Type, item))
		}
	}
	return e.and(terms...)
}

func (e *encoder) literal(typ *policy.Type, json any) *value {
	switch json := json.(type) {
	case jsonvalue.Number:
		return number(bigInteger(scaled(jsonvalue.Decimal(json).Rat(), typ.Kind).Num()))
	case []any:
		var items []*value
		for _, item := range json {
			items = append(items, e.literal(typ.Element, item))
		}
		return e.literalSet(items)
	case jsonvalue.Object:
		record := &value{fields: map[string]*field{}}
		for _, name := range jsonvalue.Keys(json) {
			record.fields[name] = &field{present: yes, built: e.literal(typ.Attributes[name].Type, json[name])}
		}
		return record
	case bool:
		return boolean(truth(json))
	}
	return text(e.quote(json.(string)))
}

func (c *call) pinRequest(r *policy.Request) {
	c.assert(c.pin(c.context, c.tool.Cedar.Context, r.Context))
	long := &policy.Type{Kind: policy.Long}
	for _, part := range []struct {
		f    *field
		typ  *policy.Type
		json any
	}{
		{c.user.fields["id"], stringType, r.User}, {c.user.fields["tenant"], stringType, r.Tenant},
		{c.user.fields["roles"], stringsType, jsonvalue.Strings(r.Roles)}, {c.principal["called"], stringsType, jsonvalue.Strings(r.Called)},
		{c.now, long, jsonvalue.FromInt(r.Now.UnixMilli())}, {c.tags, stringsType, jsonvalue.Strings(jsonvalue.Keys(r.Tags))},
	} {
		if part.f.built != nil {
			c.assert(c.pin(part.f.built, part.typ, part.json))
		}
	}
	for _, name := range jsonvalue.Keys(r.Tags) {
		c.assert(c.same(c.apply(stringSort, c.tag, c.quote(name)), c.quote(r.Tags[name])))
	}
}

var stringsType = &policy.Type{Kind: policy.SetOf, Element: stringType}

func testSolver(t *testing.T) *solver {
	testenv.Program(t, "z3")
	s := newSolver(3 * DefaultTimeout)
	t.Cleanup(s.close)
	return s
}

// withPolicies is quicker than loading the contracts again.
func withPolicies(t *rapid.T, ws *workspace.Workspace, text string) *workspace.Tool {
	set, problems := policy.Parse(cedarFile(text))
	programs, more := set.Compile(ws.PolicyEnvironment())
	if len(problems)+len(more) > 0 {
		t.Fatal(text, problems, more)
	}
	tool := *ws.Tools[1]
	tool.Policy = programs[1]
	return &tool
}

// Every real call must be a model, with the engine's own decision: that is what makes "unsat" a proof.
func TestTheEncodingDecidesAsTheEngineDoes(t *testing.T) {
	testenv.Seed(t, 200)
	s, ws, ctx := testSolver(t), workspacetest.Load(t, everyType), t.Context()
	outcomes := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			text, r := drawPolicies(t), drawRequest(t)
			tool := withPolicies(t, ws, text)
			result := tool.Policy.Decide(r)
			if result.Err != nil {
				outcomes["error"]++
			}
			outcomes[result.Effect.String()]++

			e, _ := newEncoder(nil).anyCall(ws, move{tool, r.Agent})
			got := e.policies(tool.Policy)
			agrees := e.and(e.same(got.fails, truth(result.Err != nil)), e.same(got.runs, truth(result.Effect != policy.Deny)),
				e.same(got.unasked, truth(result.Effect == policy.Allow)), e.same(e.hasRole(), truth(tool.Allows(r.Roles))))
			e.pinRequest(r)
			e.finish()
			possible, err := s.satisfiable(ctx, e.text.String(), s.timeout)
			if !possible || e.gap != "" {
				t.Fatalf("%s%+v\nis not a model: %v %s\n%s", text, r, err, e.gap, &e.text)
			}
			if answer, err := s.evaluate(ctx, agrees); answer != yes {
				t.Fatalf("%s%+v\nthe engine says %+v, and the encoding does not: %v\n%s", text, r, result, err, &e.text)
			}
		}
	})
	for _, outcome := range []string{"allow", "confirm", "deny", "error"} {
		if outcomes[outcome] < 15 && !t.Failed() {
			t.Errorf("too few calls ended in %s to show anything: %v", outcome, outcomes)
		}
	}
}

func TestEveryModelIsARealCallAndNoneIsMissed(t *testing.T) {
	testenv.Seed(t, 200)
	s, ws, ctx := testSolver(t), workspacetest.Load(t, everyType), t.Context()
	found := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		text, want := drawPolicies(t), pick(t, policy.Allow, policy.Allow, policy.Confirm, policy.Deny)
		tool := withPolicies(t, ws, text)
		holds := func(r *policy.Request) bool {
			result, fits := decided(tool.Policy, r)
			return fits && result.Effect == want && tool.Allows(r.Roles)
		}
		e, _ := newEncoder(nil).anyCall(ws, move{tool, "a"})
		got := e.policies(tool.Policy)
		e.assert(e.and(e.hasRole(), e.same(got.runs, truth(want != policy.Deny)), e.same(got.unasked, truth(want == policy.Allow))))
		var r *policy.Request
		possible, err := s.possible(ctx, e.encoder)
		if m := s.model(ctx, e.encoder); possible {
			r, err = m.request(e), m.err
		}
		if found[r != nil]++; err != nil || r != nil && (!holds(r) || !(question{move: e.move}).fitsSchema(r)) {
			t.Fatalf("%swant %s, got %+v, %v\n%s", text, want.String(), r, err, &e.text)
		}
		for i := 0; r == nil && i < 30; i++ {
			missed := drawRequest(t)
			if missed.Agent = "a"; holds(missed) {
				t.Fatalf("%sz3 found no call that is %s, but there is %+v", text, want.String(), missed)
			}
		}
	})
	if min(found[true], found[false]) < 20 && !t.Failed() {
		t.Errorf("too few of one answer to show anything: %v", found)
	}
}

func TestTextSurvivesTheSolver(t *testing.T) {
	s := testSolver(t)
	for _, want := range []string{"", `"`, `\u{41}`, `\`, "\x00\n\x7f", "下周三 à", "\U0002FFFF\U00030000\U0010FFFF", strings.Repeat("ab ", 80)} {
		var e script
		v := e.declare(stringSort)
		e.assert(e.same(v, e.quote(want)))
		if possible, err := s.satisfiable(t.Context(), e.text.String(), s.timeout); !possible {
			t.Fatalf("%q: %v", want, err)
		}
		if literal, err := s.evaluate(t.Context(), v); err != nil || e.unquote(literal) != want {
			t.Errorf("%q came back as %s, %v", want, literal, err)
		}
	}
}
