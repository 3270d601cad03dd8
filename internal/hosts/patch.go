package hosts

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Codex ignores the spaces around a heading.
var patchHeading = lazy.Regexp(`(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*)$`)

// patch gives one call for each file that a patch of Codex's touches.
func patch(c Call) (calls []Call) {
	text, isText := c.Arguments.(string)
	if !isText {
		text, _ = c.first("input", "patch", "command").(string)
	}
	bodies := patchHeading.Split(text, -1)
	for i, heading := range patchHeading.FindAllStringSubmatch(text, -1) {
		file := strings.TrimSpace(heading[2])
		before, after := sides(bodies[i+1])
		switch heading[1] {
		case "Update File":
			calls = append(calls, c.as("Edit", jsonvalue.Object{"file_path": file, "old_string": before, "new_string": after}))
		case "Delete File":
			calls = append(calls, c.deletion(file))
		default:
			calls = append(calls, c.as("Write", jsonvalue.Object{"file_path": file, "content": after}))
		}
	}
	return orBare(calls, c, "Edit")
}

// deletion returns the command that deletes a file, since Claude Code has no tool for that.
func (c Call) deletion(file string) Call {
	return c.as("Bash", jsonvalue.Object{"command": commandLine("rm", "--", file)})
}

// sides returns the lines of a file's hunks as they were and as they become.
func sides(hunks string) (string, string) {
	var before, after strings.Builder
	for line := range strings.Lines(hunks) {
		if line[0] == ' ' || line[0] == '-' {
			before.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			after.WriteString(line[1:])
		}
	}
	return before.String(), after.String()
}
