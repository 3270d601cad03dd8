package shell

import (
	"mvdan.cc/sh/v3/syntax"
)

// list follows statements that run one after another.
func (r *reader) list(statements []*syntax.Stmt, from worlds, in stream) outcome {
	defer r.leave()
	last := unchanged(from...)
	if !r.enter() {
		return last
	}
	for _, statement := range statements {
		last = r.after(r.union(last.all()), from, statement, in)
	}
	if len(statements) > 1 {
		last.out = stream{}
	}
	return last
}

// after follows a statement. One that seems out of reach is judged all the same, from other worlds.
func (r *reader) after(from, otherwise worlds, s *syntax.Stmt, in stream) outcome {
	if len(from) == 0 {
		r.statement(s, otherwise, in)
		return outcome{}
	}
	return r.statement(s, from, in)
}

func (r *reader) statement(s *syntax.Stmt, from worlds, in stream) (o outcome) {
	if !r.spend(len(from)) {
		return outcome{}
	}
	if call, isSimple := s.Cmd.(*syntax.CallExpr); isSimple {
		o = r.inEach(from, func(w *world) outcome { return r.simple(call, s.Redirs, w, in) })
	} else {
		for _, w := range from {
			var outputs []string
			in, outputs = r.redirect(s.Redirs, w, "", in)
			r.wrote(nil, outputs...)
		}
		o = r.compound(s.Cmd, from, in.shared())
		if len(s.Redirs) > 0 {
			o.out = stream{}
		}
	}
	if len(s.Redirs) > 0 { // If one fails, the command does not run.
		o.failed = r.union(o.failed, from)
	}
	if s.Negated {
		o.ok, o.failed = o.failed, o.ok
	}
	if s.Background {
		return unchanged(from...)
	}
	return o
}

func (r *reader) inEach(from worlds, follow func(*world) outcome) (o outcome) {
	if len(from) == 1 {
		return follow(from[0])
	}
	for _, w := range from {
		o = r.either(o, follow(w))
	}
	return o
}

func (r *reader) compound(command syntax.Command, from worlds, in stream) outcome {
	switch c := command.(type) {
	case *syntax.BinaryCmd:
		return r.binary(c, from, in)
	case *syntax.Block:
		return r.list(c.Stmts, from, in)
	case *syntax.Subshell:
		r.list(c.Stmts, from, in)
	case *syntax.IfClause:
		return r.branch(c, from, in)
	case *syntax.CaseClause:
		return r.cases(c, from, in)
	case *syntax.WhileClause:
		return r.whileLoop(c, from, in)
	case *syntax.ForClause:
		return r.inEach(from, func(w *world) outcome { return r.forLoop(c, w, in) })
	case *syntax.FuncDecl:
		r.declareFunction(c)
	case *syntax.DeclClause:
		return r.inEach(from, func(w *world) outcome { return r.declare(c, w) })
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return r.statement(c.Stmt, from, in)
		}
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		r.substitutions(c, from...)
	case *syntax.CoprocClause:
		r.opaque("a coprocess")
		r.statement(c.Stmt, from, stream{})
	case nil:
	default:
		r.opaque("syntax that the guard does not know")
	}
	return unchanged(from...)
}

func (r *reader) binary(c *syntax.BinaryCmd, from worlds, in stream) outcome {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		return r.inEach(from, func(w *world) outcome {
			piped := r.statement(c.X, worlds{w}, in).out
			piped.piped = true
			last := r.statement(c.Y, worlds{w}, piped)
			// In zsh the last command of a pipeline can change the shell. In bash it cannot.
			after := r.union(worlds{w}, last.all())
			return outcome{ok: after, failed: after, out: last.out}
		})
	}
	left := r.statement(c.X, from, in)
	if c.Op == syntax.AndStmt {
		return r.either(outcome{failed: left.failed}, r.after(left.ok, from, c.Y, in))
	}
	return r.either(outcome{ok: left.ok}, r.after(left.failed, from, c.Y, in))
}

// body is after for a list.
func (r *reader) body(from, otherwise worlds, statements []*syntax.Stmt, in stream) outcome {
	if len(from) == 0 {
		r.list(statements, otherwise, in)
		return outcome{}
	}
	return r.list(statements, from, in)
}

func (r *reader) branch(c *syntax.IfClause, from worlds, in stream) (o outcome) {
	rest := from
	for ; c != nil; c = c.Else {
		if len(c.Cond) == 0 { // This is the else.
			return r.either(o, r.body(rest, from, c.Then, in))
		}
		test := r.body(rest, from, c.Cond, in)
		o, rest = r.either(o, r.body(test.ok, from, c.Then, in)), test.failed
	}
	return r.either(o, outcome{ok: rest})
}

func (r *reader) cases(c *syntax.CaseClause, from worlds, in stream) outcome {
	r.substitutions(c.Word, from...)
	o := outcome{ok: from}
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			r.substitutions(pattern, from...)
		}
		taken := r.list(item.Stmts, from, in)
		if o = r.either(o, taken); item.Op != syntax.Break { // It goes on into the next item.
			from = r.union(from, taken.all())
		}
	}
	return o
}
