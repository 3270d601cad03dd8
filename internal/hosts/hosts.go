// Package hosts gives the built-in tools of coding agents one set of names, Claude
// Code's, so that one policy serves every agent's hook and imported log.
package hosts

import (
	"maps"
	"path"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// The hosts. A host's name is also the id of the agent that makes its calls.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Gemini     = "gemini"
	Cursor     = "cursor"
	Copilot    = "copilot"
)

// Call is a call of a coding agent's tool.
type Call struct {
	Tool      string
	Arguments any    // a value of package jsonvalue
	Dir       string // the working folder, if it is known
}

// Translate returns a host's call under Claude Code's names. A call that touches
// several files or addresses becomes one call for each, and all must be allowed.
// Any other tool, an MCP server's for one, keeps its name and its arguments.
func Translate(host string, call Call) []Call {
	calls := []Call{call}
	if translate := translations[host][call.Tool]; translate != nil {
		calls = translate(call)
	}
	for i := range calls {
		calls[i].placePath()
	}
	return calls
}

// pathArguments names the argument that holds the path of each of Claude Code's file tools.
var pathArguments = map[string]string{
	"Read": "file_path", "Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path",
	"NotebookEdit": "notebook_path", "Glob": "path", "Grep": "path", "LS": "path",
}

// placePath rewrites a path that a contract's `paths` would refuse although the host takes it:
// one that climbs out of the working folder, or has Windows' separators.
func (c *Call) placePath() {
	name := pathArguments[c.Tool]
	written, _ := c.first(name).(string)
	placed, dir := written, c.Dir
	if windowsPath.MatchString(dir) {
		placed, dir = strings.ReplaceAll(placed, `\`, "/"), strings.ReplaceAll(dir, `\`, "/")
	}
	if dir != "" && strings.HasPrefix(path.Clean(placed)+"/", "../") {
		placed = path.Join(dir, placed)
	}
	if name != "" && placed != written {
		arguments := maps.Clone(c.Arguments.(jsonvalue.Object))
		arguments[name], c.Arguments = placed, arguments
	}
}

type translation func(Call) []Call

// names lists, for each of Claude Code's arguments, what a host calls it.
type names map[string][]string

var translations = map[string]map[string]translation{
	ClaudeCode: {"Monitor": monitor},
	Cursor:     cursorTools,
	Copilot:    copilotTools,
	Codex: {
		"shell": shell, "container.exec": shell, "local_shell": shell, "shell_command": shell, "exec_command": shell,
		"apply_patch": patch,
		"read_file":   renamed("Read", names{"file_path": {"file_path"}}),
		"view_image":  renamed("Read", names{"file_path": {"path"}}),
		"list_dir":    listing,
		"grep_files":  renamed("Grep", names{"pattern": {"pattern"}, "path": {"path"}, "glob": {"include"}}),
		"web_search":  codexWeb,
	},
	Gemini: {
		"run_shell_command": shell, "run_command": shell,
		"read_file":       renamed("Read", names{"file_path": {"file_path", "absolute_path"}}),
		"read_many_files": readMany,
		"write_file":      renamed("Write", names{"file_path": {"file_path"}, "content": {"content"}}),
		"replace": renamed("Edit", names{
			"file_path": {"file_path"}, "old_string": {"old_string"}, "new_string": {"new_string"}, "replace_all": {"allow_multiple"},
		}),
		"list_directory": listing,
		"glob":           renamed("Glob", names{"pattern": {"pattern"}, "path": {"dir_path", "path"}}),
		"grep_search":    geminiGrep, "search_file_content": geminiGrep,
		"web_fetch":         geminiFetch,
		"google_web_search": webSearch,
	},
}

var (
	geminiGrep = renamed("Grep", names{"pattern": {"pattern"}, "path": {"dir_path", "path"}, "glob": {"include_pattern", "include"}})
	webSearch  = renamed("WebSearch", names{"query": {"query"}})
)

// first returns the first of the arguments that is there and not null.
func (c Call) first(names ...string) any {
	arguments, _ := c.Arguments.(jsonvalue.Object)
	for _, name := range names {
		if value := arguments[name]; value != nil {
			return value
		}
	}
	return nil
}

func (c Call) as(tool string, arguments jsonvalue.Object) Call {
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	return Call{Tool: tool, Arguments: arguments, Dir: c.Dir}
}

func renamed(tool string, arguments names) translation {
	return func(c Call) []Call {
		values := jsonvalue.Object{}
		for ours, theirs := range arguments {
			values[ours] = c.first(theirs...)
		}
		return []Call{c.as(tool, values)}
	}
}

// monitor is Claude Code's tool that follows a command's output, or a WebSocket.
func monitor(c Call) []Call {
	if address := jsonvalue.ValueAt(c.Arguments, []string{"ws", "url"}); address != nil && c.first("command") == nil {
		return []Call{c.as("WebFetch", jsonvalue.Object{"url": address, "prompt": ""})}
	}
	return shell(c)
}

func listing(c Call) []Call {
	return []Call{c.as("Glob", jsonvalue.Object{"pattern": "*", "path": c.first("dir_path", "path")})}
}

// readMany also gives each glob to cat, so that the files which it matches are judged too.
func readMany(c Call) (calls []Call) {
	for _, name := range []string{"paths", "include"} {
		patterns, _ := c.first(name).([]any)
		for _, pattern := range patterns {
			calls = append(calls, c.as("Read", jsonvalue.Object{"file_path": pattern}))
			if glob, _ := pattern.(string); strings.ContainsAny(glob, "*?[{") {
				calls = append(calls, c.as("Bash", jsonvalue.Object{"command": "cat -- " + globWord(glob)}))
			}
		}
	}
	return orBare(calls, c, "Read")
}

// orBare turns a call that could not be read into one that lacks its arguments, which its contract refuses.
func orBare(calls []Call, c Call, tool string) []Call {
	if len(calls) == 0 {
		return []Call{c.as(tool, jsonvalue.Object{})}
	}
	return calls
}

func codexWeb(c Call) []Call {
	if address := c.first("url"); address != nil {
		return []Call{c.as("WebFetch", jsonvalue.Object{"url": address, "prompt": ""})}
	}
	return webSearch(c)
}

var webAddress = lazy.Regexp(`(?i)https?://\S+`)

// geminiFetch finds the addresses in the prompt, where Gemini CLI has them.
func geminiFetch(c Call) (calls []Call) {
	prompt, _ := c.first("prompt").(string)
	address, _ := c.first("url").(string)
	for _, address := range webAddress.FindAllString(address+" "+prompt, -1) {
		calls = append(calls, c.as("WebFetch", jsonvalue.Object{"url": address, "prompt": prompt}))
	}
	return orBare(calls, c, "WebFetch")
}

var windowsPath = lazy.Regexp(`^[A-Za-z]:\\`)

var absolute = lazy.Regexp(`^([A-Za-z]:)?[/\\]`)

// within resolves a folder by text alone, since a log may come from another system.
func within(dir, inner string) string {
	if absolute.MatchString(inner) {
		return inner
	}
	return path.Join(dir, inner)
}
