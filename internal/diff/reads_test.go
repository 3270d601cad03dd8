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
