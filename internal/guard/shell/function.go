package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// function is one definition of a function. It may not be in force where its name is
// used, so a call is judged both as the function and as a program of that name.
type function struct {
	*syntax.FuncDecl
	called, running bool
}

func (r *reader) declareFunction(c *syntax.FuncDecl) {
	if r.spend(len(r.functions) / 8); c.Name != nil && !slices.ContainsFunc(r.functions, func(f *function) bool { return f.FuncDecl == c }) {
		r.functions = append(r.functions, &function{FuncDecl: c})
	}
}

func (r *reader) callFunction(f *function, w *world, args []word, in stream) outcome {
	defer r.leave()
	if f.running {
		r.opaque("a function that calls itself")
	}
	if !r.enter() || f.running {
		return unchanged(w)
	}
	outerArgs, _ := r.lookUp(w, "@")
	outerLocals := r.locals
	f.called, f.running, r.locals = true, true, nil
	end := r.jumping(func() worlds { return r.statement(f.Body, worlds{r.set(w, "@", args...)}, in).all() })
	end = end.each(func(w *world) *world { return r.set(r.forget(w, r.locals...), "@", outerArgs...) })
	f.running, r.locals = false, outerLocals
	return unchanged(end...)
}

// runUncalled judges the functions that were never seen to be called.
func (r *reader) runUncalled(from worlds) {
	for i := 0; i < len(r.functions) && len(from) > 0; i++ { // A function may declare more.
		if f := r.functions[i]; !f.called {
			r.callFunction(f, blur(from...), []word{unknown}, stream{})
		}
	}
}
