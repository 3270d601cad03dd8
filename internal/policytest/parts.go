package policytest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
)

var plainWord = lazy.Regexp(`^(~/)?[\w@%+:,./-]+$`)

// CommandWith writes a shell command that is likely to have a part like this one. It is only a guess, so the caller
// must have the engine confirm it.
func CommandWith(part guard.Part) string {
	words, start := []string{part.Path}, ""
	switch does := part.Effects.Has; {
	case part.Kind == guard.Opaque:
		return `eval "$(some-program)"`
	case part.Kind == guard.Command:
		operands := slices.DeleteFunc(slices.Clone(part.Args), func(arg string) bool { return arg == part.Subcommand })
		words = slices.Concat([]string{cmp.Or(part.Program, programThat(part.Effects)), part.Subcommand}, part.Flags, operands)
	case part.UsedBy != "":
		words = []string{part.UsedBy, part.Path}
	case does(guard.Delete) && does(guard.Recurse):
		start = "rm -r "
	default:
		start = programThat(part.Effects) + " "
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	if part.Computed {
		words = append(words, "$(some-program)")
	}
	return start + strings.Join(words, " ")
}

// programThat names a common program with the strongest of some effects.
func programThat(effects guard.Effects) string {
	switch does := effects.Has; {
	case does(guard.Delete):
		return "rm"
	case does(guard.Write):
		return "tee"
	case does(guard.Read):
		return "cat"
	}
	return "ls"
}

// aroundParts tries the words that a policy looks for in a part, as paths and in commands.
func (l *changeList) aroundParts(comparands []analysis.Comparand) {
	words := l.wordsForParts(comparands)
	if len(words) == 0 {
		return
	}
	var paths []string
	for _, word := range slices.Concat(words["path"], words["name"], words["relative"], []string{"x"}) {
		paths = append(paths, word, path.Join("/x", word))
	}
	for _, argument := range l.seed.tool.Paths {
		for _, text := range paths {
			l.around(append([]string{"args"}, argument.Names...), text)
		}
	}
	if shell := l.seed.tool.Shell; shell != nil {
		for _, part := range partsWith(words, paths) {
			l.add(CommandWith(part), "args", shell.Argument)
		}
	}
}

// wordsForParts returns the texts that each attribute of a part is compared with. An attribute that is only mentioned has none.
func (l *changeList) wordsForParts(comparands []analysis.Comparand) map[string][]string {
	words := map[string][]string{}
	var inVars []string
	for _, c := range comparands {
		if len(c.Path) > 2 && c.Path[1] == "vars" {
			inVars = append(inVars, literalsIn(jsonvalue.ValueAt(l.ws.Settings.Vars, c.Path[2:]))...)
		}
	}
	for _, c := range comparands {
		if len(c.Path) < 3 || c.Path[0] != "context" || c.Path[1] != contract.PartName {
			continue
		}
		known := words[c.Path[2]]
		for _, text := range append([]string{c.Text}, inVars...) {
			if text != "" && !slices.Contains(known, text) {
				known = append(known, text)
			}
		}
		words[c.Path[2]] = known
	}
	return words
}

// partsWith returns parts that have all of the words, and parts that lack or have only one of them.
func partsWith(words map[string][]string, paths []string) (parts []guard.Part) {
	effects := []guard.Effects{guard.Read, guard.Write, guard.Delete, guard.Delete | guard.Recurse, 0}
	mentions := func(name string) bool { _, found := words[name]; return found }
	if mentions("opaque") {
		parts = append(parts, guard.Part{Kind: guard.Opaque})
	}
	if slices.ContainsFunc([]string{"program", "subcommand", "args", "flags", "computed"}, mentions) {
		for _, program := range append(slices.Clip(words["program"]), "cat", "other") {
			for _, subcommand := range append(slices.Clip(words["subcommand"]), "") {
				for _, args := range subsets(words["args"]) {
					for _, flags := range subsets(words["flags"]) {
						part := guard.Part{Kind: guard.Command, Program: program, Subcommand: subcommand, Args: args, Flags: flags}
						if parts = append(parts, part); mentions("computed") {
							part.Computed = true
							parts = append(parts, part)
						}
					}
				}
			}
		}
	}
	if slices.ContainsFunc([]string{"path", "name", "relative", "outside", "writes", "used_by"}, mentions) {
		for _, text := range paths {
			for _, does := range effects {
				parts = append(parts, guard.Part{Path: text, Effects: does})
			}
			for _, program := range words["used_by"] {
				parts = append(parts, guard.Part{Path: text, UsedBy: program})
			}
		}
	}
	const most = 500 // The search has a budget, which other changes share.
	return parts[:min(len(parts), most)]
}

// subsets returns all of some words, none of them, and each alone.
func subsets(words []string) [][]string {
	sets := [][]string{words}
	if len(words) > 0 {
		sets = append(sets, nil)
	}
	if len(words) > 1 {
		for i := range words {
			sets = append(sets, words[i:i+1])
		}
	}
	return sets
}
