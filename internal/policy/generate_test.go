package policy

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// grammar generates policies. $NAME is a choice from that list; the first few
// entries of each end the recursion. Most results load, and many can overflow.
var grammar = map[string]struct {
	leaves  int
	choices []string
}{
	"Principal": {5, []string{"principal", "principal", "principal == $Agent", "principal in $Agent", "principal is Agent"}},
	"Action":    {3, []string{"action", `action == Action::"invokeTool"`, `action in [Action::"invokeTool",]`}},
	"Resource":  {6, []string{"resource", "resource", "resource == $Tool", "resource in $Tool", "resource in $Group", "resource is Tool in $Group"}},
	"Agent":     {2, []string{`Agent::"a"`, `Agent::"b"`}},
	"Tool":      {3, []string{`Tool::"t0"`, `Tool::"t1"`, `Tool::"t2"`}},
	"Group":     {2, []string{`ToolGroup::"g"`, `ToolGroup::"h"`}},
	"Static": {15, []string{
		"principal == $Agent", "$Agent != principal", "principal in [$Agent, $Agent]", "resource == $Tool", "resource in [$Tool, $Tool]",
		"[$Tool].contains(resource)", "resource in $Group", `resource.name == "t1"`, `["t0", "t2"].contains(resource.name)`,
		`resource.name like "*1"`, `resource.permission == "read"`, `resource.upstream == "u"`,
		"resource.version.major > 1", "resource has name", "true", "false",
	}},
	"Bool": {12, []string{
		"$Static", "$Static", "context.flag", "context has n", "context has r.x", "context.k + 1 > 0", "context.k * 2 == 2",
		`principal.user.roles.contains("x")`, "principal.called.contains(resource.name)", `principal.hasTag("x")`,
		"principal.vars has limit", `principal.now < datetime("2026-06-01")`,
		"$Bool && $Bool", "$Bool && $Bool", "$Bool || $Bool", "$Bool || $Bool", "($Bool)", "!($Bool)", "(if $Bool then $Bool else $Bool)",
		"$Long < $Long", "$Long >= $Long", "$Long == $Long", "$String != $String", `$String like "x*"`, "[$Long, $Long].contains($Long)",
		"{a: $Long, \"b c\": $String,} == {a: 1, \"b c\": \"x\"}", "(context has n && context.n < $Long)", "(context has n && context.n * context.n > 1)",
		`(context has d && context.d.lessThan(decimal("1.5")))`, "(context has r.x && context.r.x == $Long)", "(context has r && context.r has x)",
		"(context has list && context.list.containsAny([$String]))", "(context has list && context.list.isEmpty())",
		`(principal.hasTag("x") && principal.getTag("x") == $String)`, `(resource.name == "t0" && context.own == $String)`,
		"resource in (if $Bool then $Group else $Group)", "principal == (if $Bool then $Agent else $Agent)", "[principal].contains($Agent)",
	}},
	"Long": {7, []string{
		"1", "-2", "context.k", `context["k"]`, "9223372036854775807", "principal.vars.limit", "resource.version.major",
		"$Long + $Long", "($Long - $Long)", "$Long * $Long", "-($Long)", "(if $Bool then $Long else $Long)",
		"(if context has n then context.n else $Long)", "{a: $Long, b: $Long}.a",
	}},
	"String": {5, []string{`"x"`, `"y;\""`, "context.s", "principal.user.id", "(if true then resource.name else \"\")", "(if $Bool then $String else $String)"}},
}

var placeholder = regexp.MustCompile(`\$[A-Z][a-z]+`)

func expand(t *rapid.T, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		rule := grammar[name[1:]]
		choices := rule.choices
		if depth <= 0 {
			choices = choices[:rule.leaves]
		}
		return expand(t, pick(t, choices...), depth-1)
	})
}

// pick chooses evenly; rapid.SampledFrom favours the first few.
func pick[T any](t *rapid.T, choices ...T) T {
	const spread = 2654435761
	return choices[(rapid.Uint32().Draw(t, "choice")*spread>>8)%uint32(len(choices))]
}

func drawPolicy(t *rapid.T, id int) string {
	effect := pick(t, "permit", "permit", "forbid", "@confirm forbid")
	conditions := pick(t, "", "when { $Bool }", "when { $Bool }", "when { $Static && $Bool }", "unless { $Bool }", "when { $Bool } // note\nunless { $Bool }")
	return fmt.Sprintf("@id(\"p%d\") %s %s;\n", id, effect, expand(t, "($Principal, $Action, $Resource) "+conditions, 3))
}

func drawEnvironment(t *rapid.T) Environment {
	env := Environment{Vars: jsonvalue.Object{"limit": jsonvalue.Number("3")}}
	for i := range 5 {
		fields := map[string]*Type{"flag": booleanType, "k": longType, "s": stringType}
		if i%3 == 0 {
			fields["own"] = stringType
		}
		// Tools come in few shapes, so that some share their rules.
		switch pick(t, 0, 1, 2) {
		case 1:
			fields["n"], fields["list"], fields["r?"] = longType, stringsType, record(map[string]*Type{"x": longType})
		case 2:
			fields["n?"], fields["d?"], fields["r"] = longType, decimalType, record(map[string]*Type{"x?": longType})
		}
		env.Tools = append(env.Tools, &Tool{
			Name: fmt.Sprint("t", i%3), Major: int64(1 + i/3), Permission: pick(t, "read", "read", "write"),
			Upstream: pick(t, "u", "v"), Groups: pick(t, nil, nil, []string{"g"}), Context: record(fields),
		})
	}
	env.Tools[2].Groups = []string{"g", "h"}
	if pick(t, true, false) {
		env.Agents = []string{"a", "b", "c"}
	}
	return env
}

func drawRequest(t *rapid.T, tool *Tool) *Request {
	return &Request{
		Agent: pick(t, "a", "b", "c"), User: pick(t, "x", ""), Roles: pick(t, nil, []string{"x"}), Called: pick(t, nil, []string{"t0", "t1"}),
		Tags: pick(t, nil, map[string]string{"x": "x"}), Now: time.Date(2026, pick(t, time.January, time.December), 1, 0, 0, 0, 0, time.UTC),
		Vars: pick(t, nil, jsonvalue.Object{"limit": jsonvalue.Number("-7")}), Context: drawValue(t, tool.Context).(jsonvalue.Object),
	}
}

func drawValue(t *rapid.T, typ *Type) any {
	switch typ.Kind {
	case String:
		return pick(t, "x", "xy", "read")
	case Long:
		return pick[jsonvalue.Number](t, "0", "1", "-2", "3", "9223372036854775807", "-9223372036854775808")
	case Decimal:
		return pick[jsonvalue.Number](t, "1.4999", "1.5", "-0.5")
	case Boolean:
		return pick(t, true, false)
	case SetOf:
		return pick(t, []any{}, []any{drawValue(t, typ.Element)})
	default:
		value := jsonvalue.Object{}
		for _, name := range jsonvalue.Keys(typ.Attributes) {
			if attribute := typ.Attributes[name]; !attribute.Optional || pick(t, true, false) {
				value[name] = drawValue(t, attribute.Type)
			} else if pick(t, true, false) {
				value[name] = nil
			}
		}
		return value
	}
}

// drawSet returns the text of policies that all load.
func drawSet(t *rapid.T, env Environment) string {
	var text strings.Builder
	for id := range pick(t, 1, 2, 3, 6) {
		policy := drawPolicy(t, id)
		_, problems := load(policy, env)
		for _, problem := range problems {
			// The grammar is sound, but for a `has` that no tool of this environment satisfies.
			if problem.Rule != ruleUnknownAttribute || !strings.Contains(problem.SourceLine, "has") {
				t.Fatalf("%s%v", policy, problem)
			}
		}
		if len(problems) == 0 {
			text.WriteString(policy)
		}
	}
	return text.String()
}
