package shell

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

func git() *program {
	history := options{
		"--grep --author --committer --since --until --after --before -S -G --max-count": text,
		"--format --pretty --date": flag, "--output": writes, "-L": revision,
	}
	noting := options{"-m --message": message, "-F --file": reads}
	transport := options{"--upload-pack --receive-pack --exec": script, "-o --push-option --repo --depth": text}
	return &program{
		then:       otherGit,
		dispatches: true,
		options:    options{"-C --work-tree": folder, "--git-dir": looks, "-c --config-env": {as: asSetting}, "--namespace --attr-source": text, "--no-pager -P -p --paginate --bare": flag},
		subcommands: table{
			"status check-ignore check-attr": {rest: looks},
			"ls-files":                       {rest: looks, then: trackedFiles},

			`branch switch remote rev-list describe reflog ls-tree for-each-ref show-ref symbolic-ref update-ref name-rev
			reset cherry-pick revert cherry count-objects gc fsck prune version help shortlog lfs sparse-checkout`: {rest: text},

			"rev-parse":       {rest: text, then: gitRevParse},
			"merge-base":      {rest: text, then: gitMergeBase},
			"tag merge notes": {rest: text, options: noting},
			"stash":           {rest: looks, options: options{"-m --message": message}, recursive: "-a --all", then: gitStash},
			"commit": {rest: revision, wholesale: true, options: options{
				"-m --message": message, "-F --file -t --template": reads, "--author --date -C -c --fixup --squash --trailer": text,
			}},
			"add stage hash-object": {rest: revision, wholesale: true},
			"apply am":              {rest: revision, options: options{"-p": text, "--directory": folder}, wholesale: true, then: gitApply},

			"blame annotate": {rest: revision, options: options{"-L": text}},

			"log show whatchanged cat-file format-patch archive diff-tree range-diff": {rest: revision, options: history, wholesale: true},
			"diff": {rest: revision, options: history, wholesale: true, then: gitDiff},

			"grep": {first: text, rest: revision, wholesale: true, then: gitGrep, options: options{
				"-e": text.inPlaceOfFirst(), "-f": reads.inPlaceOfFirst(), "-A -B -C": text,
			}},
			"checkout restore": {rest: use{as: asRevision, effects: guard.Write}, options: options{"-b -B --orphan -s --source": text}},
			"rm":               {rest: use{as: asRevision, effects: deletes.effects}, recursive: "-r", then: gitRemove},
			"mv":               {rest: deletes.and(guard.Read | guard.Recurse), wholesale: true, then: copyFiles},
			// With -x it also removes ignored files, such as Dogwood's state and log.
			"clean":                      {rest: deletes, options: options{"-e --exclude": text}, recursive: "-x -X", then: gitClean},
			"push send-pack":             {rest: text, does: guard.Send, options: transport, then: gitPush},
			"fetch pull clone ls-remote": {rest: text, options: transport, then: gitFetch},
			"subtree":                    {options: options{"-P --prefix": looks, "-m --message": message}, subcommands: table{"push": {rest: text, does: guard.Send, options: options{"-P --prefix": looks}, then: gitPush}}},
			"worktree":                   {subcommands: table{"remove": {rest: looks, then: gitRemoveWorktree}}},
			"send-email":                 {rest: uploads, does: guard.Send},
			"config":                     {rest: text, options: options{"-f --file": edits}, then: gitConfig},
			"rebase difftool":            {rest: text, options: options{"-x --exec --extcmd": script}},
			"bisect":                     {rest: text, subcommands: table{"run": {wraps: true}}},
			"submodule":                  {subcommands: table{"foreach": {wraps: true, options: options{"--recursive -q --quiet": flag}, then: wrapAsScript}}},
			"filter-branch": {rest: text, options: options{
				"--tree-filter --index-filter --env-filter --msg-filter --commit-filter --parent-filter --tag-name-filter --setup": script,
			}},
		},
	}
}

func otherGit(c *call) {
	if len(c.operands) > 0 && !c.operands[0].certain() {
		c.opaque("a subcommand of git that is only known when it runs")
	}
	c.useAll(c.operands[min(1, len(c.operands)):], guess)
}

// plainSettings are the starts of those of git's settings that run nothing, and do not change where a push goes.
var plainSettings = strings.Fields(`user. author. committer. color. advice. init.defaultbranch commit.gpgsign tag.gpgsign safe. log. gc. status.
	pull. fetch. rebase. rerere. http. protocol.file. merge.conflictstyle merge.ff diff.renames diff.noprefix diff.algorithm push.autosetupremote
	core.quotepath core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.longpaths core.whitespace core.abbrev core.sparsecheckout`)

func (c *call) gitSetting(key string, value word) {
	key = strings.ToLower(key)
	switch {
	case slices.Contains([]string{"core.pager", "core.editor", "sequence.editor", "core.sshcommand"}, key):
		if c.has("--config-env") { // The value only names a variable.
			value = unknown
		}
		c.newShell(value, unknown)
	case !slices.ContainsFunc(plainSettings, func(start string) bool { return strings.HasPrefix(key, start) }):
		c.opaque("a setting that can change what git does")
	}
}

func gitConfig(c *call) {
	operands := c.operands
	if len(operands) > 0 && slices.Contains([]string{"set", "get", "unset"}, operands[0].text) {
		operands = operands[1:]
	}
	if len(operands) > 1 {
		c.gitSetting(operands[0].text, operands[1])
	}
}

func trackedFiles(c *call) {
	if c.useOperands(); slices.ContainsFunc(c.part.Flags, func(flag string) bool { return flag != "-z" }) {
		return
	}
	if len(c.operands) == 0 {
		c.out.names = named(word{text: "."}, "*")
	}
	for _, operand := range c.operands {
		if oneType.MatchString(operand.text) {
			c.out.names = append(c.out.names, named(word{text: "."}, operand.text)...)
		} else {
			c.out.names = append(append(c.out.names, operand), named(operand, "*")...)
		}
	}
}

func gitDiff(c *call) {
	if c.useOperands(); slices.Contains(c.part.Flags, "--name-only") && !c.has("--no-index --line-prefix") && !c.mayShift {
		c.out.names = named(word{text: "."}, "*")
	}
}

// gitStash takes away untracked files if it is told to, as git clean does.
func gitStash(c *call) {
	c.useOperands()
	paths := c.operands
	if len(paths) > 0 && paths[0].text == "show" || !c.has("-u --include-untracked -a --all") {
		return
	}
	if len(paths) > 0 && paths[0].text == "save" { // What follows is a message.
		paths = nil
	} else if len(paths) > 0 && paths[0].text == "push" {
		paths = paths[1:]
	}
	if len(paths) == 0 {
		paths = []word{{text: "."}}
	}
	c.useAll(paths, deletes.and(c.recursion()))
}

func gitGrep(c *call) {
	if c.useOperands(); c.has("-O --open-files-in-pager") {
		c.opaque("a pager that git runs")
	}
}

func gitRemove(c *call) {
	if slices.Contains(c.part.Flags, "--cached") && !c.has("--no-cached") { // The files stay.
		c.useAll(c.operands, looks)
	} else {
		c.useOperands()
	}
}

// gitRemoveWorktree can lose work only with --force.
func gitRemoveWorktree(c *call) {
	if c.useOperands(); c.has("-f --force") {
		c.useAll(c.operands, deletes.and(guard.Recurse))
	}
}

func gitClean(c *call) {
	if len(c.operands) == 0 {
		c.operands = []word{{text: "."}}
	}
	if !slices.Contains(c.part.Flags, "-n") && !slices.Contains(c.part.Flags, "--dry-run") || c.has("--no-dry-run") {
		c.useOperands()
	}
}

func gitFetch(c *call) {
	for i, operand := range c.operands {
		if isURL(operand.text) || strings.Contains(operand.text, "@") {
			c.part.Effects |= guard.Send
		} else if i > 0 && c.part.Subcommand == "clone" {
			c.guess(operand)
		}
	}
}

// gitPush spells out what a refspec or a shortened option means, so that a policy need only name a branch or a flag.
func gitPush(c *call) {
	c.part.Subcommand = "push" // git send-pack and git subtree push are pushes too.
	for name := range strings.FieldsSeq("--force --force-with-lease --mirror --all --branches --delete --prune --tags --no-verify") {
		if c.has(name) && (name != "--force-with-lease" || !slices.Contains(c.part.Flags, "--force")) {
			c.addFlag(name)
		}
	}
	if len(c.operands) < 2 && (!slices.Contains(c.part.Flags, "--tags") || c.has("--no-tags")) {
		c.addArg(word{text: "HEAD"})
	}
	for _, refspec := range c.operands {
		c.part.Computed = c.part.Computed || !refspec.certain()
		rest, forced := strings.CutPrefix(refspec.text, "+")
		target := rest[strings.LastIndexByte(rest, ':')+1:]
		target = strings.TrimPrefix(strings.TrimPrefix(target, "refs/"), "heads/")
		switch {
		case rest == ":" || strings.Contains(target, "*"):
			c.addFlag("--all")
		case strings.HasPrefix(rest, ":"):
			c.addFlag("--delete")
		case target == "@":
			target = "HEAD"
		}
		if c.addArg(word{text: target}); forced {
			c.addFlag("--force")
		}
	}
}
