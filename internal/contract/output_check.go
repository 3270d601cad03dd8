package contract

import (
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// How much of its output schema a result must fit.
const (
	FullCheck     = "full"
	PresenceCheck = "presence" // any object or list will do, since servers often stray from their own schemas
)

// ShowsOutput reports whether MCP clients are given the output schema. A client refuses a result that does not fit
// it, so a schema that Dogwood does not enforce is shown only if it came from an MCP server. Most revisions of MCP
// allow only an object as structured content.
func (c *Contract) ShowsOutput() bool {
	return c.Output != nil && c.Output.Node.Get("type").Scalar() == "object" && (c.OutputCheck != PresenceCheck || c.Upstream.Path == "")
}

// ValidateResult checks a result against the output schema, as far as the contract asks.
func (c *Contract) ValidateResult(result any, masked jsonvalue.Places) []*schema.ArgumentError {
	if c.OutputCheck == PresenceCheck && jsonvalue.HasParts(result) {
		return nil
	}
	return c.Output.Validate(result, masked)
}
