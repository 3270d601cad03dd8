// Package decide says whether a call may run. It does no I/O and changes nothing:
// its answer rests only on the workspace, the call, the time and what is known.
package decide

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Caller is who makes a call. It never comes from the model.
type Caller struct {
	Agent  string
	User   string
	Tenant string
	Roles  []string
}

// Call is a request to run a tool.
type Call struct {
	Caller    Caller
	Tool      string
	Version   string        // if given, it must be the one served
	Arguments jsonvalue.Raw // as the model wrote them; empty means none

	ID          string // the call_id that its record has; the engine sets it
	SessionID   string // if empty, the default session of this agent and user
	TraceID     string // if empty, a new trace begins
	RequestID   string
	Traceparent string
	Tags        map[string]string
	// Upstream is set if the caller is served only one upstream's tools. It names that upstream,
	// and the tool's name there.
	Upstream contract.Upstream
	// Abort, if set, is the only context that can cancel a write or exec call once it has begun. It is for callers
	// whose disconnecting does not mean that they want the call cancelled.
	Abort context.Context
}

// Folders returns the folders in which the call's tags say that it runs.
func (c *Call) Folders() guard.Folders { return guard.FoldersOf(c.Tags) }

// Options are for tests and replay, apart from Disk.
type Options struct {
	Disk         func(*workspace.Tool) Disk // Disk is nil, or returns nil, if the tool does not share Dogwood's disk.
	ForceVersion bool                       // use the call's version even if another is served
	Vars         jsonvalue.Object           // in place of the workspace's
	Unknown      jsonvalue.Places           // what the call's record lacks, as in expr.Variables
	DiskUnknown  bool                       // the record lacks the results of looking paths up
}

// Digest hashes a list of texts. Each is prefixed with its length, so that different lists
// never give the same input.
func Digest(parts ...string) string { return digestAfter("", parts) }

func digestAfter(prefix string, parts []string) string {
	input := make([]byte, 0, 256)
	for _, part := range parts {
		input = append(binary.AppendUvarint(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return string(base64.RawURLEncoding.AppendEncode(append(input[:0], prefix...), sum[:24]))
}

// Key returns the store key of some state that belongs to one user of one tenant. A caller who names another user's
// session, request or approval therefore finds nothing.
func (c Caller) Key(kind string, parts ...string) string {
	return digestAfter(kind+":", append(append(make([]string, 0, 8), c.Tenant, c.User), parts...))
}

// Session returns the id of a call's session. Calls without an id share a default session, because otherwise
// leaving the id out would escape the session's totals and labels.
func (c Caller) Session(id string) string { return cmp.Or(id, "default:"+c.Agent) }

func served(ws *workspace.Workspace, caller Caller, name, session string) *workspace.Tool {
	return ws.Resolve(caller.Agent, name, caller.Tenant+"\x00"+caller.User+"\x00"+caller.Session(session))
}

// ToolName returns the name of the tool that was called, fit for a record or a message.
// It differs from the contract's name if the default contract judged the call.
func ToolName(d *Decision) string {
	if d.Tool != nil && d.Tool.Name == d.Call.Tool {
		return d.Tool.Name
	}
	return SafeName(d.Call.Tool)
}

// Tools returns what a caller's model is shown.
func Tools(ws *workspace.Workspace, caller Caller, sessionID string) []*contract.Contract {
	return slices.DeleteFunc(Callable(ws, caller, sessionID), func(tool *contract.Contract) bool {
		return tool.BuiltIn != "" || tool.Name == ws.Settings.DefaultContract
	})
}

// Callable returns the versions that a caller is served, less those that its roles
// exclude or that no permit can match.
func Callable(ws *workspace.Workspace, caller Caller, sessionID string) []*contract.Contract {
	var shown []*contract.Contract
	for i, version := range ws.Tools {
		if i > 0 && ws.Tools[i-1].Name == version.Name {
			continue
		}
		if tool := served(ws, caller, version.Name, sessionID); tool != nil && tool.Allows(caller.Roles) && tool.Policy.MayPermit(caller.Agent) {
			shown = append(shown, tool.Contract)
		}
	}
	return shown
}
