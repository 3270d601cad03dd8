package suggest

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// maxPrograms is larger than maxChoices, because a month of ordinary work uses many programs.
const maxPrograms = 200

// partUsage summarises the parts of some calls.
type partUsage struct {
	unknown  bool // some call's parts are masked, so that no condition is sure to allow it
	opaque   bool
	inside   bool // a path lay in the project
	outside  bool
	programs map[string]bool // as Cedar literals
}

func (u *partUsage) add(d *decide.Decision) {
	u.unknown = u.unknown || decide.LacksParts(d)
	u.outside = u.outside || d.RealPaths != nil // A link may lead anywhere.
	for _, part := range d.Parts {
		switch part.Kind {
		case guard.Opaque:
			u.opaque = true
		case guard.Path:
			u.inside, u.outside = u.inside || part.Relative != "", u.outside || part.Relative == ""
		case guard.Command:
			if u.unknown = u.unknown || !decide.MayShow(d, part.Program); u.programs == nil {
				u.programs = map[string]bool{}
			}
			if len(u.programs) <= maxPrograms {
				u.programs[policy.SpellString(part.Program)] = true
			}
		}
	}
}

// conditions returns tests that every part passed.
func (u *partUsage) conditions(hasShell bool) (conditions []string) {
	if u.unknown {
		return nil
	}
	if len(u.programs) > 0 && len(u.programs) <= maxPrograms {
		list := strings.Join(jsonvalue.Keys(u.programs), ", ")
		conditions = append(conditions, "(if context has part.program then ["+list+"].contains(context.part.program) else true)")
	}
	if hasShell && !u.opaque {
		conditions = append(conditions, "!(context has part.opaque)")
	}
	if u.inside && !u.outside {
		conditions = append(conditions, "!(context has part.outside && context.part.outside)")
	}
	return conditions
}
