package shell

import "slices"

// handler is the command of a trap, with the world in which the trap was set.
type handler struct {
	command word
	from    *world
	atExit  bool // nothing runs after it
}

// trap keeps a command for the end, since it may run at any later point.
func trap(c *call) {
	if len(c.operands) < 2 || c.operands[0].text == "-" {
		return
	}
	h := handler{command: c.operands[0], from: c.w}
	h.atExit = !slices.ContainsFunc(c.operands[1:], func(signal word) bool { return signal.text != "EXIT" && signal.text != "0" })
	same := func(other handler) bool {
		return other.command == h.command && other.atExit == h.atExit && other.from.equal(h.from)
	}
	if c.spend(len(c.handlers)*(1+len(c.w.vars)/8)) && !slices.ContainsFunc(c.handlers, same) {
		c.handlers = append(c.handlers, h)
	}
}

// runHandlers judges the traps that have not been judged yet. Each knows only
// the variables and the folder that stay the same throughout the command.
func (r *reader) runHandlers() {
	for ; r.handled < len(r.handlers) && r.spend(len(r.constants)); r.handled++ {
		h := r.handlers[r.handled]
		start := &world{dir: h.from.dir, vars: map[string][]word{}}
		for name, value := range r.constants {
			if given, isSet := h.from.vars[name]; !isSet || !slices.Equal(given, value) {
				value = []word{unknown}
			}
			start.vars[name] = value
		}
		if _, hasMoved := r.constants["OLDPWD"]; hasMoved {
			start.dir = ""
		}
		changes := slices.ContainsFunc(r.script(h.command, worlds{start}).all(), func(w *world) bool { return w != start })
		if changes && !h.atExit {
			r.opaque("a trap that can change the shell between commands")
		}
	}
}
