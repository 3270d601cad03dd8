// Package adopt puts the servers in an MCP client's settings behind a workspace, and takes them out again.
package adopt

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// The values of Outcome.Status.
const (
	StatusAdopted   = "adopted"
	StatusImported  = "imported"
	StatusRestored  = "restored"
	StatusUnchanged = "unchanged" // there was nothing to do
	StatusFailed    = "failed"    // the server's entry was left as it was
)

// Outcome says what happens to one server. It holds no secret.
type Outcome struct {
	Server   string   `json:"server"`
	Status   string   `json:"status"`
	Reason   string   `json:"reason,omitzero"`
	Upstream string   `json:"upstream,omitzero"`
	Tools    int      `json:"tools,omitzero"`
	Was      []string `json:"was,omitzero"` // the command or URL before the change; Is holds the one after it
	Is       []string `json:"is,omitzero"`
	// Variables names the environment variables that replace possible secrets in the workspace.
	Variables []string `json:"variables,omitzero"`
}

// Result is what a plan will do, and then what it did.
type Result struct {
	File      string     `json:"file"`
	Workspace string     `json:"workspace,omitzero"`
	Servers   []*Outcome `json:"servers"`
	Observing bool       `json:"observing"`
	Warnings  []string   `json:"warnings"`
}

// Count returns how many servers have a status.
func (r *Result) Count(status string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Servers), func(o *Outcome) bool { return o.Status != status }))
}

// Plan is a change that has not been written yet.
type Plan struct {
	Result
	// Apply makes the change, and rolls it back if any step fails. It is nil if there is nothing to change.
	Apply func() error
}

func (o *Outcome) end(status, reason string) { o.Status, o.Reason = status, reason }

// survey starts each server that can become an upstream, and returns those that answered.
func (p *Plan) survey(ctx context.Context, file *client.File, ws *workspace.Workspace, status string) []*candidate {
	var all []*candidate
	var running sync.WaitGroup
	for _, server := range file.Servers() {
		c := newCandidate(server)
		mcp := c.upstream()
		at := slices.IndexFunc(ws.Settings.Upstreams, func(u settings.Upstream) bool { return u.Name == c.Upstream })
		switch c.known = at >= 0; {
		case server.IsGateway():
			c.end(StatusUnchanged, "it is already behind Dogwood")
		case server.IsOff():
			c.end(StatusUnchanged, "it is turned off")
		case mcp.Command == nil && mcp.URL == "":
			c.end(StatusFailed, "it has no command and no url")
		case server.Get("type").Scalar() == "sse":
			c.end(StatusFailed, "it uses the older HTTP+SSE transport, which Dogwood does not speak")
		case c.Upstream == "" || slices.ContainsFunc(all, func(other *candidate) bool { return other.Upstream == c.Upstream }):
			c.end(StatusFailed, "its name does not make a name of its own for an upstream; rename it")
		case c.known && !mcp.SameServer(ws.Settings.Upstreams[at].MCP):
			// Importing it under another name would let it escape the rules that were written for this name.
			c.end(StatusFailed, settings.File+" has an upstream of that name with another command or url; make the two agree, or rename one")
		default:
			running.Go(func() {
				if err := c.listTools(ctx, file); err != nil {
					c.end(StatusFailed, err.Error())
					return
				}
				c.Status, c.Tools, c.Was = status, len(c.tools.Tools), commandOrURL(c.blanked)
				for _, moved := range c.moved.Entries() {
					c.Variables = append(c.Variables, moved.Name)
				}
			})
		}
		all, p.Servers = append(all, c), append(p.Servers, c.Outcome)
	}
	running.Wait()
	return slices.DeleteFunc(all, func(c *candidate) bool { return c.Status != status })
}

func commandOrURL(server client.Server) []string {
	if words := server.Command(); words != nil {
		return words
	}
	return []string{server.First(client.URLKeys...).Scalar()}
}

// Import writes an upstream and contracts for each server, and leaves the client's settings alone.
func Import(ctx context.Context, file *client.File, ws *workspace.Workspace, update bool) (*Result, *tools.Report, error) {
	p := &Plan{Result: Result{File: file.Path, Workspace: ws.Dir}}
	candidates := p.survey(ctx, file, ws, StatusImported)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	w := &writer{ws: ws, update: update}
	return &p.Result, &w.imported, w.orRollBack(func() error { return w.importAll(candidates) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
