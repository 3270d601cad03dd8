package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Live is what a workspace's upstreams list now.
type Live struct {
	Compared []string `json:"compared"` // the MCP upstreams
	Skipped  []string `json:"skipped"`  // the others, which have no list of tools

	tools map[string]map[string]tools.Tool // by upstream, then by its name there
}

// Ask fetches the tools of every MCP upstream. An upstream that does not answer is an error, so that it cannot pass
// as matching its contracts.
func Ask(ctx context.Context, ws *workspace.Workspace) (*Live, error) {
	upstreams := ws.Settings.Upstreams
	lists, failures := make([]map[string]tools.Tool, len(upstreams)), make([]error, len(upstreams))
	var asking sync.WaitGroup
	for i, u := range upstreams {
		if u.MCP != nil {
			asking.Go(func() {
				if lists[i], failures[i] = listTools(ctx, ws.Dir, u); failures[i] != nil {
					failures[i] = fmt.Errorf("upstream %s: %w", u.Name, failures[i])
				}
			})
		}
	}
	asking.Wait()
	live := &Live{tools: map[string]map[string]tools.Tool{}}
	for i, u := range upstreams {
		if u.MCP == nil {
			live.Skipped = append(live.Skipped, u.Name)
		} else {
			live.Compared, live.tools[u.Name] = append(live.Compared, u.Name), lists[i]
		}
	}
	if live.Compared == nil {
		return nil, errors.New("there is nothing to compare: the settings list no MCP upstream, and only those have a list of tools")
	}
	return live, errors.Join(failures...)
}

// listTools reads a server's tools as import would, so that a fresh import has no differences.
func listTools(ctx context.Context, dir string, u settings.Upstream) (map[string]tools.Tool, error) {
	byName := map[string]tools.Tool{}
	raw, err := upstream.ListTools(ctx, dir, u)
	if err != nil || len(raw) == 0 {
		return byName, err
	}
	list, err := tools.Listed(u.Name, raw)
	if err != nil {
		return nil, err
	}
	for _, listed := range list.Tools {
		byName[listed.Name] = listed
	}
	return byName, nil
}

var liveMissingTool = Rule{
	ID:       "live-missing-tool",
	Severity: source.Error,
	Summary:  "an upstream no longer lists a contract's tool",
	Check:    eachTool(checkStillListed),
}

var liveNewTool = Rule{
	ID:       "live-new-tool",
	Severity: source.Warning,
	Summary:  "an upstream lists a tool that has no contract",
	Check:    checkNewTools,
}

var liveSchema = Rule{
	ID:       "live-schema",
	Severity: source.Error,
	Summary:  "an upstream's schema differs from the contract's",
	Check:    eachTool(checkLiveSchema),
}

var liveDescription = Rule{
	ID:       "live-description",
	Severity: source.Error,
	Summary:  "an upstream's description differs from the contract's",
	Check:    eachTool(checkLiveDescription),
}

var livePermission = Rule{
	ID:       "live-permission",
	Severity: source.Error,
	Summary:  "an upstream does not claim that a read tool only reads",
	Check:    eachTool(checkStillReadOnly),
}

const reimport = "review the change, then take it with dogwood import tools --update"

// listing returns what a tool's upstream lists; nil if it was not asked, or the version is not in use.
func (p *pass) listing(t *tool) map[string]tools.Tool {
	if p.live == nil || !t.served && !t.latest {
		return nil
	}
	return p.live.tools[t.Upstream.Name]
}

func checkStillListed(p *pass, t *tool) {
	listing := p.listing(t)
	if _, listed := listing[t.Upstream.Tool]; listing != nil && !listed {
		p.report(t.Pos(), fmt.Sprintf("the upstream %s does not list %s, so its calls fail", t.Upstream.Name, t.Upstream.Tool),
			"remove the contract, or set upstream.tool to the tool's new name")
	}
}

// checkStillReadOnly reports a read tool that its upstream does not mark as read-only. That is only a warning if
// the server gives no hints at all, and the contract does not show that it once gave this one.
func checkStillReadOnly(p *pass, t *tool) {
	listing := p.listing(t)
	listed, found := listing[t.Upstream.Tool]
	if !found || listed.ReadOnly || t.Permission != contract.Read {
		return
	}
	severity := source.Warning
	for _, other := range listing {
		if other.ReadOnly || other.Writes || t.Own.Get("mcp").Get("annotations").Get("readOnlyHint").IsTrue() {
			severity = source.Error
		}
	}
	p.reportAs(severity, t.key("permission"),
		fmt.Sprintf("the upstream %s does not claim that %s only reads, yet as a read tool it runs unconfirmed and is retried", t.Upstream.Name, t.Name),
		"review the tool, and set permission: write if it changes anything")
}

func checkNewTools(p *pass) {
	if p.live == nil || p.brokenContracts {
		return
	}
	known := map[[2]string]bool{}
	for _, t := range p.all {
		known[[2]string{t.Upstream.Name, t.Upstream.Tool}] = true
	}
	for _, u := range p.Settings.Upstreams {
		for name := range p.live.tools[u.Name] {
			if !known[[2]string{u.Name, name}] {
				p.report(u.Pos, fmt.Sprintf("the upstream %s lists %.80q, which has no contract", u.Name, name),
					"import it with dogwood import tools; until then no agent can call it")
			}
		}
	}
}

func checkLiveSchema(p *pass, t *tool) {
	listed, found := p.listing(t)[t.Upstream.Tool]
	if !found {
		return
	}
	for _, d := range schemaDrift(t, listed) {
		if !d.wording {
			p.reportAs(d.severity, d.pos, fmt.Sprintf("on the upstream %s, %s %s", t.Upstream.Name, t.Name, d.what), reimport)
		}
	}
}

func checkLiveDescription(p *pass, t *tool) {
	listed, found := p.listing(t)[t.Upstream.Tool]
	if !found {
		return
	}
	changes := slices.DeleteFunc(schemaDrift(t, listed), func(d drift) bool { return !d.wording })
	if listed.Description != "" && !sameWording(listed.Description, t.Description) {
		changes = append(changes, reworded(t.key("description"), "has another description", t.Description, listed.Description))
	}
	for _, d := range changes {
		fix := reimport
		if d.severity == source.Error {
			fix = "do not import it, and review the server; the model still sees the contract's text"
		}
		p.reportAs(d.severity, d.pos, fmt.Sprintf("on the upstream %s, %s %s", t.Upstream.Name, t.Name, d.what), fix)
	}
}

func sameWording(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
