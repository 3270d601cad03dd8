package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// longestPath is the longest that Linux opens.
const longestPath = 4096

var (
	address = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)
	// A stream is no file that a policy would want to hear of.
	streams = lazy.Regexp(`^/dev/(null|zero|u?random|tty|std(in|out|err)|fd/\d+)$`)
	// In app.env=dev, only the value may be a path.
	settingName = lazy.Regexp(`^\w[\w.-]*=`)
	// These are other names for a folder that cannot be told from them.
	aliases = lazy.Regexp(`^~[^/]|^(~|/\$\w+)/(.*/)?\.\.(/|$)|^/+proc/.*/(cwd|root|fd)(/|$)|^/+dev/fd/.*/`)
)

func isURL(text string) bool { return strings.Contains(text, "://") && address.MatchString(text) }

func isAlias(text string) bool {
	return (strings.HasPrefix(text, "~") || inNamedFolder(text) || strings.Contains(text, "proc/") || strings.Contains(text, "dev/")) && aliases.MatchString(text)
}

func looksLikePath(text string) bool { return strings.ContainsAny(text, "./~_"+hole) }

// use judges one argument.
func (c *call) use(w word, u use) {
	switch u.as {
	case asFile:
		c.file(w, u.effects)
	case asGuess:
		c.guess(w)
	case asRevision:
		c.revision(w, u.effects)
	case asNames:
		if !strings.HasPrefix(w.text, "!") {
			c.useAll(named(word{text: ".", match: w.match}, path.Base(w.text)), use{as: asFile, effects: u.effects})
		}
	case asFolder:
		c.file(w, 0)
		c.w = c.moveTo(func(dir string) string { return dir }, w) // The program leaves it to the system to follow links.
	case asData:
		c.data(w)
	case asSetting:
		key, value, _ := strings.Cut(w.text, "=")
		c.gitSetting(key, w.with(value))
	case asScript:
		c.newShell(w, unknown)
	case asCode:
		c.code(w)
	}
}

// file judges an argument that the program is known to take as a path.
func (c *call) file(w word, effects guard.Effects) {
	if w.text == "-" || w.text == "" || strings.HasPrefix(w.text, "/dev/") && streams.MatchString(w.text) {
		return
	}
	c.part.Effects |= effects
	c.path(w, effects)
}

// place returns the cleaned path of an argument.
func (c *call) place(w word) string { return guard.Clean(c.located(w)) }

func (c *call) located(w word) string {
	if strings.HasPrefix(w.text, hole) {
		return w.text
	} else if c.w.dir == "" {
		return guard.Join(hole, w.text)
	}
	return guard.Join(c.w.dir, w.text)
}

// path adds the part for a path, and notes if that may not be the path which is used.
func (c *call) path(w word, effects guard.Effects) {
	written := c.located(w)
	isVague := w.match == unsure || w.match == anyFile && effects.Has(guard.Read) && !c.program.wholesale
	isLost := strings.Contains(written, hole) || isAlias(written) || len(written) > longestPath || inNamedFolder(written) && effects.Has(guard.Write)
	c.part.Computed = c.part.Computed || isVague || isLost
	part := c.folders.PathPart(shown(written), effects)
	if part.UsedBy = c.part.Program; isLost {
		part.Relative, part.Written = "", ""
	}
	c.add(part)
	// A link that this command makes is not on the disk yet.
	for at := len(written); at > 0 && len(c.links) > 0 && c.spend(at/64); at = strings.LastIndexByte(written[:at], '/') {
		for _, target := range c.links[guard.Clean(written[:at])] {
			linked := c.folders.PathPart(shown(target+written[at:]), effects)
			linked.UsedBy = part.UsedBy
			c.add(linked)
		}
	}
}

// guess judges an argument of which nothing is known. It may be a path, or hold one,
// as if=.env, @.env, file:///etc/passwd and .env:/run/env do.
func (c *call) guess(w word) {
	if c.part.Computed = c.part.Computed || !w.known(); len(w.text) > longestPath || strings.Contains(w.text, "\n") {
		return
	}
	if local, isFile := fileURL(w.text); isFile {
		w.text = local
	} else if isURL(w.text) {
		return
	}
	candidates := []string{w.text}
	if strings.HasPrefix(w.text, "-") {
		candidates = attachedValues(w.text)
	}
	if len(candidates) == 0 {
		return
	}
	if !strings.ContainsAny(w.text, " \t") {
		candidates[0] = settingName().ReplaceAllString(candidates[0], "")
		candidates = append(candidates, strings.FieldsFunc(candidates[0], func(r rune) bool { return strings.ContainsRune("=@<:,;", r) })...)
	}
	for i, candidate := range slices.Compact(candidates) {
		switch {
		case candidate == "" || candidate == "-" || candidate == hole || streams.MatchString(candidate):
		case strings.ContainsAny(candidate, "./~") && !strings.Contains(candidate, "/**/"): // It gets no more of a whole tree than by naming its folder.
			c.path(w.with(candidate), guard.Read|guard.Write)
		case i == 0 || looksLikePath(candidate): // A plain word, as in make schemas, is seldom a file to be changed.
			c.path(w.with(candidate), guard.Read)
		}
	}
}

// attachedValues returns what may be a value in --name=VALUE, -Dname=VALUE or -xVALUE. In the last form it starts behind the first letter, or behind all.
func attachedValues(option string) []string {
	if strings.HasPrefix(option, "--") {
		_, value, _ := strings.Cut(option, "=")
		return []string{value}
	}
	if name := settingName.FindString(option[1:]); name != "" {
		return []string{option[1+len(name):]}
	}
	rest := strings.TrimLeftFunc(option[1:], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if !looksLikePath(rest) {
		return nil
	}
	return []string{rest, option[min(2, len(option)-len(rest)):]}
}

// revision judges an argument of git. A pathspec may have wildcards that git expands itself.
func (c *call) revision(w word, effects guard.Effects) {
	if strings.HasPrefix(w.text, ":!") || strings.HasPrefix(w.text, ":^") || strings.HasPrefix(w.text, ":(exclude") || commitRange.MatchString(w.text) {
		return
	}
	w.text = w.text[strings.LastIndexAny(w.text, ":)")+1:]
	if w.match == exact && strings.ContainsAny(w.text, "*?") {
		c.useAll(named(word{text: path.Dir(w.text)}, path.Base(w.text)), use{as: asFile, effects: effects})
		return
	}
	c.file(w, effects)
}

// guessAll judges the arguments of a program that is not listed. It may be a wrapper,
// so the name of a program that matters most is taken as the start of a command.
func guessAll(c *call) {
	c.useAll(c.operands, guess)
	isProgram := func(w word) bool {
		return slices.Contains([]string{"git", "rm", "sh", "bash", "zsh", "sudo", "xargs", "curl", "wget", "dogwood"}, path.Base(w.text))
	}
	if at := slices.IndexFunc(c.args, isProgram); at >= 0 && at < len(c.args)-1 {
		c.runInner(c.args[at:])
	}
}
