package decide

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// OwnFilesRule is the id under which a write to Dogwood's own rules, or any use of its state or log, is refused.
const OwnFilesRule = "own-files"

// touchesOwnFiles reports whether these effects on a path would touch Dogwood's own files.
func touchesOwnFiles(target path.Target, effects guard.Effects) bool {
	return target.Private && effects.Has(guard.Read|guard.Write) ||
		effects.Has(guard.Write) && (target.Own || target.AboveOwn && effects.Has(guard.Recurse))
}

// These match the usual names of an argument that holds a path, of an argument that is the source or destination of
// a move, and of a tool that removes or moves a whole folder.
var (
	pathName   = lazy.Regexp(`(?i)(path|file|file_?name|dir|directory|folder)s?$`)
	moveName   = lazy.Regexp(`(?i)^(source|src|destination|dest|dst|(old|new)_?path)`)
	removeName = lazy.Regexp(`(?i)delete|move|rename|trash|unlink|erase|purge|wipe|(^|[^a-z])(rm|rmdir|rmtree|mv|del)([^a-z]|$)`)
)

// possibleEffects returns what the tool may do to a path. A contract does not say whether the tool acts
// recursively, so that is guessed from the tool's name and arguments.
func (j *judge) possibleEffects(moves bool) guard.Effects {
	effects := effectsOf(j.Tool.Contract)
	if moves || removeName.MatchString(j.Call.Tool) || j.Arguments["recursive"] == true {
		effects |= guard.Recurse
	}
	return effects
}

// mayNameOwnFiles searches the arguments of a tool whose contract does not say which of them are paths. It tries
// every string whose name suggests a path, and every top-level string that looks like one.
func (j *judge) mayNameOwnFiles(disk Disk, name string, value any, depth int) bool {
	switch value := value.(type) {
	case jsonvalue.Object:
		for name, item := range value {
			if j.mayNameOwnFiles(disk, name, item, depth+1) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return j.mayNameOwnFiles(disk, name, item, depth+1) })
	case string:
		moves, looksLikeOne := moveName.MatchString(name), depth == 1 && strings.ContainsAny(value, "./") && !strings.Contains(value, "\n")
		if value != "" && (moves || looksLikeOne || pathName.MatchString(name)) {
			target := disk.Resolve(value)
			return !target.Stray && touchesOwnFiles(target, j.possibleEffects(moves))
		}
	}
	return false
}

func (j *judge) checkOwnFiles() bool {
	if j.Stage = StageRules; !j.NamesOwnFiles {
		return !j.Options.DiskUnknown || j.failed("where a path leads", jsonvalue.Masked, RuleViolation, "")
	}
	fix := "Ask the user to do this: a tool may not write the rules that govern it, or read or write their state or log."
	if j.Policies, j.Part = []string{OwnFilesRule}, j.ownPart; j.Part != nil {
		fix = Sentences(fix, j.about(j.Part))
	}
	return j.refuse(RuleViolation, fix)
}
