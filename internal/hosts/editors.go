package hosts

import "github.com/dogwood-cli/dogwood/internal/jsonvalue"

// Cursor does not document its tools' arguments, so each known spelling is read.
var cursorPath = []string{"file_path", "path", "target_file"}

var cursorTools = map[string]translation{
	"Shell":      shell,
	"Read":       renamed("Read", names{"file_path": cursorPath}),
	"Write":      renamed("Write", names{"file_path": cursorPath, "content": {"content", "contents"}}),
	"Edit":       cursorEdit,
	"StrReplace": cursorEdit,
	"Delete":     cursorDelete,
	"Grep":       renamed("Grep", names{"pattern": {"pattern"}, "path": cursorPath, "glob": {"glob"}}),
	"Glob":       renamed("Glob", names{"pattern": {"glob_pattern", "pattern"}, "path": {"target_directory", "path"}}),
}

var cursorEdit = renamed("Edit", names{"file_path": cursorPath, "old_string": {"old_string"}, "new_string": {"new_string"}})

func cursorDelete(c Call) (calls []Call) {
	if file, _ := c.first(cursorPath...).(string); file != "" {
		calls = append(calls, c.deletion(file))
	}
	return orBare(calls, c, "Bash")
}

var copilotTools = map[string]translation{
	"bash":        shell,
	"write_bash":  renamed("Bash", names{"command": {"input"}}),
	"powershell":  renamed("PowerShell", names{"command": {"command"}}),
	"view":        copilotView,
	"create":      copilotCreate,
	"edit":        copilotEdit,
	"apply_patch": patch,
	"grep":        copilotGrep,
	"rg":          copilotGrep,
	"glob":        inEachPath(renamed("Glob", names{"pattern": {"pattern"}, "path": {"path"}})),
	"web_fetch":   renamed("WebFetch", names{"url": {"url"}}),
	"web_search":  webSearch,

	"str_replace_editor": func(c Call) []Call {
		switch c.first("command") {
		case "view":
			return copilotView(c)
		case "create":
			return copilotCreate(c)
		}
		return copilotEdit(c)
	},
}

var (
	copilotView   = renamed("Read", names{"file_path": {"path"}})
	copilotCreate = renamed("Write", names{"file_path": {"path"}, "content": {"file_text"}})
	copilotEdit   = renamed("Edit", names{"file_path": {"path"}, "old_string": {"old_str"}, "new_string": {"new_str"}})
	copilotGrep   = inEachPath(renamed("Grep", names{"pattern": {"pattern"}, "path": {"path"}, "glob": {"glob"}}))
)

// inEachPath gives one call for each of `paths`, which is one path or a list.
func inEachPath(translate translation) translation {
	return func(c Call) (calls []Call) {
		paths, _ := c.first("paths").([]any)
		if len(paths) == 0 {
			paths = []any{c.first("paths", "path")}
		}
		for _, path := range paths {
			calls = append(calls, translate(c.as(c.Tool, jsonvalue.Object{"pattern": c.first("pattern"), "glob": c.first("glob"), "path": path}))...)
		}
		return calls
	}
}
