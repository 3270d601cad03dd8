package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// OwnFilesRule is the id under which a write to Dogwood's own rules, or any use of its state or log, is refused.
const OwnFilesRule = "own-files"

// Disk says where a tool's paths really lead, and which of them it must leave alone.
type Disk interface {
	Resolve(written string) path.Target
}

// resolvePaths asks the disk once, so that deciding again gives the same answer.
func (j *judge) resolvePaths(disk Disk) {
	written := j.Tool.PathsIn(j.Arguments)
	if len(j.Tool.Paths) == 0 {
		j.NamesOwnFiles = mayNameOwnFiles(disk, "", j.Arguments, 0)
	}
	for _, text := range written {
		target := disk.Resolve(text)
		if target.Real != "" {
			if j.RealPaths == nil {
				j.RealPaths = map[string]string{}
			}
			j.RealPaths[text] = target.Real
		}
		// With two paths a call may move or copy a whole folder.
		if target.Own || target.AboveOwn && len(written) == 2 && j.Tool.Permission != contract.Read {
			j.NamesOwnFiles = true
		}
	}
}

// The names that arguments usually have when they hold a path, or one end of a move.
var (
	pathName = lazy.Regexp(`(?i)(path|file|file_?name|dir|directory|folder)s?$`)
	moveName = lazy.Regexp(`(?i)^(source|src|destination|dest|dst|(old|new)_?path)`)
)

// mayNameOwnFiles is for a contract that does not say which arguments are paths. Any may
// be one that is named like one, and at the top of the arguments, any that looks like one.
func mayNameOwnFiles(disk Disk, name string, value any, depth int) bool {
	switch value := value.(type) {
	case jsonvalue.Object:
		for name, item := range value {
			if mayNameOwnFiles(disk, name, item, depth+1) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mayNameOwnFiles(disk, name, item, depth+1) })
	case string:
		moves, looksLikeOne := moveName.MatchString(name), depth == 1 && strings.ContainsAny(value, "./") && !strings.Contains(value, "\n")
		if value != "" && (moves || looksLikeOne || pathName.MatchString(name)) {
			target := disk.Resolve(value)
			return target.Own || moves && target.AboveOwn
		}
	}
	return false
}

func (j *judge) checkOwnFiles() bool {
	if j.Stage = StageRules; !j.NamesOwnFiles {
		return true
	}
	j.Policies = []string{OwnFilesRule}
	return j.refuse(RuleViolation, "Ask the user to do this: a tool may not write the rules that govern it, or read or write their state or log.")
}

// judgeRealPaths judges the call again with its links followed, and keeps the stricter verdict.
func judgeRealPaths(d, admitted *Decision, known Knowledge) {
	linked := *admitted
	linked.Arguments = jsonvalue.Clone(d.Arguments).(jsonvalue.Object)
	d.Tool.EditPaths(linked.Arguments, func(written string) string { return cmp.Or(d.RealPaths[written], written) })
	linked.Variables.Args, linked.Problems = linked.Arguments, d.Tool.Prepare(linked.Arguments, d.Options.Unknown.Under("args"))
	judgePossibilities(&linked, known)
	if d.Requests = append(d.Requests, linked.Requests...); linked.Effect >= d.Effect || d.Inconclusive && linked.Effect != policy.Deny {
		return
	}
	if linked.Effect == policy.Deny {
		linked.Message = Sentences(linked.Message, "A path in this call is a link, and where it leads was judged too.")
	}
	linked.Arguments, linked.Variables, linked.Problems, linked.Addends, linked.Requests = d.Arguments, d.Variables, nil, d.Addends, d.Requests
	*d = linked
}

// Parts returns what a call's policies would judge one at a time, whether or not any of them looks.
func Parts(d *Decision) []guard.Part {
	parts, _ := (&judge{Decision: d}).parts()
	return parts
}

// parts returns what the call's policies judge one at a time, and whether a record lacks any of it.
func (j *judge) parts() (parts []guard.Part, lacking bool) {
	for _, written := range j.Tool.PathsIn(j.Arguments) {
		parts = append(parts, guard.Part{Path: written, Writes: j.Tool.Permission != contract.Read})
	}
	return parts, slices.ContainsFunc(j.Tool.Paths, func(p contract.Path) bool { return j.Options.Unknown.Touches(jsonvalue.Path{"args", p.Names[0]}) })
}
