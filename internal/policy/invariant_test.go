package policy

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// plainValue converts by value, sharing no code with the package.
func plainValue(value any) types.Value {
	switch v := value.(type) {
	case string:
		return types.String(v)
	case bool:
		return types.Boolean(v)
	case jsonvalue.Number:
		if whole, err := v.Int64(); err == nil {
			return types.Long(whole)
		}
		number, _ := types.ParseDecimal(string(v))
		return number
	case []string:
		var items []any
		for _, item := range v {
			items = append(items, item)
		}
		return plainValue(items)
	case []any:
		var items []types.Value
		for _, item := range v {
			items = append(items, plainValue(item))
		}
		return types.NewSet(items...)
	case jsonvalue.Object:
		fields := types.RecordMap{}
		for name, field := range v {
			if field != nil {
				fields[types.String(name)] = plainValue(field)
			}
		}
		return types.NewRecord(fields)
	}
	return value.(types.Value)
}

// plainRequest is a call as one would give it to Cedar without Dogwood.
func plainRequest(env Environment, tool *Tool, r *Request) (types.EntityMap, cedar.Request) {
	vars, tags := r.Vars, jsonvalue.Object{}
	if vars == nil {
		vars = env.Vars
	}
	for name, value := range r.Tags {
		tags[name] = value
	}
	var groups []types.EntityUID
	for _, group := range tool.Groups {
		groups = append(groups, types.NewEntityUID("ToolGroup", types.String(group)))
	}
	plain := func(value jsonvalue.Object) types.Record { return plainValue(value).(types.Record) }
	agent := types.Entity{UID: types.NewEntityUID("Agent", types.String(r.Agent)), Tags: plain(tags), Attributes: plain(jsonvalue.Object{
		"user": jsonvalue.Object{"id": r.User, "tenant": r.Tenant, "roles": r.Roles}, "called": r.Called, "now": types.NewDatetime(r.Now), "vars": vars,
	})}
	resource := types.Entity{UID: types.NewEntityUID("Tool", types.String(tool.Name)), Parents: types.NewEntityUIDSet(groups...), Attributes: plain(jsonvalue.Object{
		"name": tool.Name, "permission": tool.Permission, "upstream": tool.Upstream,
		"version": jsonvalue.Object{"major": types.Long(tool.Major), "minor": types.Long(tool.Minor), "patch": types.Long(tool.Patch)},
	})}
	return types.EntityMap{agent.UID: agent, resource.UID: resource},
		cedar.Request{Principal: agent.UID, Action: types.NewEntityUID("Action", "invokeTool"), Resource: resource.UID, Context: plain(r.Context)}
}

// plainDecision is cedar.Authorize over the whole set, with errors and @confirm as documented.
func plainDecision(list cedar.PolicyList, known types.EntityMap, request cedar.Request) (outcome string, policies []string) {
	all, firm := cedar.PolicyMap{}, cedar.PolicyMap{}
	for _, p := range list {
		id := cedar.PolicyID(p.Annotations()["id"])
		all[id] = p
		if _, confirm := p.Annotations()["confirm"]; !confirm {
			firm[id] = p
		}
	}
	decision, grounds := cedar.Authorize(all, known, request)
	firmDecision, firmGrounds := cedar.Authorize(firm, known, request)
	switch {
	case len(grounds.Errors) > 0:
		for _, failure := range grounds.Errors {
			policies = append(policies, string(failure.PolicyID))
		}
		return "error", slices.Sorted(slices.Values(policies))
	case decision == cedar.Allow:
		outcome = "allow"
	case firmDecision == cedar.Allow:
		outcome = "confirm"
	default:
		outcome, grounds = "deny", firmGrounds
	}
	for _, reason := range grounds.Reasons {
		policies = append(policies, string(reason.PolicyID))
	}
	return outcome, slices.Sorted(slices.Values(policies))
}

func TestSpecialisingChangesNoDecision(t *testing.T) {
	testenv.Seed(t, 1500)
	outcomes := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		env := drawEnvironment(t)
		text := drawSet(t, env)
		programs, problems := load(text, env)
		list, err := cedar.NewPolicyListFromBytes("", []byte(text))
		if err != nil || len(problems) > 0 {
			t.Fatal(text, err, problems)
		}
		for i, tool := range env.Tools {
			for range 3 {
				request := drawRequest(t, tool)
				known, plain := plainRequest(env, tool, request)
				want, policies := plainDecision(list, known, plain)
				outcomes[want]++
				got := programs[i].Decide(request)
				outcome := []string{"deny", "confirm", "allow"}[got.Effect]
				if got.Err != nil && got.Effect == Deny {
					outcome = "error"
				}
				if outcome != want || ids(got.Policies) != strings.Join(policies, " ") || got.Invalid != nil ||
					got.Effect != Deny && !programs[i].MayPermit(request.Agent) {
					t.Fatalf("%s%+v\n%+v\ngot %s, want %s %v", text, tool, request, summary(got), want, policies)
				}
			}
		}
	})
	for _, outcome := range []string{"allow", "confirm", "deny", "error"} {
		if outcomes[outcome] < 100 && !t.Failed() {
			t.Errorf("too few calls ended in %s to show anything: %v", outcome, outcomes)
		}
	}
}

func TestAPolicyThatErrorsDeniesWhateverElseMatches(t *testing.T) {
	testenv.Seed(t, 200)
	rapid.Check(t, func(t *rapid.T) {
		env := drawEnvironment(t)
		text := permitAll + drawSet(t, env) + `@id("bad") ` + pick(t, "permit", "forbid", "@confirm forbid") +
			expand(t, ` (principal, action, resource) when { context.k + 1 > 0 `+pick(t, "&&", "||")+` $Static };`, 0)
		programs, problems := load(text, env)
		i := pick(t, 0, 1, 2, 3, 4)
		request := drawRequest(t, env.Tools[i])
		request.Context["k"] = jsonvalue.Number("9223372036854775807")
		got := programs[i].Decide(request)
		if len(problems) > 0 || got.Effect != Deny || got.Err == nil || strings.Contains(got.Err.Error(), "922") || !strings.HasSuffix(ids(got.Policies), "bad") {
			t.Fatalf("%s\n%v: got %s", text, problems, summary(got))
		}
	})
}

// damage deletes, replaces or inserts a token.
func damage(t *rapid.T, text string) string {
	tokens := slices.Collect(scan(text))
	at := pick(t, tokens...).span()
	patch := pick(t, pick(t, tokens...).text, pick(t, tokens...).text, "", pick(t, `"`, `\`, "é", "/*", "//", "?", "1.5", "\n", "-", "(", "has", "is", "decimal(", ".isEmpty()"))
	return text[:at.Start] + " " + patch + " " + text[pick(t, at.Start, at.End):]
}

func TestADamagedPolicyIsNeverLeftOut(t *testing.T) {
	testenv.Seed(t, 3000)
	rapid.Check(t, func(t *rapid.T) {
		env := drawEnvironment(t)
		text := damage(t, permitAll+drawPolicy(t, 1))
		set, problems := parseText(text)
		list, err := cedar.NewPolicyListFromBytes("", []byte(text))
		if len(problems) == 0 && (err != nil || len(list) != len(set.Policies)) {
			t.Fatalf("%s\nparsed %d policies, but Cedar says %d, %v", text, len(set.Policies), len(list), err)
		}
		programs, more := set.Compile(env)
		for _, problem := range append(problems, more...) {
			if got := programs[0].Decide(drawRequest(t, env.Tools[0])); got.Effect != Deny || problem.Fix == "" || problem.Line == 0 {
				t.Fatalf("%s\n%v: got %s", text, problem, summary(got))
			}
		}
	})
}

func TestEveryExpressionKnowsItsText(t *testing.T) {
	testenv.Seed(t, 300)
	rapid.Check(t, func(t *rapid.T) {
		text := drawPolicy(t, 0)
		set, problems := parseText(text)
		if len(problems) > 0 || set.Policies[0].Text() != strings.TrimSpace(text) {
			t.Fatal(text, problems)
		}
		p := set.Policies[0]
		for _, c := range p.Clauses {
			c.Test.Walk(func(e *Expr) {
				written := e.Span.Text(p.Pos.File)
				if strings.Contains(text, "has r.x") && strings.Contains(written, "has r") {
					return // One `has` with a path is several nodes.
				}
				var again cedar.Policy
				err := again.UnmarshalCedar([]byte("permit (principal, action, resource) when { " + written + " };"))
				if err != nil || !reflect.DeepEqual(again.AST().Conditions[0].Body, e.node().AsIsNode()) {
					t.Fatalf("%s%s is at %q: %v", text, e.Op, written, err)
				}
			})
		}
	})
}

func TestDecideFromManyGoroutines(t *testing.T) {
	program := mustLoad(t, permitAll+forbid("shell", `context.cmd == "rm"`), shop(t))[shell]
	var callers sync.WaitGroup
	for cmd, want := range map[string]string{"rm": "deny no", "ls": "allow all", "cat": "allow all"} {
		callers.Go(func() {
			for range 100 {
				if got := summary(program.Decide(&Request{Agent: "support", Context: jsonvalue.Object{"cmd": cmd}})); got != want {
					t.Errorf("%s: got %s", cmd, got)
				}
			}
		})
	}
	callers.Wait()
}
