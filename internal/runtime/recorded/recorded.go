// Package recorded turns a record back into the engine's inputs: a call, and the changes that the
// call made to its session.
package recorded

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Call returns the call that a record holds, and options that say which of its values the record lacks.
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
	options := decide.Options{DiskUnknown: len(r.MaskedIn(trace.InRealPaths)) > 0}
	if own := slices.Contains(r.Policies, decide.OwnFilesRule) || slices.Contains(r.ObservedPolicies, decide.OwnFilesRule); own || len(r.RealPaths)+len(r.Globs) > 0 {
		then := &disk{realPaths: r.RealPaths, own: own}
		options.DiskUnknown = options.DiskUnknown || len(r.Globs) > 0 && json.Unmarshal(r.Globs, &then.globs) != nil
		options.Disk = func(*workspace.Tool) decide.Disk { return then }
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

// disk answers questions about files with the answers that a record holds.
type disk struct {
	realPaths map[string]string
	globs     map[string][]string
	own       bool // the call named one of Dogwood's own files
}

func (d *disk) Resolve(written string) path.Target {
	return path.Target{Real: d.realPaths[written], Private: d.own}
}

// Folders returns none, since the record's tags already have them.
func (d *disk) Folders() []string { return nil }

func (d *disk) Glob(pattern string) ([]string, bool) {
	matches, expanded := d.globs[pattern]
	return matches, expanded
}
