// Package upstream runs tools on the servers that have them: HTTP services, MCP
// servers and gRPC services.
package upstream

import (
	"context"
	"log/slog"
	"reflect"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Options configures a Pool.
type Options struct {
	Dir     string       // the workspace's folder: where commands run and descriptor sets are found
	Logger  *slog.Logger // nil logs nothing
	OnDrift func(Drift)  // may be nil; it is called from any goroutine
	// OnNotice is told when an MCP server's lists or resources change. It may be nil, and must not block.
	OnNotice func(method string, params jsonvalue.Raw)

	// OneClient keeps the upstreams from starting until Introduce says who that client is.
	OneClient bool
	// Adopted names the only upstream to start. The client used to start that server itself, and now starts
	// the gateway in its place, so the server inherits the gateway's working directory and environment.
	Adopted string
}

// Pool is a runtime.Backend over a workspace's upstreams.
type Pool struct {
	options Options
	open    context.Context // done once Close is called
	shut    context.CancelFunc
	closing sync.WaitGroup

	mu        sync.RWMutex
	servers   map[string]*server
	owner     *Owner
	upstreams []settings.Upstream
	tools     []*contract.Contract
}

// New starts the upstreams in the background and returns at once. Drift is
// looked for once Update has named the tools.
func New(upstreams []settings.Upstream, options Options) *Pool {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	p := &Pool{options: options}
	p.open, p.shut = context.WithCancel(context.Background())
	p.Update(upstreams, nil)
	return p
}

// Update replaces the upstreams and the tools that they serve. An upstream whose
// settings are the same keeps its connection; any other is closed once its calls
// have finished.
func (p *Pool) Update(upstreams []settings.Upstream, tools []*contract.Contract) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update(upstreams, tools)
}

// Introduce starts the upstreams for the gateway's only client. It restarts any that are running.
func (p *Pool) Introduce(owner *Owner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.owner = owner
	p.replace(nil)
	p.closing.Wait() // Two copies of a server may not be able to run at once.
	p.update(p.upstreams, p.tools)
}

func (p *Pool) update(upstreams []settings.Upstream, tools []*contract.Contract) {
	before := p.tools
	if p.upstreams, p.tools = upstreams, tools; p.open.Err() != nil || p.options.OneClient && p.owner == nil {
		return
	}
	servers := make(map[string]*server, len(upstreams))
	for _, settings := range upstreams {
		if p.options.Adopted != "" && p.options.Adopted != settings.Name {
			continue
		}
		s := p.servers[settings.Name]
		if s != nil && sameSettings(s.settings, settings) {
			delete(p.servers, settings.Name)
		} else {
			s = startServer(settings, p.options, p.owner)
			s.outdated = without(before, tools)
		}
		s.drift.expect(tools)
		servers[settings.Name] = s
	}
	p.replace(servers)
}

func without(tools, others []*contract.Contract) map[*contract.Contract]bool {
	left := make(map[*contract.Contract]bool, len(tools))
	for _, tool := range tools {
		left[tool] = true
	}
	for _, tool := range others {
		delete(left, tool)
	}
	return left
}

func (p *Pool) replace(servers map[string]*server) {
	for _, s := range p.servers {
		p.closing.Go(func() { s.retire(p.open) })
	}
	p.servers = servers
}

func sameSettings(a, b settings.Upstream) bool {
	a.Pos = b.Pos
	return reflect.DeepEqual(a, b)
}

// Close ends every connection and command, and waits until they are gone. It
// does not wait for calls, so drain them first.
func (p *Pool) Close() {
	p.mu.Lock()
	p.shut()
	p.replace(nil)
	p.mu.Unlock()
	p.closing.Wait()
}

// Available implements runtime.Backend. An upstream that is still starting counts
// as available, and its calls wait for it.
func (p *Pool) Available(tool *contract.Contract) error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	s, err := p.serverOf(tool)
	if err != nil {
		return err
	}
	if down := s.down.Load(); down != nil {
		return down
	}
	return nil
}

// Call implements runtime.Backend.
func (p *Pool) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	p.mu.RLock()
	s, err := p.serverOf(call.Tool)
	if err == nil {
		s.calls.Add(1)
		defer s.calls.Done()
	}
	p.mu.RUnlock()
	if err != nil {
		return runtime.Reply{}, err
	}
	return s.call(ctx, call)
}

func (p *Pool) serverOf(tool *contract.Contract) (*server, error) {
	s := p.servers[tool.Upstream.Name]
	if s != nil && !s.outdated[tool] {
		return s, nil
	}
	failure := &runtime.ToolError{Reach: runtime.NotReached, Type: runtime.ServiceDown, Message: "The gateway has no upstream to run it."}
	if p.open.Err() != nil {
		failure.Message, failure.Transient = "The gateway is stopping.", true
	} else if s != nil {
		failure.Message, failure.Transient = "The tool's server changed while the call was being checked.", true
	}
	return nil, failure
}

// Up reports for each upstream whether it has been checked and is not down.
func (p *Pool) Up() map[string]bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	up := make(map[string]bool, len(p.servers))
	for name, s := range p.servers {
		select {
		case <-s.checked:
			up[name] = s.down.Load() == nil
		default:
			up[name] = false
		}
	}
	return up
}
