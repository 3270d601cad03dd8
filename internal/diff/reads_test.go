package diff

import (
	"fmt"
	"strings"
	"testing"
)

func TestIntegerToNumberGoesBothWaysWhereACheckReadsIt(t *testing.T) {
	const shared = "{properties: {a: {$ref: '#/$defs/o'}, b: {$ref: '#/$defs/o'}}, $defs: {o: {properties: {n: {type: T}, s: {}, next: {$ref: '#/$defs/o'}}}}}"
	for _, c := range []struct{ input, check, want string }{
		{"{properties: {n: {type: T}}}", "args.n * 2 <= 100", "breaking widening"},
		{"{properties: {l: {items: {properties: {n: {type: T}}}}}}", "args.l.all(i, i.n * 2 < 9)", "breaking widening"},
		{"{properties: {l: {items: {type: T}}}}", "args.l[0] * 2 < 9", "breaking widening"},
		{"{properties: {m: {additionalProperties: {type: T}}}}", "args.m.x * 2 < 9", "breaking widening"},
		{"{properties: {n: {type: T}}}", "args[agent] * 2 < 9", "breaking widening"},
		{shared, "args.b.next.n * 2 < 9", "breaking widening"},
		{shared, "args.b.s == agent", "safe"},
		{"{properties: {n: {type: T}}}", "has(args.n)", "safe"},
	} {
		with := func(kind string) files {
			return files{input: strings.Replace(c.input, "T", kind, 1), keys: "rules: [{check: '" + c.check + "'}]"}
		}
		if got := severities(between(t, with("integer"), with("number"))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.check, got, c.want)
		}
	}
}

func TestAMaskGoesBothWaysWhereACheckReadsItThroughAFact(t *testing.T) {
	const (
		both, unread = "breaking widening behaviour", "behaviour"
		email        = "sensitive_fields: [email]"
		pattern      = "output: {redact: [card, cn_id, us_ssn, secret, email]}"
	)
	for _, c := range []struct{ mask, memory, check, want string }{
		{email, "value: result", "args.s != facts.f.email", both},
		{email, "value: result.owner, key: args.s", "args.s != facts.f[args.s].Email", both},
		{email, "value: args", "args.s != facts.f[args.s]", both},
		{email, "value: result", "facts.f.team.all(m, m.email != args.s)", both},
		{email, "value: result", "args.o == facts.f.owner", both},
		{email, "value: result", "has(facts.f.email.host)", both},
		{email, "value: result", "!facts.f.contains(args.s)", both},
		{email, `value: '{"o": result.owner}'`, "args.s != facts.f.o.email", both},
		{"sensitive_fields: [owner.email]", "value: result.owner", "args.s != facts.f.email", both},
		{pattern, "value: result", "args.s != facts.f.name", both},
		{pattern, "value: 'true', key: args.s", "args.s in facts.f", both},
		{email, "value: result", "args.s != facts.f.name", unread},
		{email, "value: result", "has(facts.f.email)", unread},
		{email, "value: result, key: args.s", "args.s in facts.f && facts.f[args.s].paid", unread},
		{email, `value: '{"email": result.name}'`, "args.s != agent && has(facts.f)", unread},
		{email, `value: '{"id": result.id, "all": result}'`, "args.s != facts.f.id", unread},
		{email, `value: '{"all": result}'`, "has(facts.f.all)", unread},
		{pattern, "value: result", "has(facts.f)", unread},
		{pattern, "value: agent", "args.s != facts.f", unread},
	} {
		was := files{
			keys: "remember: [{fact: f, " + c.memory + "}]\n",
			more: fmt.Sprintf("-- contracts/b.yaml --\n{name: b, version: 1, description: d, permission: read, rules: [{check: '%s'}],\n"+
				" input_schema: {properties: {s: {type: string}, o: {type: object}}}}", c.check),
		}
		is := was
		is.keys += c.mask
		if got := severities(between(t, was, is)); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
		if back := between(t, is, was); (back.Summary.Breaking > 0) != (c.want == both) {
			t.Errorf("%v: taking it away gives %q", c, severities(back))
		}
	}
}

func TestAnArgumentIsFollowedIntoFacts(t *testing.T) {
	const (
		none, optional = "{properties: {s: {}}}", "{properties: {s: {}, a: {type: integer}}}"
		required       = "{properties: {s: {}, a: {type: integer}}, required: [a]}"
		nullable       = "{properties: {s: {}, a: {type: [integer, 'null']}}, required: [a]}"
	)
	inner := func(schema string) string {
		return "{properties: {o: " + strings.Replace(schema, "{", "{type: object, additionalProperties: false, ", 1) + "}}"
	}
	for _, c := range []struct{ was, is, memory, check, want string }{
		{none, optional, "value: args", "has(facts.f.a)", "widening"},
		{none, optional, "value: args", "facts.f.a == 1", "widening"},
		{none, optional, "value: args", `"a" in facts.f`, "widening"},
		{none, optional, "value: args", "has(facts.copy.a)", "widening"},
		{none, optional, "value: args, key: args.s", "has(facts.f[agent].a)", "widening"},
		{none, optional, `value: '{"all": args}'`, "has(facts.f.all.a)", "widening"},
		{inner(none), inner(optional), "value: args.o", "has(facts.f.a)", "widening"},
		{none, "{properties: {s: {}}, additionalProperties: true}", "value: args", "has(facts.f.a)", "widening"},
		{required, optional, "value: args", "!has(facts.f.a) || facts.f.a < 5", "widening"},
		{required, nullable, "value: args.a", "!has(facts.f) || facts.f < 5", "widening"},
		{required, optional, "value: args", "facts.f.a < 5", "safe"},
		{none, optional, "value: args", "has(facts.f.s)", "safe"},
		{none, optional, "value: args.s", "has(facts.f.a)", "safe"},
		{none, optional, "value: result", "has(facts.f.a)", "safe"},
	} {
		with := func(input string) files {
			return files{input: input, keys: "remember: [{fact: f, " + c.memory + "}]",
				more: other("remember: [{fact: copy, value: facts.f}], rules: [{check: '" + c.check + "'}]")}
		}
		if got := severities(between(t, with(c.was), with(c.is))); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestAConditionalRequirementHoldsUpACheckThatTestsForTheArgument(t *testing.T) {
	const draft7 = `$schema: "http://json-schema.org/draft-07/schema#", `
	for _, c := range []struct {
		was, is string
		widens  bool
	}{
		{"dependentRequired: {t: [a]}", "", true},
		{draft7 + "dependencies: {t: [a]}", draft7, true},
		{"dependentSchemas: {t: {required: [a]}}", "", true},
		{"if: {required: [t]}, then: {required: [a]}", "", true},
		{"if: {required: [t]}, then: {required: [a]}", "if: {required: [t, u]}, then: {required: [a]}", true},
		{"minProperties: 3", "minProperties: 2", true},
		{"maxProperties: 1", "", true},
		{"not: {maxProperties: 2}", "", true},
		{"anyOf: [{required: [a]}, {required: [t]}]", "", true},
		{"anyOf: [{required: [a]}, {required: [t]}]", "anyOf: [{required: [a]}, {required: [t]}, {required: [u]}]", true},
		{"anyOf: [{required: [a, u]}, {required: [t]}]", "anyOf: [{required: [u]}, {required: [t]}]", true},
		{"dependentRequired: {t: [a, u]}", "dependentRequired: {t: [a]}", false},
		{"", "dependentRequired: {t: [a]}", false},
		{"minProperties: 1", "minProperties: 2", false},
	} {
		object := func(keywords string) string {
			return "{type: object, properties: {a: {type: integer}, t: {}, u: {}}, " + keywords + "}"
		}
		for name, with := range map[string]func(string) files{
			"forbid": func(k string) files {
				return files{input: object(k), policies: permitAll + "forbid (principal, action, resource) when { context has a && context.a > 5 };"}
			},
			"rule": func(k string) files {
				return files{input: object(k), keys: "rules: [{check: '!has(args.a) || args.a < 5'}]"}
			},
			"shared": func(k string) files {
				root := map[bool]string{true: draft7}[strings.Contains(k, draft7)]
				return files{keys: "rules: [{check: '!has(args.q.a) || args.q.a < 5'}]",
					input: "{" + root + "properties: {p: {$ref: '#/$defs/o'}, q: {$ref: '#/$defs/o'}}, $defs: {o: " + object(strings.TrimPrefix(k, draft7)) + "}}"}
			},
			"untested": func(k string) files { return files{input: object(k), keys: "rules: [{check: args.a < 5}]"} },
		} {
			if got := severities(between(t, with(c.was), with(c.is))); strings.Contains(got, "widening") != (c.widens && name != "untested") {
				t.Errorf("%s, %v: got %q", name, c, got)
			}
		}
	}
	with := func(kind string) files {
		return files{input: "{properties: {a: {type: " + kind + "}, t: {}}, dependentRequired: {t: [a]}}", keys: "rules: [{check: '!has(args.a) || args.a < 5'}]"}
	}
	if got := severities(between(t, with("integer"), with("[integer, 'null']"))); got != "widening" {
		t.Errorf("null in place of a dependency: got %q", got)
	}
}
