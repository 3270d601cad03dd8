package suggest

import (
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// Many schemas give a plain string for what is really a choice, and list the values
// only in a description. Traffic shows which: a few values, each sent many times.
const (
	maxRepeated   = 12 // different values
	usesPerValue  = 10 // on average
	minRepeatUses = 20
)

var (
	// personalName matches the names of ids and personal details. Their values may repeat in a small sample, but a
	// permit that listed them would shut out everyone else.
	personalName = lazy.Regexp(`(?i:(^|_)(ids?|key|user|owner|e?mail|phone|address\d*|city|zip|path|query|text|command)$|name$)|[a-z]I[dD]s?$`)
	choiceText   = lazy.Regexp(`^\pL[\pL\pN _.+-]{0,39}$`)
	longNumber   = lazy.Regexp(`\pN{3}`)
)

// repeat notes a string that has no enum, or a list of such strings. It reports false once the values seen cannot
// be a fixed set of choices.
func (u *usage) repeat(value any, at contextPart) bool {
	items, typ := []any{value}, at.typ
	if list, isList := value.([]any); isList && typ.Kind == policy.SetOf {
		items, typ = list, typ.Element
	}
	u.guessed = true
	for _, item := range items {
		text, _ := item.(string)
		if u.uses++; !choiceText.MatchString(text) || longNumber.MatchString(text) || !u.choose(item, typ) {
			return false
		}
	}
	return len(u.choices) <= maxRepeated && !personalName.MatchString(at.name())
}

// getsNoCondition reports whether the attribute must be left without a condition.
func (u *usage) getsNoCondition() bool {
	return u.unconstrained || u.guessed && u.uses < max(minRepeatUses, usesPerValue*len(u.choices))
}
