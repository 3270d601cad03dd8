package hosts

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

func shell(c Call) []Call {
	if dir, _ := c.first("workdir", "working_directory", "dir_path", "directory", "cwd").(string); dir != "" {
		c.Dir = within(c.Dir, dir)
	}
	command := c.first("command", "cmd")
	if list, isList := command.([]any); isList {
		words := make([]string, len(list))
		for i, word := range list {
			words[i], _ = word.(string)
		}
		command = commandLine(words...)
		if len(words) == 2 && words[0] == "apply_patch" {
			return patch(Call{Arguments: words[1], Dir: c.Dir})
		}
		if len(words) == 3 && runsScript.MatchString(words[0]+" "+words[1]) {
			command = words[2]
		}
	}
	return []Call{c.as("Bash", jsonvalue.Object{"command": command})}
}

var (
	runsScript = lazy.Regexp(`^(/bin/|/usr/bin/)?(ba|z)?sh -l?c$`)
	plainWord  = lazy.Regexp(`^[\w@%+:,./-]+$`)
)

var notOfAGlob = lazy.Regexp(`[^\w@%+:,./*?\[\]{}!^-]+`)

// globWord quotes all of a pattern but the characters that make it one.
func globWord(pattern string) string {
	return notOfAGlob().ReplaceAllStringFunc(pattern, func(text string) string { return commandLine(text) })
}

// commandLine writes the text from which a shell would make these words.
func commandLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
