package contract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// readResult reads the keys that shape a result, or stand in for one.
func (r *reader) readResult(c *Contract, n *source.Node) {
	c.ErrorWhen = r.expr(n.Get("error_when"), expr.Condition|expr.AfterCall)
	c.RefusedWhen = r.expr(n.Get("refused_when"), expr.Condition|expr.AfterFailure)
	c.ResultRules = r.rules(n.Get("result_rules"), c.Name+"#result", expr.Condition|expr.AfterCall)
	for _, item := range r.List(n.Get("remember")) {
		if r.Map(item, "fact", "key", "value", "when") && r.Require(item, "fact") {
			c.Remember = append(c.Remember, r.memory(item))
		}
	}
	for _, item := range r.List(n.Get("mocks")) {
		if r.Map(item, "when", "result", "error", "refused") {
			c.Mocks = append(c.Mocks, r.mock(item))
		}
	}
	if record := n.Get("record_results"); !record.Absent() {
		c.RecordResults = new(r.Bool(record, false))
	}
	c.Masking = r.masking(n.Get("output"))
	for _, item := range r.List(n.Get("sensitive_fields")) {
		c.Masking.Fields = append(c.Masking.Fields, r.sensitiveField(item))
	}
	c.Filter = output.New(c.Masking)
}

func (r *reader) mock(n *source.Node) *Mock {
	mock := &Mock{When: r.expr(n.Get("when"), expr.Condition), Error: r.String(n.Get("error")), Refused: r.Bool(n.Get("refused"), false), Node: n}
	if result := n.Get("result"); result != nil {
		mock.Result = result.JSON()
	}
	if (mock.Result == nil) == n.Get("error").Absent() {
		r.Fail(n.Pos, "invalid-value", "a mock has either a result or an error", "give one of them")
	}
	return mock
}

func (r *reader) masking(n *source.Node) output.Config {
	r.Map(n, "max_tokens", "max_rows", "redact", "injection", "hint")
	config := output.Config{
		MaxTokens: r.Int(n.Get("max_tokens"), 2000, 1),
		MaxRows:   r.Int(n.Get("max_rows"), 0, 1),
		Injection: r.Choice(n.Get("injection"), "block", "block", "warn", "off"),
		Hint:      strings.TrimSpace(r.String(n.Get("hint"))),
	}
	if n.Get("redact").Absent() {
		config.Redact = output.DefaultRedact
	}
	for _, item := range r.List(n.Get("redact")) {
		if !item.Is(source.Map) {
			config.Redact = append(config.Redact, r.Choice(item, output.Patterns[0], output.Patterns...))
			continue
		}
		if r.Map(item, "pattern"); !r.Require(item, "pattern") {
			continue
		}
		pattern, err := regexp.Compile(r.String(item.Get("pattern")))
		if err != nil {
			r.Fail(item.Get("pattern").Pos, "invalid-value", err.Error(), "write it in RE2 syntax, which has no look-around or back-references")
			continue
		}
		config.Custom = append(config.Custom, pattern)
	}
	return config
}

func (r *reader) sensitiveField(n *source.Node) output.Field {
	var field output.Field
	name := n
	if n.Is(source.Map) {
		r.Map(n, "field", "keep")
		r.Require(n, "field")
		name = n.Get("field")
		if keep := n.Get("keep"); keep.Is(source.List) && len(keep.Items) == 2 {
			field.KeepStart, field.KeepEnd = r.Int(keep.Items[0], 0, 0), r.Int(keep.Items[1], 0, 0)
		} else if !keep.Absent() {
			r.Expected(keep, "two numbers", "write how many characters stay at the start and at the end: [3, 4]")
		}
	}
	text := r.String(name)
	field.Path = strings.Split(text, ".")
	// Such a path would match nothing, and so mask nothing.
	if name.Is(source.String) && (slices.Contains(field.Path, "") || strings.ContainsAny(text, "*,，、“”") || strings.Contains(text, "].") || field.Path[0] == "$") {
		r.Expected(name, "one field's name or dotted path", "write id_card or customers.phone: a path goes through lists by itself")
	}
	return field
}
