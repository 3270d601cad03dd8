package contract

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Shell guards an argument that holds a shell command.
type Shell struct {
	Argument string
	Opaque   string // what is done with a command that has an opaque part
}

// The values of Shell.Opaque.
const (
	DenyOpaque    = "deny"
	ConfirmOpaque = "confirm"
	AllowOpaque   = "allow" // the policies alone decide
)

func (r *reader) shell(n *source.Node) *Shell {
	if !r.Map(n, "argument", "opaque") || !r.Require(n, "argument") {
		return nil
	}
	return &Shell{Argument: r.String(n.Get("argument")), Opaque: r.Choice(n.Get("opaque"), ConfirmOpaque, DenyOpaque, ConfirmOpaque, AllowOpaque)}
}

// checkShell requires the shell argument to be a string. Any other value would have no parts, and so would pass every
// forbid that looks at a part.
func (r *reader) checkShell(c *Contract) {
	if c.Shell == nil {
		return
	}
	name, arguments, at := c.Shell.Argument, c.Input.Shape, c.Node.Get("shell").Get("argument").Pos
	if shape := arguments.Properties[name]; shape == nil {
		r.Fail(at, "unknown-argument", fmt.Sprintf("%s has no argument %s", c.Name, name), source.Suggest(name, arguments.Names()))
	} else if shape.Type() != "string" {
		r.Fail(at, "invalid-value", fmt.Sprintf("the shell guard reads only a string, and %s may be something else", name), "give it type: string in input_schema")
	}
}
