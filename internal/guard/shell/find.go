package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// finder reads the expression of find. At each point it knows patterns, one of which
// a file's name must match to get there. With nil, any file may.
type finder struct {
	*call
	roots []word
	rest  []word

	acts, printsMore bool
	printed          []word
}

const computedAction = "an action of find that is only known when it runs"

func find(c *call) {
	f := &finder{call: c, rest: c.args}
	c.part.Flags, c.part.Args = nil, nil
	for ; len(f.rest) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "-s", "--"}, f.rest[0].text); f.rest = f.rest[1:] {
		c.addFlag(f.rest[0].text)
	}
	for ; len(f.rest) > 0 && !strings.HasPrefix(f.rest[0].text, "-") && f.rest[0].text != "(" && f.rest[0].text != "!"; f.rest = f.rest[1:] {
		f.roots = append(f.roots, f.rest[0])
		c.addArg(f.rest[0])
	}
	if len(f.roots) == 0 {
		f.roots = []word{{text: "."}}
	}
	c.useAll(f.roots, looks)
	if slices.ContainsFunc(c.args, func(w word) bool { return w.splits }) || slices.ContainsFunc(f.roots[1:], func(w word) bool { return strings.HasPrefix(w.text, hole) }) ||
		slices.ContainsFunc(f.roots, func(w word) bool { return w.text == ";" || w.text == "+" }) {
		c.opaque(computedAction)
	}
	patterns := f.alternatives(nil)
	for len(f.rest) > 0 && c.pastLimit == nil { // A stray parenthesis must not hide an action.
		f.rest, patterns = f.rest[1:], nil
		f.alternatives(nil)
	}
	if !f.acts {
		f.printed = f.found(patterns)
	}
	if !f.printsMore {
		c.out.names = f.printed
	}
}

func (f *finder) next() (w word) {
	if len(f.rest) > 0 {
		w, f.rest = f.rest[0], f.rest[1:]
	}
	return w
}

func (f *finder) at(texts ...string) bool {
	return len(f.rest) > 0 && slices.Contains(texts, f.rest[0].text)
}

func (f *finder) alternatives(before []word) (patterns []word) {
	defer f.leave()
	anyName := false
	for more := f.enter(); more; f.next() {
		these := before
		for len(f.rest) > 0 && !f.at("-o", "-or", ",", ")") && f.spend(0) {
			these = f.term(these)
		}
		patterns, anyName = append(patterns, these...), anyName || these == nil
		if f.spend(len(these)); !f.at("-o", "-or", ",") {
			break
		}
	}
	if anyName {
		return nil
	}
	return patterns
}

// findValues are the tests of find whose value is no path.
var findValues = strings.Fields(`-type -xtype -maxdepth -mindepth -size -mtime -mmin -atime -amin -ctime -cmin -perm -user -group
	-uid -gid -links -inum -regex -iregex -regextype -lname -ilname -newer -newermt -samefile -fstype`)

func (f *finder) term(patterns []word) []word {
	negated := false
	for ; f.at("!", "-not"); f.next() {
		negated = true
	}
	passes, term := patterns, f.next()
	switch f.addFlag(term.text); term.text {
	case "(":
		passes = f.alternatives(patterns)
		f.next()
	case "-name", "-path", "-wholename", "-iname", "-ipath", "-iwholename":
		glob := f.next()
		f.addArg(glob)
		glob.text = path.Base(strings.ReplaceAll(glob.text, `\`, ""))
		if patterns == nil || matchOf(glob.text) <= ofType {
			passes = []word{glob}
			if strings.HasPrefix(term.text, "-i") {
				passes = slices.Compact(append(passes, glob.with(strings.ToLower(glob.text))))
			}
		}
	case "-print", "-print0":
		f.acts, f.printed = true, append(f.printed, f.found(patterns)...)
	case "-delete":
		f.acts = true
		f.useAll(f.found(patterns), deletes.and(guard.Recurse))
	case "-exec", "-execdir", "-ok", "-okdir":
		f.acts, f.printsMore = true, true
		f.execute(f.found(patterns), strings.HasSuffix(term.text, "dir"))
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		f.printsMore = true
		f.use(f.next(), writes)
	case "-printf", "-ls":
		f.printsMore = true
	case "-files0-from":
		f.use(f.next(), reads)
		f.roots = []word{unknown}
	default:
		if slices.Contains(findValues, term.text) {
			f.addArg(f.next())
		} else if !term.known() {
			f.opaque(computedAction)
		}
	}
	if negated {
		return patterns
	}
	return passes
}

// found returns words for the files whose names match any of some patterns.
func (f *finder) found(patterns []word) (files []word) {
	if patterns == nil {
		patterns = []word{{text: "*"}}
	}
	for _, root := range f.roots {
		for _, glob := range patterns {
			if !f.spend(4) {
				return nil
			}
			if itself, _ := path.Match(glob.text, path.Base(root.text)); itself && strings.Trim(path.Base(root.text), ".") != "" {
				files = append(files, root)
			}
			files = append(files, named(root, glob.text)...)
		}
	}
	return files
}

func (f *finder) execute(files []word, inItsFolder bool) {
	var argv []word
	for len(f.rest) > 0 && !f.at(";") && (!f.at("+") || len(argv) == 0 || argv[len(argv)-1].text != "{}") {
		argv = append(argv, f.next())
	}
	f.next()
	runner := *f.call
	if inItsFolder {
		for i, file := range files {
			files[i].text = f.located(file)
		}
		runner.w = f.moveTo(guard.Clean, unknown)
	}
	runner.runForEach(argv, "{}", files)
}

// runForEach judges a command in which a marker stands for each of some files.
func (c *call) runForEach(argv []word, marker string, files []word) {
	for _, file := range files {
		filled := slices.Clone(argv)
		for i, arg := range filled {
			if count := strings.Count(arg.text, marker); count > 0 && c.spend(count*len(file.text)/16) {
				filled[i] = word{text: strings.ReplaceAll(arg.text, marker, file.text), match: max(arg.match, file.match), splits: arg.splits}
			}
		}
		c.runInner(filled)
	}
}

func fd(c *call) {
	c.useOperands()
	runs := func(w word) bool { return slices.Contains([]string{"-x", "-X", "--exec", "--exec-batch"}, w.text) }
	if at := slices.IndexFunc(c.args, runs); at >= 0 {
		c.runInner(append(slices.Clip(c.args[at+1:]), unknown))
	} else if c.has("-x -X --exec --exec-batch") {
		c.opaque("a command that fd runs")
	}
}
