package shell

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

func changeDir(c *call) {
	c.useAll(c.operands, looks)
	to := c.scalar(c.w, "HOME")
	if len(c.operands) > 0 {
		to = c.operands[0]
	}
	if to.text == "-" {
		to = c.scalar(c.w, "OLDPWD")
	}
	_, searches := c.lookUp(c.w, "CDPATH")
	isPush := c.part.Program == "pushd"
	if len(c.part.Flags) > 0 || len(c.operands) > 1 || searches && !guard.Rooted(to.text) || isPush && (len(c.operands) == 0 || strings.HasPrefix(to.text, "+")) {
		to = unknown
	}
	next := c.moveTo(guard.Clean, to)
	if isPush {
		stack := []word{unknown}
		if next.dir != "" {
			stack, _ = c.lookUp(c.w, "DIRSTACK")
		}
		next = c.set(next, "DIRSTACK", append([]word{c.scalar(next, "OLDPWD")}, stack[:min(len(stack), 16)]...)...)
	}
	c.after = &outcome{ok: worlds{next}, failed: worlds{c.w}}
	if next.dir != "" && c.w.dir != "" && guard.Within(next.dir, c.w.dir) != "" { // It is this folder, or one above it.
		c.after.failed = nil
	}
}

// moveTo returns the world in another folder.
func (c *call) moveTo(clean func(string) string, to word) *world {
	next := c.set(c.w, "OLDPWD", c.scalar(c.w, "PWD"))
	delete(next.vars, "PWD")
	if next.dir = ""; to.certain() && !isAlias(to.text) && (c.w.dir != "" || guard.Rooted(to.text)) && len(c.w.dir)+len(to.text) < longestPath {
		next.dir = clean(guard.Join(c.w.dir, to.text))
	}
	return next
}

func popDir(c *call) {
	stack, _ := c.lookUp(c.w, "DIRSTACK")
	if len(c.args) > 0 || len(stack) < 2 {
		stack = []word{unknown, unknown}
	}
	c.after = &outcome{ok: worlds{c.set(c.moveTo(guard.Clean, stack[0]), "DIRSTACK", stack[1:]...)}, failed: worlds{c.w}}
}
