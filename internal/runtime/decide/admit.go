package decide

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Admit runs the stages that come before a repeated request is looked up: resolve
// and role. It also reads the arguments. The decision has no code if both pass.
func Admit(ws *workspace.Workspace, call *Call, now time.Time, options Options) *Decision {
	d := &Decision{Workspace: ws, Call: call, Options: options, Now: now, Effect: policy.Deny}
	j := judge{Decision: d}
	if !j.resolve() {
		return d
	}
	j.readArguments()
	j.maskArguments()
	if d.Problems == nil {
		var disk Disk
		if options.Disk != nil {
			disk = options.Disk(d.Tool)
		}
		j.findParts(disk)
	}
	d.Variables = expr.Variables{
		Args: d.Arguments, Shape: d.Tool.Input.Shape, Tags: d.Call.Tags, Vars: options.Vars, Now: now, Unknown: d.Options.Unknown,
		Tool: call.Tool, Agent: call.Caller.Agent, User: call.Caller.User, Tenant: call.Caller.Tenant, Roles: call.Caller.Roles, Parts: d.Parts,
	}
	if options.Vars == nil {
		d.Variables.Vars = ws.Settings.Vars
	}
	if d.Stage = StageRole; !d.Tool.Allows(call.Caller.Roles) {
		j.refuse(PermissionDenied, fmt.Sprintf("Tell the user that their role does not allow %s. Trying again will not help.", d.Tool.Name))
	}
	return d
}

func (j *judge) resolve() bool {
	call := j.Call
	tool := served(j.Workspace, call.Caller, call.Tool, call.SessionID)
	if j.Stage = StageResolve; tool == nil {
		return j.refuse(UnknownTool, unknownTool(j.Workspace, call))
	}
	if j.Tool = tool; call.Version == "" {
		return true
	}
	pin, err := contract.ParsePin(call.Version)
	if j.Stage = StageVersion; err == nil && j.Options.ForceVersion {
		j.Tool = workspace.Highest(j.Workspace.Versions(tool.Name), pin)
	} else if err != nil || !pin.Matches(tool.Version) {
		j.Tool = nil
	}
	return j.Tool != nil || j.refuse(UnknownTool, fmt.Sprintf("Use version %s of %s, or leave the version out.", tool.Version, tool.Name))
}

// prepare checks and cleans a call's arguments in place.
func prepare(d *Decision, arguments jsonvalue.Object) []*schema.ArgumentError {
	if byDefaultContract(d) {
		return d.Tool.PrepareForAnother(arguments, d.Options.Unknown.Under("args"))
	}
	return d.Tool.Prepare(arguments, d.Options.Unknown.Under("args"))
}

func byDefaultContract(d *Decision) bool {
	return d.Tool.Name != d.Call.Tool && d.Tool.Name == d.Workspace.Settings.DefaultContract
}

// readArguments parses the arguments, once, and does the work of the schema stage.
func (j *judge) readArguments() {
	j.RequestID = j.Call.RequestID
	var err error
	if j.Arguments, err = ParseArguments(j.Call.Arguments); err != nil {
		j.Problems = []*schema.ArgumentError{{Fix: "Send the arguments as one JSON object: " + err.Error() + "."}}
		return
	}
	if j.Problems = prepare(j.Decision, j.Arguments); j.Problems != nil || !j.Tool.Idempotent {
		return
	}
	// A request_id in the arguments takes priority over the call's RequestID, which a client may
	// make anew for every retry.
	switch id := j.Arguments["request_id"].(type) {
	case string:
		j.RequestID = cmp.Or(id, j.RequestID)
	case jsonvalue.Number:
		j.RequestID = string(jsonvalue.Canonical(id))
	}
	if j.RequestID == "" {
		j.Problems = []*schema.ArgumentError{{Fix: "Add a request_id: any new text, and the same again if you retry this call."}}
	}
}

// ParseArguments reads a call's arguments. No text and null both mean none.
func ParseArguments(text jsonvalue.Raw) (jsonvalue.Object, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return jsonvalue.Object{}, nil
	}
	value, err := jsonvalue.Parse(text)
	object, ok := value.(jsonvalue.Object)
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return jsonvalue.Object{}, nil
	case !ok:
		return nil, errors.New("their type is " + jsonvalue.TypeName(value))
	}
	return object, nil
}
