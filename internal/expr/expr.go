// Package expr compiles and evaluates the CEL expressions of contracts.
package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// costLimit is about one unit for each operation or list item that an expression visits.
const costLimit = 1_000_000

// Expr is a compiled CEL expression.
type Expr struct {
	*program
	Pos source.Position
}

type program struct {
	Source string
	// NeedsText means that the condition is false unless result is text that starts with Prefix.
	NeedsText bool
	Prefix    string

	tree     ast.Expr
	mentions []Read
	compiled cel.Program
	byParts  func() (cel.Program, error)
	kind     *cel.Type
	issues   []*cel.Error
}

// Role says how an expression is used, which decides its type and the variables that it sees.
type Role uint8

// The roles, which can be combined.
const (
	AnyValue     Role = 0
	Condition    Role = 1 << iota // it must be true or false
	AfterCall                     // it sees result
	AfterFailure                  // it sees error
)

// Compiler compiles each text once, since match documents repeat theirs for every
// tool. It is safe for concurrent use.
type Compiler struct {
	programs sync.Map // exprKey to *program
}

type exprKey struct {
	source string
	sees   Role // AfterCall, AfterFailure or neither
}

var variables = []string{"args", "user", "agent", "tool_name", "tags", "vars", "called", "labels", "parts", "facts", "now"}

var beforeCallEnv = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewCustomEnv(append(standardLibrary(),
		cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Bindings(), ext.TwoVarComprehensions(),
		cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), cel.ParserRecursionLimit(jsonvalue.MaxDepth),
		cel.Macros(cel.GlobalMacro(operators.Has, 1, hasValue)),
		cel.Variable("args", object), cel.Variable("user", object), cel.Variable("agent", cel.StringType), cel.Variable("tool_name", cel.StringType),
		cel.Variable("tags", object), cel.Variable("vars", object), cel.Variable("facts", object), cel.Variable("parts", cel.ListType(object)),
		cel.Variable("called", cel.ListType(cel.StringType)), cel.Variable("labels", cel.ListType(cel.StringType)), cel.Variable("now", cel.TimestampType),
	)...)
})

var environments = map[Role]func() (*cel.Env, error){
	AnyValue: beforeCallEnv, AfterCall: envWith("result", cel.DynType), AfterFailure: envWith("error", cel.StringType),
}

func envWith(variable string, kind *cel.Type) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		env, err := beforeCallEnv()
		if err != nil {
			return nil, err
		}
		return env.Extend(cel.Variable(variable, kind))
	})
}

// hasValue is has(), but false for null, as `has` is in a policy. Otherwise a
// model could meet has(args.reason) by sending null.
func hasValue(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	if args[0].Kind() != ast.SelectKind {
		return nil, factory.NewError(args[0].ID(), `has() takes a field, as in has(args.note); for a key, write "key" in map`)
	}
	field := args[0].AsSelect()
	return factory.NewCall(operators.LogicalAnd,
		factory.NewPresenceTest(factory.Copy(field.Operand()), field.FieldName()),
		factory.NewCall(operators.NotEquals, factory.NewCall("dyn", args[0]), factory.NewLiteral(types.NullValue))), nil
}

func compile(key exprKey) *program {
	p := &program{Source: key.source}
	env, err := environments[key.sees]()
	if err == nil {
		checked, issues := parse(env, key.source)
		if issues.Err() == nil {
			checked, issues = env.Check(checked)
		}
		if p.issues = issues.Errors(); len(p.issues) > 0 {
			return p
		}
		root := checked.NativeRep().Expr()
		p.tree, p.kind, p.mentions = root, checked.OutputType(), mentionsIn(root)
		p.NeedsText, p.Prefix = textNeeded(root)
		options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
		if !isLinear(root) {
			options = append(options, cel.CostLimit(costLimit), cel.CostTracking(joinCost{}))
		}
		p.compiled, err = env.Program(checked, options...)
		p.byParts = sync.OnceValues(func() (cel.Program, error) { return env.Program(checked, append(options, byParts(root))...) })
	}
	if err != nil {
		p.issues = []*cel.Error{{Message: err.Error(), Location: common.NoLocation}}
	}
	return p
}

// Read compiles an expression; nil if it is absent or broken.
func (c *Compiler) Read(r *source.Reader, n *source.Node, use Role) *Expr {
	if n.Absent() {
		return nil
	}
	if n.Is(source.List) || n.Is(source.Map) {
		r.Expected(n, "a CEL expression", `put quotes around an expression that starts with [ or {, or holds ": "`)
		return nil
	}
	key := exprKey{source: strings.TrimSpace(n.Text), sees: use &^ Condition}
	cached, ok := c.programs.Load(key)
	if !ok {
		cached, _ = c.programs.LoadOrStore(key, compile(key))
	}
	expr := &Expr{program: cached.(*program), Pos: n.Pos}
	if len(expr.issues) > 0 {
		expr.fail(r, expr.issues[0]) // Later ones mostly follow from the first.
		return nil
	}
	if use&Condition != 0 {
		expr.CheckType(r, TypeBoolean)
	}
	return expr
}

var undeclared = lazy.Regexp(`^undeclared reference to '([^']+)'`)

func (e *Expr) fail(r *source.Reader, issue *cel.Error) {
	at := e.Pos
	lines := strings.Split(e.Source, "\n")
	// The column is exact when the expression stands on its line as it was written.
	if before, _, found := strings.Cut(at.File.Line(at.Line), lines[0]); found && issue.Location.Line() == 1 {
		at.Column = len([]rune(before)) + issue.Location.Column() + 1
	}
	message, fix := issue.Message, "correct the CEL; inside YAML's { }, put quotes around an expression that holds a comma"
	if name := undeclared.FindStringSubmatch(message); name != nil {
		message, fix = "there is no variable or function "+name[1], source.Suggest(name[1], variables)
		if name[1] == "result" {
			fix = "use result only in remember, result_rules and error_when; a rule reads earlier results through facts"
		} else if slices.Contains([]string{"yes", "no", "on", "off", "true", "false"}, strings.ToLower(name[1])) {
			fix = "write true or false"
		} else if source.Nearest(name[1], variables) == "" {
			fix = fmt.Sprintf("write args.%s for an argument or %q for text, or %s", name[1], name[1], fix)
		}
	}
	r.Fail(at, "expression", message, fix)
}

// CheckType refuses an expression that can never have the wanted type.
func (e *Expr) CheckType(r *source.Reader, want string) {
	kinds := map[string][]types.Kind{
		TypeBoolean: {types.BoolKind}, TypeString: {types.StringKind, types.TimestampKind, types.DurationKind}, TypeStrings: {types.ListKind},
		TypeInteger: {types.IntKind, types.UintKind, types.DoubleKind}, TypeNumber: {types.IntKind, types.UintKind, types.DoubleKind},
	}[want]
	if e != nil && want == TypeBoolean && arithmetic[e.tree.AsCall().FunctionName()] != nil {
		r.Fail(e.Pos, "expression", "the expression is a calculation, not true or false", "compare it with a value")
	} else if e != nil && kinds != nil && e.kind.Kind() != types.DynKind && !slices.Contains(kinds, e.kind.Kind()) {
		r.Fail(e.Pos, "expression", fmt.Sprintf("the expression gives %s, not %s", e.kind, want), "make it give a value of type "+want)
	}
}

func eval(program cel.Program, scope *Scope) (ref.Val, error) {
	scope.fault = nil
	value, _, err := program.Eval(scope)
	if scope.fault != nil {
		// CEL drops errors in ==, in and ||, so the answer cannot be trusted.
		return nil, scope.fault
	}
	return value, err
}

// Holds evaluates a condition. An absent one holds.
func (e *Expr) Holds(scope *Scope) (bool, error) {
	if e == nil {
		return true, nil
	}
	value, err := eval(e.compiled, scope)
	if err != nil {
		return false, err
	}
	truth, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", value.Type().TypeName())
	}
	return bool(truth), nil
}

// Value evaluates the expression to a JSON value. Copying an object that holds unknowns does
// not count as reading them.
func (e *Expr) Value(scope *Scope) (any, error) {
	program := e.compiled
	if scope.ByParts {
		var err error
		if program, err = e.byParts(); err != nil {
			return nil, err
		}
	}
	value, err := eval(program, scope)
	if err != nil {
		return nil, err
	}
	// Values are immutable, so the result can share them. Arguments and facts must be copied, because they
	// hold the scope's own types.
	shared := !e.ReadsVariable("args") && !e.ReadsVariable("facts")
	converted, err := fromCEL(value, shared, 0)
	return converted, cmp.Or(scope.fault, err)
}

// Text evaluates to an id or a key: text, or a number or truth value as text.
func (e *Expr) Text(scope *Scope) (string, error) {
	value, err := e.Value(scope)
	switch value := value.(type) {
	case string:
		return value, err
	case jsonvalue.Number, bool:
		return string(jsonvalue.Canonical(value)), err
	}
	if err == nil {
		err = fmt.Errorf("it gives a value of type %s, not text or a number", jsonvalue.TypeName(value))
	}
	return "", err
}

// The types of derived values; a total is one of the two numeric ones.
const (
	TypeString  = "string"
	TypeInteger = "integer"
	TypeNumber  = "number"
	TypeBoolean = "boolean"
	TypeStrings = "[string]"
)
