package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Each policy has one fault, which starts at the ▶.
var faulty = []struct{ text, rule, says string }{
	{`permit (principal, action, resource▶)`, ruleSyntax, "add ;"},
	{`▶allow (principal, action, resource);`, ruleSyntax, "write permit"},
	{`permit (principal == ▶?principal, action, resource);`, ruleSyntax, "templates"},
	{`permit (principal == ▶"support", action, resource);`, ruleSyntax, `write Agent::"support"`},
	{`permit (principal, action, resource in ▶[Tool::"order"]);`, ruleSyntax, "when { resource in [...] }"},
	{`permit (principal, ▶resource);`, ruleSyntax, "expected action but found resource"},
	{`permit (principal, action, resource) ▶where { true };`, ruleSyntax, "when, unless or ;"},
	{`permit (principal, action, resource) when { true ▶;`, ruleSyntax, "close the condition"},
	{`▶/* old */ permit (principal, action, resource);`, ruleSyntax, "//"},
	{"▶# it's old\npermit (principal, action, resource);", ruleSyntax, "// to start a comment"},
	{forbid("shell", `context.cmd ▶= "rm"`), ruleSyntax, "write =="},
	{forbid("shell", `true ▶AND false`), ruleSyntax, "write &&"},
	{forbid("shell", `context.cmd == ▶'rm'`), ruleSyntax, "double quotes"},
	{forbid("shell", `"é" == ▶“rm”`), ruleSyntax, "U+201C"},
	{forbid("shell", `context.cmd == ▶"rm`), ruleSyntax, "not closed"},
	{forbid("shell", `context.cmd == ▶"C:\dir"`), ruleSyntax, `\\`},
	{forbid("shell", `context.cmd == ▶"a\*"`), ruleSyntax, "escape"},
	{forbid("shell", `▶args.cmd == "rm"`), ruleSyntax, "write context"},
	{forbid("shell", `context.cmd == ▶&& true`), ruleSyntax, "expected a value"},
	{forbid("shell", `context.▶in == 1`), ruleSyntax, `["in"]`},
	{forbid("shell", `▶size(context.cmd) > 1`), ruleSyntax, "derive"},
	{forbid("shell", `context.cmd.▶startsWith("rm ")`), ruleSyntax, `write context.cmd like "rm *"`},
	{forbid("shell", `context.cmd.▶endsWith(".sh")`), ruleSyntax, `write context.cmd like "*.sh"`},
	{forbid("refund", `context.amount.▶lessthan(decimal("1.0"))`), ruleSyntax, "write lessThan"},
	{forbid("refund", `context.amount > ▶50.5`), ruleSyntax, `.greaterThan(decimal("50.5"))`},
	{forbid("order", `▶9223372036854775808 > 1`), ruleSyntax, "does not fit"},

	{permitAll + "▶" + permitAll, ruleDuplicateID, "p.cedar:1:1"},
	{`▶@confirm permit (principal, action, resource);`, ruleAnnotation, "goes on a forbid"},
	{`▶@Confirm forbid (principal, action, resource);`, ruleAnnotation, "write @confirm"},
	{`@id("a") ▶@confrim forbid (principal, action, resource);`, ruleAnnotation, "write @confirm"},
	{`▶@confirm("false") forbid (principal, action, resource);`, ruleAnnotation, "remove"},
	{`▶@ID("a") forbid (principal, action, resource);`, ruleAnnotation, "write @id"},
	{`▶@id("") forbid (principal, action, resource);`, ruleAnnotation, "empty"},
	{`@id("a") @▶id("b") forbid (principal, action, resource);`, ruleAnnotation, "twice"},

	{`permit (principal, action, resource == ▶Tool::"Refund");`, ruleUnknownTool, `write Tool::"refund"`},
	{forbid("", `resource in [Tool::"order", ▶Tool::"shel"]`), ruleUnknownTool, `write Tool::"shell"`},
	{forbid("", `resource.name == ▶"refunds" && context.amount == 1`), ruleUnknownTool, `write "refund"`},
	{`permit (principal == ▶Agent::"Support", action, resource);`, ruleUnknownAgent, `write Agent::"support"`},
	{forbid("", `false && principal != ▶Agent::"root"`), ruleUnknownAgent, "dogwood.yaml"},
	{`permit (principal, action, resource in ▶ToolGroup::"Billing");`, ruleUnknownGroup, `write ToolGroup::"billing"`},
	{`permit (principal, action in [▶Action::"invoke"], resource);`, ruleUnknownAction, "invokeTool"},
	{`permit (principal == ▶agent::"support", action, resource);`, ruleUnknownType, `write Agent::"support"`},
	{`permit (principal is ▶App::User, action, resource);`, ruleUnknownType, "use Agent"},

	{forbid("query_database", `context.▶maxRows <= 1000`), ruleUnknownAttribute, "query_database has no argument maxRows: write context.max_rows"},
	{forbid("", `context has ▶maxRows && context.maxRows > 1`), ruleUnknownAttribute, "write context has max_rows"},
	{forbid("shell", `context has ▶max_rows`), ruleUnknownAttribute, "shell has no argument max_rows"},
	{forbid("", `resource.permission == "write" && context has ▶cmd`), ruleUnknownAttribute, "no tool that gets this far"},
	{forbid("", `context has customer.▶Phone`), ruleUnknownAttribute, "write context.customer has phone"},
	{forbid("", `context.▶max_rows > 1`), ruleUnknownAttribute, "context has max_rows &&"},
	{forbid("", `context.▶cmd == "rm" && resource.name == "shell"`), ruleUnknownAttribute, "test resource first"},
	{forbid("order", `context.▶limit > 1`), ruleUnknownAttribute, "order@1.0.0 has no argument limit"},
	{forbid("refund", `context.totals[▶"refund"] == decimal("1.0")`), ruleUnknownAttribute, "write context.totals.refunded"},
	{forbid("", `principal.▶roles.contains("a")`), ruleUnknownAttribute, "write principal.user.roles"},
	{forbid("", `principal.vars has ▶Env`), ruleUnknownAttribute, "write principal.vars has env"},
	{forbid("", `principal.user has ▶role`), ruleUnknownAttribute, "has roles"},
	{forbid("", `resource.version.▶mayor == 1`), ruleUnknownAttribute, "write resource.version.major"},
	{forbid("", `Tool::"order".▶name == "order"`), ruleUnknownAttribute, "no attributes"},
	{forbid("", `(if true then resource else resource).▶name == "order"`), ruleUnknownAttribute, "no attributes"},
	{forbid("", `context has ▶filter`), ruleUntypedAttribute, "derive"},
	{forbid("query_database", `context.▶filter == "a"`), ruleUntypedAttribute, "derive"},
	{forbid("", `principal.vars.▶mixed.contains(1)`), ruleUntypedAttribute, "one type in a list"},
	{forbid("refund", `context.▶note == "a"`), ruleOptionalAttribute, "context has note && context.note"},
	{forbid("refund", `context has note || context.▶note == "a"`), ruleOptionalAttribute, "has note"},
	{forbid("refund", `context has customer && context.customer.▶phone == ""`), ruleOptionalAttribute, "context.customer has phone"},
	{forbid("", `principal.▶getTag("a") == "b"`), ruleOptionalAttribute, `principal.hasTag("a") &&`},

	{permitAll + forbid("shell", `context.cmd ▶in ["rm"]`), ruleType, `write ["rm"].contains(context.cmd)`},
	{forbid("shell", `context.cmd.▶contains("rm")`), ruleType, `write context.cmd like "*rm*"`},
	{forbid("refund", `context.amount ▶< 50`), ruleType, `write context.amount.lessThan(decimal("50.0"))`},
	{forbid("refund", `50 ▶<= context.amount`), ruleType, `write context.amount.greaterThanOrEqual(decimal("50.0"))`},
	{forbid("refund", `context.amount ▶> principal.vars.cap`), ruleType, `write context.amount.greaterThan(principal.vars.cap)`},
	{forbid("refund", `context.amount ▶== 10`), ruleType, `write decimal("10.0")`},
	{forbid("refund", `context.amount.lessThan(▶10)`), ruleType, `write decimal("10.0")`},
	{forbid("refund", `context.amount.lessThan(principal.vars.▶rows)`), ruleType, "decimal point"},
	{forbid("refund", `context.amount.▶lessThan()`), ruleType, "argument"},
	{forbid("refund", `context.▶amount + 1 > 2`), ruleType, "derive"},
	{forbid("refund", `context.amount == decimal(▶"50")`), ruleType, `write decimal("50.0")`},
	{forbid("refund", `context.amount == decimal(▶"0.12345")`), ruleType, "one to four"},
	{forbid("query_database", `context.▶max_rows.lessThan(decimal("5.0"))`), ruleType, "write context.max_rows < 5"},
	{forbid("query_database", `context.▶max_rows.lessThan(decimal("5.5"))`), ruleType, "write context.max_rows < a whole number"},
	{forbid("query_database", `context.max_rows ▶== "5"`), ruleType, "write 5 without quotes"},
	{forbid("query_database", `context.tables ▶== "users"`), ruleType, `write context.tables.contains("users")`},
	{forbid("query_database", `context.tables.containsAny(▶"users")`), ruleType, "write contains"},
	{forbid("query_database", `context.tables == ▶[]`), ruleType, "isEmpty"},
	{forbid("query_database", `context.▶sql`), ruleType, "a Bool is needed"},
	{forbid("query_database", `context.sql.▶length > 3`), ruleType, "derive"},
	{forbid("", `principal.now > datetime(▶"2026-02-30")`), ruleType, "not a valid datetime"},
	{forbid("", `principal.now ▶> "2026-01-31"`), ruleType, "datetime("},
	{forbid("shell", `principal.now > ▶datetime(context.cmd)`), ruleType, "literal"},
	{forbid("", `principal ▶== "support"`), ruleType, `principal == Agent::"id"`},
	{forbid("", `resource.permission == ▶"WRITE"`), ruleType, `write "write"`},
	{`forbid (principal, action, resource ▶== ToolGroup::"billing");`, ruleType, `resource in ToolGroup`},
	{`forbid (principal ▶in ToolGroup::"billing", action, resource);`, ruleType, "never in"},
	{`forbid (principal, action, resource is ▶Agent);`, ruleType, "write resource is Tool"},
}

func TestEachFaultIsReportedOnceAtItsTokenWithAFix(t *testing.T) {
	for _, c := range faulty {
		text := strings.Replace(c.text, "▶", "", 1)
		want := (&source.File{Text: text}).At(strings.Index(c.text, "▶"))
		programs, problems := load(text, shop(t))
		if len(problems) != 1 {
			t.Errorf("%s\ngot %d problems: %v", c.text, len(problems), problems)
			continue
		}
		got := problems[0]
		if got.Rule != c.rule || got.Line != want.Line || got.Column != want.Column || got.Fix == "" ||
			!strings.Contains(got.Message+": "+got.Fix, c.says) {
			t.Errorf("%s\n got %d:%d %s %s: %s\nwant %d:%d %s %s", c.text, got.Line, got.Column, got.Rule, got.Message, got.Fix,
				want.Line, want.Column, c.rule, c.says)
		}
		if result := programs[shell].Decide(&Request{Agent: "support"}); result.Effect != Deny || result.Err == nil {
			t.Errorf("%s\nstill decides: %+v", c.text, result)
		}
	}
}

func TestGuardedPoliciesLoadForToolsWithoutTheArgument(t *testing.T) {
	for _, condition := range []string{
		`context has max_rows && context.max_rows > 1`,
		`context has customer.phone && context.customer.phone like "1*"`,
		`context has cmd || context has id || context has sql || context has amount`,
		`(context has id || context has limit) && true`,
		`if context has cmd then context.cmd == "rm" else context has id && context.id == "1"`,
		`resource.name == "shell" && context.cmd == "rm"`,
		`resource.name != "shell" || context.cmd == "rm"`,
		`resource.name like "query_*" && context.max_rows > 1`,
		`["order"].contains(resource.name) && resource.version.major >= 2 && context.limit > 1`,
		`resource.permission == "exec" && context.cmd == "rm"`,
		`principal.user.id == "a" && resource in ToolGroup::"billing" && context.amount == principal.vars.cap`,
		`resource == Tool::"refund" } when { context has note } unless { context.note == ""`,
		`principal.hasTag("a") && principal.getTag("a") == principal.vars.env`,
		`principal.vars.none.contains(1) || principal.vars.none.contains("a")`,
		`principal.now.toTime() > duration("18h") && ip("10.0.0.1").isInRange(ip("10.0.0.0/8"))`,
	} {
		if _, problems := load(`@region("eu") @owner `+forbid("", condition), shop(t)); len(problems) > 0 {
			t.Errorf("%s\n%v", condition, problems)
		}
	}
}

func TestPoliciesAreCheckedOnlyAgainstTheirAgentsTools(t *testing.T) {
	env := shop(t)
	env.Serves = func(agent string, tool *Tool) bool { return agent != "analyst" || tool.Name == "query_database" }
	programs := mustLoad(t, permitAll+`forbid (principal == Agent::"analyst", action, resource) when { context.max_rows > 1 };
		forbid (principal, action, resource) when { principal != Agent::"support" && context.sql == "" };`, env)
	for _, agent := range []string{"analyst", "stranger"} {
		if got := programs[shell].Decide(&Request{Agent: agent}); got.Effect != Deny || programs[shell].MayPermit(agent) {
			t.Errorf("%s can call a tool that it is not served: %+v", agent, got)
		}
	}
}

func TestNamesAreNotReportedWhenContractsAreMissing(t *testing.T) {
	env := shop(t)
	env.Incomplete, env.Agents = true, nil
	mustLoad(t, forbid("", `resource == Tool::"x" || resource in ToolGroup::"y" || context has z || principal == Agent::"w"`), env)
}

func TestEveryBrokenPolicyOfEveryFileIsReported(t *testing.T) {
	const good = "permit (principal, action, resource);\n"
	set, problems := Parse([]*source.File{
		{Name: "a.cedar", Text: "permit (principal, action, resource)\n" + good + "forbid (principal, action, resource) when { \"a };\n" + good},
		{Name: "b.cedar", Text: "// only; a comment"},
		{Name: "c.cedar", Text: "permit (principal);\n@reason(\"a; b\") @suggestion(\"c\") @confirm\nforbid (principal, action, resource,);"},
	})
	var places []string
	for _, p := range problems {
		places = append(places, fmt.Sprintf("%s:%d", p.File, p.Line))
	}
	if got := strings.Join(places, " "); got != "a.cedar:1 a.cedar:3 c.cedar:1" {
		t.Errorf("problems at %s", got)
	}
	if got := ids(set.Policies); got != "a.cedar#2 a.cedar#4 c.cedar#2" {
		t.Fatalf("policies %s", got)
	}
	if p := set.Policies[2]; p.Reason != "a; b" || p.Suggestion != "c" || !p.Forbid || !p.Confirm || p.Pos.String() != "c.cedar:2:1" {
		t.Errorf("got %+v", p)
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "true" + strings.Repeat(")", n) }
	for name, c := range map[string]struct {
		condition string
		refused   bool
	}{
		"128 levels":       {nested(128), false},
		"129 levels":       {nested(129), true},
		"a million levels": {strings.Repeat("[", 1_000_000), true},
		"10,000 operators": {"true" + strings.Repeat(" && true", 10_000), false},
		"10,001 operators": {"true" + strings.Repeat(" && true", 10_001), true},
		"5,000 tests":      {`context.cmd == "a"` + strings.Repeat(` || context.cmd == "b"`, 4_999), false},
		"a long set":       {"[" + strings.Repeat(`"a", `, 20_000) + "].contains(context.cmd)", false},
		"negations":        {strings.Repeat("!", 100_000) + "true", true},
		"ifs":              {strings.Repeat("if ", 100_000), true},
		"nested ifs":       {strings.Repeat("if context has cmd then ", 100) + "true" + strings.Repeat(" else false", 100), false},
		"attributes":       {"context" + strings.Repeat(".context", 100_000), true},
		"indexes":          {"context" + strings.Repeat(`["a"]`, 100_000), true},
		"a long has":       {"context has a" + strings.Repeat(".a", 1_000), true},
		"has within has":   {strings.Repeat("(", 100) + "context" + strings.Repeat(" has a.b)", 100), true},
		"conditions":       {"true" + strings.Repeat("} when { true", 10_001), true},
	} {
		programs, problems := load(forbid("shell", c.condition), shop(t))
		if refused := len(problems) == 1 && problems[0].Rule == ruleLimit; refused != c.refused || !refused && len(problems) > 0 {
			t.Errorf("%s: got %v", name, problems)
		}
		if got := programs[shell].Decide(&Request{Agent: "support", Context: object(t, `{"cmd": "a"}`)}); !c.refused && ids(got.Policies) != "no" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFileOfScrapsIsGivenUpOn(t *testing.T) {
	if set, problems := Parse([]*source.File{{Text: strings.Repeat("x;\n", 100_000)}}); len(problems) != source.MaxProblems || !set.broken {
		t.Errorf("got %d problems", len(problems))
	}
}
