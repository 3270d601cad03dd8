package policytest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var (
	settingKeys = []string{"agent", "user", "tags", "vars", "now", "given"}
	outputKeys  = []string{"output", "output_contains", "output_lacks", "truncated"}
	callKeys    = slices.Concat([]string{
		"tool", "args", "expect", "policy", "result", "error", "refused", "request_id", "trace", "session", "then", "message_contains",
	}, outputKeys)
	stepKeys = slices.Concat([]string{"name"}, callKeys, settingKeys)
	testKeys = slices.Concat(stepKeys, []string{"steps"})

	expectations = append([]string{Allow, Confirm, Deny}, codeNames(decide.Codes...)...)
	// afterApproval are the codes that a call can end with once it is approved.
	afterApproval = codeNames(decide.OK, decide.ToolFailed, decide.OutputInvalid, decide.OutputBlocked)
)

func codeNames(codes ...decide.Code) []string {
	texts := make([]string, len(codes))
	for i, code := range codes {
		texts[i] = string(code)
	}
	return texts
}

// names is what a test may mention.
type names struct {
	ws       *workspace.Workspace
	policies map[string]bool // and rules
	vars     map[string]bool // nil if some expression computes a var's name, so that any name may be read
}

func namesIn(ws *workspace.Workspace) *names {
	known := &names{ws: ws, policies: map[string]bool{}, vars: map[string]bool{}}
	for _, p := range ws.Policies.Policies {
		known.policies[p.ID] = true
	}
	for name := range ws.Settings.Vars {
		known.vars[name] = true
	}
	anyVar := false
	for _, tool := range ws.Tools {
		for _, rule := range slices.Concat(tool.Rules, tool.ResultRules) {
			known.policies[rule.ID] = true
		}
		if tool.Shell != nil {
			known.policies[decide.ShellRule], known.policies[decide.OpaqueRule] = true, true
		}
		if tool.SQL != nil {
			known.policies[decide.SQLRule] = true
		}
		for _, e := range tool.Expressions() {
			for _, read := range e.Mentions() {
				if read.Variable == "vars" && read.Name() == expr.AnyIndex {
					anyVar = true
				} else if read.Variable == "vars" {
					known.vars[read.Name()] = true
				}
			}
		}
	}
	if anyVar {
		known.vars = nil
	}
	return known
}

// reader reads one test file.
type reader struct {
	source.Reader
	Suite
	known *names
}

func (r *reader) file(file *source.File, problems source.Diagnostics) {
	var documents []*source.Node
	if file != nil {
		documents, problems = source.Parse(file)
	}
	r.Problems = problems
	for _, document := range documents {
		if !r.Map(document, "defaults", "tests", "proofs") {
			continue
		}
		var defaults Setting
		if pack := r.known.ws.PackOf(file.Name); pack != nil {
			document, defaults.Vars = r.known.applicable(document), pack.Vars
		}
		if n := document.Get("defaults"); r.Map(n, settingKeys...) {
			defaults = r.setting(n, defaults)
		}
		for _, n := range r.List(document.Get("tests")) {
			if r.Map(n, testKeys...) {
				r.Tests = append(r.Tests, r.test(n, defaults))
			}
		}
		r.Proofs = append(r.Proofs, r.List(document.Get("proofs"))...)
	}
}

func (r *reader) test(n *source.Node, defaults Setting) *Test {
	test := &Test{Name: r.String(n.Get("name")), Pos: n.Pos}
	setting := r.setting(n, defaults)
	steps := n.Field("steps")
	if steps == nil {
		step := r.step(n, setting)
		test.Name, test.Steps = cmp.Or(test.Name, step.Tool+" "+step.Expect), []*Step{step}
		return test
	}
	for _, key := range callKeys {
		if field := n.Field(key); field != nil {
			r.Fail(field.Pos, "unknown-key", key+" has no effect beside steps", "move it into a step")
		}
	}
	items := r.List(steps.Value)
	if len(items) == 0 {
		r.Fail(steps.Pos, "missing-key", "the test has no steps, so it checks nothing", "add a step, with tool, args and expect")
	}
	trace := ""
	for i, item := range items {
		if !r.Map(item, stepKeys...) {
			continue
		}
		step := r.step(item, r.setting(item, setting))
		setting.Given = session.Given{} // The session has it from here on.
		if item.Get("trace").Is(source.Bool) {
			step.Trace = map[string]string{"true": "step " + strconv.Itoa(i+1)}[item.Get("trace").Text]
		}
		trace = cmp.Or(step.Trace, trace)
		step.Trace = trace
		test.Steps = append(test.Steps, step)
	}
	test.Name = cmp.Or(test.Name, "line "+strconv.Itoa(n.Pos.Line))
	return test
}

// setting returns s with the overrides in n applied.
func (r *reader) setting(n *source.Node, s Setting) Setting {
	if agent := n.Get("agent"); agent != nil {
		s.Caller.Agent = r.String(agent)
	}
	s.Caller = ReadUser(&r.Reader, n.Get("user"), s.Caller)
	if tags := n.Get("tags"); tags != nil {
		s.Tags = r.StringMap(tags)
	}
	if fields := r.Fields(n.Get("vars")); len(fields) > 0 {
		vars := jsonvalue.Object{}
		maps.Copy(vars, s.Vars)
		for _, field := range fields {
			if vars[field.Name] = field.Value.Value(); r.known.vars != nil && !r.known.vars[field.Name] {
				r.Fail(field.Pos, "unknown-var", "the workspace has no var "+field.Name, source.Suggest(field.Name, jsonvalue.Keys(r.known.vars)))
			}
		}
		s.Vars = vars
	}
	s.Now = r.Time(n.Get("now"), s.Now)
	if given := n.Get("given"); given != nil {
		s.Given = ReadGiven(&r.Reader, r.known.ws, given)
	}
	return s
}

// ReadUser returns a caller with the id, tenant and roles that n gives. A null clears all three.
func ReadUser(r *source.Reader, n *source.Node, caller decide.Caller) decide.Caller {
	if n.Is(source.Null) {
		return decide.Caller{Agent: caller.Agent}
	}
	if !r.Map(n, "id", "tenant", "roles") {
		return caller
	}
	if id := n.Get("id"); id != nil {
		caller.User = r.String(id)
	}
	if tenant := n.Get("tenant"); tenant != nil {
		caller.Tenant = r.String(tenant)
	}
	if roles := n.Get("roles"); roles != nil {
		caller.Roles = r.Strings(roles)
	}
	return caller
}

// ReadGiven reads what a session knew before a call.
func ReadGiven(r *source.Reader, ws *workspace.Workspace, n *source.Node) session.Given {
	object := func(n *source.Node) jsonvalue.Object {
		r.Fields(n)
		value, _ := n.Value().(jsonvalue.Object)
		return value
	}
	r.Map(n, "facts", "called", "labels", "totals")
	given := session.Given{Facts: object(n.Get("facts")), Called: r.Strings(n.Get("called")), Labels: r.Strings(n.Get("labels")), Totals: object(n.Get("totals"))}
	if err := given.Check(ws); err != nil {
		message, fix, _ := strings.Cut(err.Error(), "; ")
		r.Fail(n.Pos, "invalid-given", message, fix)
	}
	return given
}

func (r *reader) step(n *source.Node, setting Setting) *Step {
	r.Require(n, "tool", "expect")
	step := &Step{
		Pos: n.Pos, Setting: setting, Args: jsonvalue.Raw("{}"), Want: r.want(n),
		RequestID: r.String(n.Get("request_id")), Trace: r.String(n.Get("trace")), Error: r.String(n.Get("error")),
		Refused: r.Bool(n.Get("refused"), false),
		Session: r.String(n.Get("session")),
	}
	var err error
	if step.Tool, step.Version, err = contract.SplitPin(r.String(n.Get("tool"))); err != nil {
		r.Fail(n.Get("tool").Pos, "invalid-value", err.Error(), "write the tool's name alone, or like refund_order@2")
	}
	switch args := n.Get("args"); {
	case args.Is(source.Map):
		step.Args = args.JSON()
	case args.Is(source.String):
		step.Args = jsonvalue.Raw(args.Text)
	case !args.Absent():
		r.Expected(args, "a map of arguments", "write args: {name: value}")
	}
	if result := n.Get("result"); result != nil {
		step.Result = result.JSON()
	}
	if field := n.Field("error"); field != nil && step.Result != nil {
		r.Fail(field.Pos, "invalid-value", "a tool gives either a result or an error", "keep one of them")
	} else if field != nil && step.Error == "" {
		r.Fail(field.Pos, "invalid-value", "the error is empty", "write what the tool says when it fails")
	}
	return step
}

func (r *reader) want(n *source.Node) Want {
	want := Want{
		Expect: r.Choice(n.Get("expect"), "", expectations...), Then: r.Choice(n.Get("then"), "", afterApproval...),
		MessageContains: r.texts(n.Get("message_contains")),
		OutputContains:  r.texts(n.Get("output_contains")), OutputLacks: r.texts(n.Get("output_lacks")),
	}
	for _, item := range r.List(n.Get("policy")) {
		id := r.String(item)
		if want.Policies = append(want.Policies, id); !r.known.policies[id] {
			r.Fail(item.Pos, "unknown-policy", fmt.Sprintf("no policy or rule has the id %.80q", id), source.Suggest(id, jsonvalue.Keys(r.known.policies)))
		}
	}
	if output := n.Get("output"); output != nil {
		want.Output = output.JSON()
	}
	if truncated := n.Get("truncated"); !truncated.Absent() {
		want.Truncated = new(r.Bool(truncated, false))
	}
	if want.Then != "" && want.Expect != Confirm {
		r.Fail(n.Field("then").Pos, "invalid-value", "then is for a call that is approved first", "write expect: confirm, or put this code in expect")
	}
	for _, key := range []string{"policy", "then", "message_contains", "output_contains", "output_lacks", "truncated"} {
		if field := n.Field(key); field != nil && (field.Value.Absent() || field.Value.Is(source.List) && len(field.Value.Items) == 0) {
			r.Fail(field.Pos, "invalid-value", key+" is empty, so it checks nothing", "fill it in, or remove it")
		}
	}
	return want
}

// texts reads the texts that a step looks for. It refuses an empty one, which would always be found.
func (r *reader) texts(n *source.Node) []string {
	texts := r.Strings(n)
	if slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		r.Fail(n.Pos, "invalid-value", "the text to look for is empty", "fill it in, or remove it")
	}
	return texts
}
