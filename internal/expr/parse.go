package expr

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/parser"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// parse tries cel-go's Pratt parser first. The default parser takes milliseconds to warm up, which a
// hook would pay on every call. Text that the Pratt parser refuses still goes to the default parser,
// because its messages are better.
func parse(env *cel.Env, text string) (*cel.Ast, *cel.Issues) {
	if parsed := parseQuickly(env, text); parsed != nil {
		return parsed, nil
	}
	return env.Parse(text)
}

func parseQuickly(env *cel.Env, text string) *cel.Ast {
	quick, err := parser.NewParser(
		parser.EnablePrattParser(true), parser.EnableOptionalSyntax(true), parser.Macros(env.Macros()...), parser.MaxRecursionDepth(jsonvalue.MaxDepth),
	)
	if err != nil {
		return nil
	}
	source := common.NewTextSource(text)
	tree, problems := quick.Parse(source)
	if len(problems.GetErrors()) > 0 {
		return nil
	}
	parsed := cel.ParsedExprToAstWithSource(nil, source) // cel has no constructor that takes a tree.
	*parsed.NativeRep() = *tree
	return parsed
}
