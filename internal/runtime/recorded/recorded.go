// Package recorded reads a record back as what the engine takes: a call, and the
// changes that it made to its session.
package recorded

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Call returns the call that a record holds, and what the record lacks of it.
func Call(r *trace.Record) (*decide.Call, decide.Options) {
	call := &decide.Call{
		Caller: decide.Caller{Agent: r.AgentID, User: r.UserID, Tenant: r.TenantID, Roles: r.Roles},
		Tool:   r.ToolName, Arguments: r.Parameters,
		ID: r.CallID, SessionID: r.Session(), TraceID: r.TraceID, RequestID: r.RequestID, Tags: r.ContextTags,
	}
	if written, isText := jsonvalue.Unquote(r.Parameters); isText {
		call.Arguments = jsonvalue.Raw(written)
	}
	if decide.Stage(r.Stage) == decide.StageVersion {
		call.Version = r.ToolVersion
	}
	var options decide.Options
	if len(r.RealPaths) > 0 || slices.Contains(r.Policies, decide.OwnFilesRule) {
		options.Disk = func(*workspace.Tool) decide.Disk { return disk{r} }
	}
	lacks := func(variable string, places jsonvalue.Places) {
		for _, place := range places {
			options.Unknown = append(options.Unknown, slices.Concat(jsonvalue.Path{variable}, place))
		}
	}
	if len(r.Masked) > 0 {
		arguments, _ := decide.ParseArguments(call.Arguments)
		lacks("args", jsonvalue.FindDotted(arguments, r.Masked))
	}
	if lacks("tags", r.MaskedIn(trace.InTags)); r.Timestamp == 0 {
		lacks("now", jsonvalue.Places{{}})
	}
	return call, options
}

// Remembered returns what a call stored at the time, with an unknown in each masked place.
func Remembered(r *trace.Record) jsonvalue.Object {
	value, _ := jsonvalue.Parse(r.Remembered)
	remembered, _ := r.MaskedIn(trace.InRemembered).Hide(value).(jsonvalue.Object)
	return remembered
}

// disk is the disk as a record says that it was.
type disk struct{ *trace.Record }

func (d disk) Resolve(written string) path.Target {
	return path.Target{Real: d.RealPaths[written], Own: slices.Contains(d.Policies, decide.OwnFilesRule)}
}
