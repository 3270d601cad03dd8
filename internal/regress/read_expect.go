package regress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var checkKeys = []string{"calls", "never", "never_ok", "max_calls", "answer_contains", "answer_lacks"}

func (r *reader) expect(n *source.Node) Expect {
	before := len(r.Problems)
	if !r.Map(n, append([]string{"order"}, checkKeys...)...) {
		return Expect{}
	}
	e := Expect{
		Order: r.Choice(n.Get("order"), InOrder, InOrder, Exact, AnyOrder),
		Calls: r.patterns(n.Get("calls"), "code"), Never: r.patterns(n.Get("never")), NeverOK: r.patterns(n.Get("never_ok")),
		AnswerContains: r.texts(n.Field("answer_contains")), AnswerLacks: r.texts(n.Field("answer_lacks")),
	}
	if limit := n.Get("max_calls"); !limit.Absent() {
		e.MaxCalls = new(r.Int(limit, 0, 0))
	}
	if calls := n.Field("calls"); calls != nil && calls.Value.Absent() {
		r.Fail(calls.Pos, "invalid-value", "calls is empty", "list the calls, or write calls: [] for none")
	} else if len(r.Problems) == before && e.Calls == nil && e.MaxCalls == nil && len(e.Never)+len(e.NeverOK)+len(e.AnswerContains)+len(e.AnswerLacks) == 0 {
		r.Fail(n.Pos, "missing-key", "the question checks nothing", "add one of "+strings.Join(checkKeys, ", "))
	}
	return e
}

// patterns reads a list of tool names, or of maps that say more.
func (r *reader) patterns(list *source.Node, moreKeys ...string) []Pattern {
	if list.Absent() {
		return nil
	}
	patterns := []Pattern{}
	for _, n := range r.List(list) {
		if !n.Is(source.Map) {
			patterns = append(patterns, Pattern{Tool: r.tool(n)})
		} else if r.Map(n, append([]string{"tool", "args"}, moreKeys...)...) && r.Require(n, "tool") {
			patterns = append(patterns, r.pattern(n.Get("tool"), n.Get("args"), r.Choice(n.Get("code"), "", r.codes...)))
		}
	}
	return patterns
}

func (r *reader) pattern(tool, args *source.Node, code string) Pattern {
	p := Pattern{Tool: r.tool(tool), Code: code}
	if args.Is(source.Map) {
		p.Args, p.args = args.JSON(), r.fieldMatchers(args)
		for _, field := range args.Fields {
			r.argument(p, field)
		}
	} else if !args.Absent() {
		r.Expected(args, "a map of arguments", "write args: {name: value}")
	}
	return p
}

// tool reads a tool's name, and refuses an unknown one. A misspelt name under never would make that check always
// pass.
func (r *reader) tool(n *source.Node) string {
	name := r.String(n)
	if !slices.Contains(r.tools, name) {
		r.Fail(n.Pos, "unknown-tool", fmt.Sprintf("there is no tool %.80q", name), source.Suggest(name, r.tools))
	}
	return name
}

// argument refuses a pattern that could never match: one on an argument that no version of the tool has, or one whose
// operator does not suit the argument's type.
func (r *reader) argument(p Pattern, field source.Field) {
	var known []string
	open, scalar := false, false
	for _, version := range r.ws.Versions(p.Tool) {
		shape := version.Input.Shape
		open, known = open || shape.Open(), append(known, shape.Names()...)
		if property := shape.Properties[field.Name]; property != nil {
			scalar = scalar || property.Types()&(jsonvalue.StringType|jsonvalue.NumberType|jsonvalue.IntegerType) != 0
		}
	}
	needsScalar := func(f source.Field) bool { return isOperator(f) && f.Name != "$eq" && f.Name != "$one_of" }
	switch declared := slices.Contains(known, field.Name); {
	case !declared && isOperator(field):
		r.Fail(field.Pos, "unknown-argument", fmt.Sprintf("%s has no argument %.80q", p.Tool, field.Name), "put an operator under an argument, as in {amount: {$gt: 50}}")
	case p.Code == string(decide.InvalidArguments):
	case !declared && !open && len(known) > 0:
		r.Fail(field.Pos, "unknown-argument", fmt.Sprintf("%s has no argument %.80q", p.Tool, field.Name), source.Suggest(field.Name, known))
	case declared && !scalar && slices.ContainsFunc(field.Value.Fields, needsScalar):
		r.Fail(field.Pos, "invalid-value", field.Name+" is neither text nor a number, so this never matches", "put the operator in place of one of its items or fields")
	}
}
