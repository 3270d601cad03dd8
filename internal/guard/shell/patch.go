package shell

import (
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	// These headings name a file in a unified diff, in git's additions to it, and in a patch of Codex's.
	diffHeading  = lazy.Regexp(`(?m)^(?:--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+)|diff --git (\S+) (\S+)$|(?:rename|copy) (?:from|to) (.+))`)
	codexHeading = lazy.Regexp(`(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*)$`)
)

// patchProgram judges patch. With an operand it changes only that file.
func patchProgram(c *call) {
	if c.useOperands(); len(c.operands) == 0 {
		c.applyDiffs(c.values("-i --input"))
	}
}

// gitApply judges git apply and git am.
func gitApply(c *call) {
	if c.useOperands(); !c.has("--check --stat --numstat --summary") || c.has("--apply") {
		c.applyDiffs(c.operands)
	}
}

// applyDiffs judges the files that some diffs change. A diff on the disk is not opened, just as a script is not.
func (c *call) applyDiffs(files []word) {
	if len(files) == 0 && (c.in.piped || c.in.text != nil) {
		files = []word{{text: "-"}}
	}
	for _, file := range files {
		diff := c.contentOf(file)
		if diff == nil {
			continue
		}
		if !diff.known() {
			c.use(unknown, writes)
		}
		for _, heading := range diffHeading().FindAllStringSubmatch(diff.text, -1) {
			for _, name := range heading[1:] {
				c.patched(strings.TrimSpace(name))
			}
		}
	}
}

// patched judges a name from a diff, with and without the leading folders that the program strips.
func (c *call) patched(name string) {
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if name == "/dev/null" {
		return
	}
	strips := 1 // This is git's default. A rename has no folder to strip, so the whole name counts too.
	if given := c.values("-p --strip"); len(given) > 0 {
		strips, _ = strconv.Atoi(given[len(given)-1].text)
	} else if c.part.Program == "patch" {
		strips = strings.Count(name, "/")
	}
	c.use(word{text: name}, edits)
	elements := strings.Split(name, "/")
	c.use(word{text: strings.Join(elements[max(0, min(strips, len(elements)-1)):], "/")}, edits)
}

// applyPatch judges Codex's apply_patch, which takes its patch as an argument or as input.
func applyPatch(c *call) {
	patch := joined(c.args)
	if len(c.args) == 0 {
		patch = *c.contentOf(word{text: "-"})
	}
	if !patch.known() {
		c.use(unknown, writes)
	}
	uses := map[string]use{"Add File": writes, "Move to": writes, "Update File": edits, "Delete File": deletes}
	for _, heading := range codexHeading().FindAllStringSubmatch(patch.text, -1) {
		c.use(word{text: strings.TrimSpace(heading[2])}, uses[heading[1]])
	}
}
