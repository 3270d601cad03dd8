package shell

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// option is one that was given with a value.
type option struct {
	name  string
	value word
	use   use
}

// readArguments sorts a call's arguments into options and operands, and judges each by its use.
func (c *call) readArguments() {
	c.sortArguments(c.args)
	c.part.Effects |= c.program.does
	if len(c.operands) > 0 {
		c.part.Subcommand = cmp.Or(c.part.Subcommand, shown(c.operands[0].text))
	}
	for _, operand := range c.operands {
		c.addArg(operand)
	}
	for _, o := range c.options {
		if o.use.as != asMessage {
			c.addArg(o.value)
		}
		c.use(o.value, o.use)
	}
	if _, rest := c.splitFirst(); !joined(rest).known() {
		c.part.Computed = true
	}
	if c.mayShift {
		c.part.Computed, c.part.Effects = true, c.part.Effects|c.program.rest.effects
	}
	switch {
	case c.program.then != nil:
		c.program.then(c)
	case c.program.wraps:
		wrap(c)
	default:
		c.useOperands()
	}
}

func (c *call) sortArguments(args []word) {
	ended, mayBeValue := false, false
	for ; len(args) > 0 && c.spend(0); args = args[1:] {
		arg, p := args[0], c.program
		c.checkShape(arg)
		wasInDoubt := mayBeValue
		switch mayBeValue = false; {
		case !ended && arg.text == "--":
			ended = true
		case !ended && len(arg.text) > 1 && arg.text[0] == '-':
			var takesNext bool
			if takesNext, mayBeValue = c.readOption(arg); takesNext && len(args) > 1 {
				args = args[1:]
				c.checkShape(args[0])
				c.options[len(c.options)-1].value = args[0]
				ended = p.stops && c.options[len(c.options)-1].use == text.inPlaceOfFirst() // What follows python -m NAME is that module's.
			}
		case p.subcommands[arg.text] != nil && (len(c.operands) == 0 || c.inDoubt):
			c.program, c.operands, c.part.Subcommand = p.subcommands[arg.text], nil, cmp.Or(c.part.Subcommand, arg.text)
			c.addArg(arg)
		case p.wraps && len(c.operands) >= p.skips:
			// An option that is not listed may take this word as its value, so both readings are judged.
			if c.inner = append(c.inner, args); !wasInDoubt {
				return
			}
		case p.wraps && wasInDoubt:
			c.readsOn(args[1:])
			c.operands = append(c.operands, arg)
		default:
			c.operands, ended = append(c.operands, arg), ended || p.stops
			c.inDoubt = wasInDoubt && (len(c.operands) == 1 || c.inDoubt)
		}
	}
}

// checkShape notes an argument that may be any option or any number of words, and so change what the others are.
func (c *call) checkShape(arg word) {
	name, _, _ := strings.Cut(arg.text, "=")
	if !arg.splits && (!strings.HasPrefix(name, "-") || !strings.Contains(name, hole) || strings.ContainsAny(name, " \n")) {
		return
	}
	if c.mayShift = true; c.program.wraps || c.program.dispatches && (len(c.operands) == 0 || c.inDoubt) {
		c.opaque("a program or subcommand that is only known when it runs")
	}
}

// readsOn adds what a wrapper runs if the word before these was an option's value.
func (c *call) readsOn(args []word) {
	defer c.leave()
	if c.enter() {
		other := &call{reader: c.reader, program: c.program, operands: slices.Clone(c.operands)}
		other.sortArguments(args)
		c.inner = append(c.inner, other.inner...)
	}
}

// readOption reads --name, --name=value or a run of letters. It reports whether
// the next word is its value, and else whether it may be.
func (c *call) readOption(arg word) (takesNext, mayTakeNext bool) {
	known := c.program.options
	name, value, hasValue := strings.Cut(arg.text, "=")
	if _, isWhole := known[name]; isWhole && len(name) > 2 || strings.HasPrefix(name, "--") {
		u, listed := known[name]
		if c.addFlag(name); hasValue && u.as != asMessage {
			c.addFlag(arg.text)
		}
		switch {
		case hasValue && (!listed || u.as == asSwitch):
			c.options = append(c.options, option{name, arg.with(value), c.unlistedUse(value)})
		case listed && u.as != asSwitch:
			c.options = append(c.options, option{name, arg.with(value), u})
			return !hasValue, false
		}
		return false, !listed && !hasValue
	}
	if c.program.rest == guess { // It may be one long name, as in terraform -auto-approve.
		c.addFlag(name)
	}
	for i, letter := range arg.text[1:] {
		name, rest := "-"+string(letter), arg.text[i+1:]
		if !unicode.IsLetter(letter) && !unicode.IsDigit(letter) {
			if c.unlistedUse(rest) == guess {
				c.guess(arg)
			}
			return false, false
		}
		c.addFlag(name)
		u, listed := known[name]
		if mayTakeNext = !listed; listed && u.as != asSwitch {
			value := rest[len(name)-1:]
			c.options = append(c.options, option{name, arg.with(value), u})
			return value == "", false
		}
	}
	return false, mayTakeNext
}

// unlistedUse is the use of the value of an option that is not listed.
func (c *call) unlistedUse(value string) use {
	if rest := c.program.rest; rest == guess || rest.effects != 0 && looksLikePath(value) {
		return guess
	}
	return text
}
