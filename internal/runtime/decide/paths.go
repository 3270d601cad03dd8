package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// Disk says where a tool's paths really lead, and which of them it must leave alone.
type Disk interface {
	Resolve(written string) path.Target
	Glob(pattern string) (matches []string, expanded bool)
	Folders() []string // those that the tool's server works in, if they are known
}

// tagServedFolders puts the server's folders among the call's tags, where a record, a replay and an exported test find them.
func (j *judge) tagServedFolders(disk Disk) {
	if len(j.Tool.Paths) == 0 {
		return
	}
	if folders := disk.Folders(); len(folders) > 0 {
		call := *j.Call
		call.Tags = map[string]string{}
		maps.Copy(call.Tags, j.Call.Tags)
		call.Tags[guard.ServedTag] = strings.Join(folders, "\n")
		j.Call = &call
	}
}

// resolveArguments looks up the arguments that are paths.
func (j *judge) resolveArguments(disk Disk) {
	if !j.Tool.HasParts() {
		j.NamesOwnFiles = j.mayNameOwnFiles(disk, "", j.Arguments, 0)
	}
	written := j.Tool.PathsIn(j.Arguments)
	for _, text := range written {
		// With two paths a call may move or copy a whole folder.
		if touchesOwnFiles(j.follow(disk, text), j.possibleEffects(len(written) == 2)) {
			j.NamesOwnFiles = true
		}
	}
}

// follow looks a path up, and notes where it leads. The project's folder may itself lie behind
// a link, as /tmp does on macOS, so a place in it is spelled as the project's tag spells it.
func (j *judge) follow(disk Disk, written string) path.Target {
	target, cleaned := disk.Resolve(written), guard.Clean(written)
	if project := j.Call.Folders().Project; project != "." {
		if j.realProject == "" {
			j.realProject = cmp.Or(disk.Resolve(project).Real, project)
		}
		if inside := guard.Within(j.realProject, cmp.Or(target.Real, target.InHome, cleaned)); inside != "" {
			target.Real = guard.Clean(project + "/" + inside)
		}
	}
	if target.Real == cleaned {
		target.Real = ""
	}
	if target.Real != "" {
		if j.RealPaths == nil {
			j.RealPaths = map[string]string{}
		}
		j.RealPaths[written] = target.Real
	}
	return target
}

// judgeRealPaths judges the call again with its arguments' links followed, and keeps the stricter verdict.
// The call brings the labels of both judgements.
func judgeRealPaths(d, admitted *Decision, known Knowledge) {
	linked := *admitted
	linked.Arguments = jsonvalue.Clone(d.Arguments).(jsonvalue.Object)
	d.Tool.EditPaths(linked.Arguments, func(written string) string { return cmp.Or(d.RealPaths[written], written) })
	linked.Variables.Args, linked.Problems = linked.Arguments, prepare(d, linked.Arguments)
	linked.Parts = append(pathParts(&linked), d.commandParts...)
	linked.Variables.Parts = linked.Parts
	judgePossibilities(&linked, known)
	for _, label := range linked.Brings {
		if !slices.Contains(d.Brings, label) {
			d.Brings = append(d.Brings, label)
		}
	}
	if d.Requests = append(d.Requests, linked.Requests...); linked.Effect >= d.Effect || d.Inconclusive && linked.Effect != policy.Deny {
		return
	}
	if linked.Effect == policy.Deny {
		linked.Message = Sentences(linked.Message, "A path in this call is a link, and where it leads was judged too.")
	}
	linked.Arguments, linked.Variables, linked.Problems, linked.Addends, linked.Requests = d.Arguments, d.Variables, nil, d.Addends, d.Requests
	linked.Brings = d.Brings
	*d = linked
}
