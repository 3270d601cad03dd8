package hook

import (
	"os"
	"path/filepath"
	"strings"
)

// Command is the command line that a host runs for each event. Its paths are absolute,
// so that an agent cannot change the rules by changing folder.
type Command struct {
	Program   string
	Workspace string
	Configs   []string
	Project   string
	Host      string
	Observe   bool
}

// orBlock follows the command. Most hosts run the call after any exit code but 2, as of a program
// that is missing or was killed, and some do so unless a reason is given. It reads the same in
// sh, bash, zsh and fish, and it is how install knows its own entries.
const orBlock = ` || /bin/sh -c 'echo "The dogwood hook failed, so the call is refused." >&2; exit 2'`

func (c Command) String() string {
	words := []string{c.Program, "-C", c.Workspace}
	for _, config := range c.Configs {
		words = append(words, "--config", config)
	}
	if words = append(words, "hook", c.Host, "--project", c.Project); c.Observe {
		words = append(words, "--observe")
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ") + orBlock
}

// quoting also ends the quotes after a $, because some hosts expand $NAME in their settings before a shell sees it.
var quoting = strings.NewReplacer("'", `'\''`, "$", "$''")

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + quoting.Replace(word) + "'"
}

// ProjectOf returns the project that holds a folder: the nearest git repository, else the
// workspace if the folder is inside it, else the folder. It never climbs to the home folder,
// where a host's settings would apply to every project.
func ProjectOf(start, workspace string) string {
	home, _ := os.UserHomeDir()
	project := start
	for dir := start; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == workspace {
			project = dir
		}
	}
	return project
}
