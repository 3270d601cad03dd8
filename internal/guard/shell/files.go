package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// fileTools are the programs that list, make, copy and remove files.
func fileTools() table {
	const recursive = "-r -R --recursive"
	copying := options{"-t --target-directory": writes, "-S --suffix": text}
	return table{
		"ls dir": {rest: looks, then: listFolder},
		"stat du df tree realpath readlink file lsof eza exa": {rest: looks},

		"find":         {rest: text, stops: true, then: find},
		"fd fdfind":    {first: text, rest: looks, then: fd},
		"mktemp":       {rest: writes, options: options{"-p": writes}, then: makeTemporary},
		"mkdir mkfifo": {rest: writes, options: options{"-m --mode": text}},
		"touch":        {rest: writes, options: options{"-d --date -t": text, "-r --reference": looks}},
		"truncate":     {rest: writes, options: options{"-s --size": text, "-r --reference": looks}},
		"tee sponge":   {rest: writes, then: tee},
		// The mode may be written as an option, as in chmod -x, so it is taken for a path too.
		"chmod chown chgrp chattr chflags setfacl xattr": {rest: writes, recursive: recursive},

		"rm":                                  {rest: deletes, recursive: recursive},
		"rmdir unlink shred srm":              {rest: deletes, recursive: recursive},
		"trash trash-put rimraf del-cli del":  {rest: deletes.and(guard.Recurse)},
		"cp":                                  {rest: reads, options: copying, recursive: recursive + " -a --archive", wholesale: true, then: copyFiles},
		"ditto":                               {rest: edits.and(guard.Recurse), wholesale: true},
		"install":                             {rest: reads, options: options{"-t --target-directory": writes, "-m --mode -o --owner -g --group": text}, then: copyFiles},
		"mv":                                  {rest: deletes.and(guard.Read | guard.Recurse), options: copying, wholesale: true, then: copyFiles},
		"ln link":                             {rest: edits, options: copying, then: link},
		"dd":                                  {rest: edits, then: dd},
		"gzip gunzip bzip2 bunzip2 xz unxz":   {rest: edits, recursive: recursive, wholesale: true},
		"zstd unzstd rename dos2unix":         {rest: edits},
		"vi vim nvim nano emacs ed ex 7z 7za": {rest: edits},

		"apply_patch applypatch": {rest: text, then: applyPatch},
		"patch":                  {rest: edits, options: options{"-p --strip": text, "-i --input": reads, "-d --directory": folder, "-o --output": writes}, then: patchProgram},

		"zip":   {first: writes, rest: reads, options: options{"-x --exclude": text}, recursive: "-r -R --recurse-paths", wholesale: true},
		"unzip": {first: reads, rest: writes, options: options{"-d": writes, "-x": text}},
		"tar bsdtar gtar": {rest: reads, wholesale: true, then: tar, options: options{
			"-C --directory": folder, "--exclude": text, "-T --files-from -X --exclude-from": reads, "-f --file": edits,
			"-I --use-compress-program --to-command --rsh-command -F --info-script": script,
		}},
	}
}

func listFolder(c *call) {
	c.useOperands()
	if slices.ContainsFunc(c.part.Flags, func(flag string) bool { return !slices.Contains([]string{"-1", "-t", "-r", "-d"}, flag) }) {
		return
	}
	// It prints a folder's entries without the folder, so only a pattern for files says what they are.
	if len(c.operands) > 0 && !slices.ContainsFunc(c.operands, func(w word) bool { return !oneType.MatchString("*"+path.Ext(w.text)) || !w.known() }) {
		c.out.names = c.operands
	}
}

var template = lazy.Regexp(`^(-d )?/tmp/[\w.-]*XXX$`)

func makeTemporary(c *call) {
	_, mayFail := c.lookUp(c.w, "TMPDIR")
	if c.useOperands(); !mayFail && len(c.operands) == 0 && (len(c.args) == 0 || joined(c.args).text == "-d") {
		c.out.text = &word{text: "/tmp/tmp.XXXXXXXXXX", match: standIn}
	} else if len(c.operands) == 1 && template.MatchString(joined(c.args).text) {
		c.out.text = &word{text: c.operands[0].text, match: standIn}
	}
}

func tee(c *call) {
	c.useOperands()
	for _, file := range c.operands {
		if c.wrote(c.in.text, c.place(file)); len(c.part.Flags) > 0 {
			c.wrote(nil, c.place(file))
		}
	}
}

// sourcesAndTarget splits the operands of cp and its like.
func (c *call) sourcesAndTarget() (sources []word, target word) {
	if given := c.values("-t --target-directory"); len(given) > 0 {
		return c.operands, given[0]
	} else if len(c.operands) < 2 {
		return c.operands, word{text: "."}
	}
	return c.operands[:len(c.operands)-1], c.operands[len(c.operands)-1]
}

// inside returns where a source goes if the target is a folder.
func inside(target, source word) word {
	return word{text: target.text + "/" + path.Base(source.text), match: max(target.match, source.match)}
}

func copyFiles(c *call) {
	sources, target := c.sourcesAndTarget()
	u := c.program.rest.and(c.recursion())
	if c.has("--target-directory") && len(c.values("--target-directory")) == 0 { // It was shortened, so any operand may be the target.
		sources, u = c.operands, u.and(guard.Write|guard.Recurse)
	}
	if c.has("-s -l --symbolic-link --link") && c.part.Program == "cp" {
		u = u.and(guard.Write)
	}
	c.useAll(sources, u)
	c.copyInto(target, sources, u.effects&guard.Recurse)
}

// copyInto judges the target of a copy, which may be a file or a folder.
func (c *call) copyInto(target word, sources []word, recursion guard.Effects) {
	if c.file(target, guard.Write); streams.MatchString(target.text) {
		return
	}
	for _, source := range sources {
		if c.has("--parents --relative") {
			c.file(target.with(target.text+"/"+source.text), guard.Write|recursion)
		}
		// With these, a folder's entries go straight into the target.
		if c.has("-T --no-target-directory") || strings.HasSuffix(source.text, "/") && c.part.Program != "mv" {
			c.file(target, guard.Write|recursion)
		}
		c.file(inside(target, source), guard.Write|recursion)
		if content, isNew := c.written[c.place(source)]; isNew {
			c.wrote(content, c.place(target), c.place(inside(target, source)))
		}
	}
}

// link takes a link's source to be read and written, since it can be through the link.
func link(c *call) {
	sources, target := c.sourcesAndTarget()
	c.useAll(sources, edits)
	c.copyInto(target, sources, 0)
	for _, source := range sources {
		for _, name := range []string{c.place(target), c.place(inside(target, source))} {
			leads := guard.Join(path.Dir(name), source.text)
			if !c.has("-s --symbolic") || c.has("-r --relative") {
				leads = c.located(source)
			}
			c.path(source.with(leads), edits.effects)
			c.links[name] = append(append(c.links[name], leads), c.links[guard.Clean(leads)]...)
			c.spend(len(c.links[name]))
		}
	}
}

func dd(c *call) {
	for _, operand := range c.operands {
		switch key, value, _ := strings.Cut(operand.text, "="); {
		case key == "if":
			c.use(operand.with(value), reads)
		case key == "of":
			c.use(operand.with(value), writes)
		case !operand.with(key).known():
			c.use(operand, edits)
		}
	}
}

func tar(c *call) {
	if c.has("--checkpoint-action") {
		c.opaque("an action that tar runs")
	}
	operands, archives := c.operands, c.values("-f --file")
	if len(c.args) > 0 && len(operands) > 0 && c.args[0] == operands[0] { // Its first letters need no dash.
		for _, letter := range operands[0].text {
			c.addFlag("-" + string(letter))
		}
		if operands = operands[1:]; c.has("-f") && len(archives) == 0 && len(operands) > 0 {
			c.use(operands[0], edits)
			operands = operands[1:]
		}
	}
	switch {
	case c.has("-x --extract --get"):
		c.useAll(append(slices.Clip(operands), word{text: "."}), edits)
	case c.has("--remove-files"):
		c.useAll(operands, deletes.and(guard.Read|guard.Recurse))
	default:
		c.useAll(operands, reads.and(guard.Recurse))
	}
}
