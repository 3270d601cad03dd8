package shell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// textTools are the programs that read files as text, and those whose arguments are only text.
func textTools() table {
	const context = "-A -B -C -m --after-context --before-context --context --max-count"
	return table{
		`echo true false : sleep expr yes which type whereis whoami id uname hostname printenv basename dirname tr ps pgrep pkill
		kill killall jobs fg bg disown ulimit umask uptime free nproc clear tput man help history dirs unalias getconf locale`: {rest: text},

		"date":      {rest: text, options: options{"-f --file": reads}, then: date},
		"seq":       {rest: text, then: seq},
		"cat":       {rest: reads, then: cat},
		"head tail": {rest: reads, options: options{"-n -c --lines --bytes": text}, then: filter},
		"sort":      {rest: reads, options: options{"-k -t -S --key --field-separator": text, "-o --output": writes, "--compress-program": script}, then: filter},
		"uniq xxd":  {first: reads, rest: edits, options: options{"-f -s": text}, then: filter},
		"cut":       {rest: reads, options: options{"-d -f -c -b --delimiter --fields": text}},
		"diff cmp":  {rest: reads, options: options{"-x --exclude -I --label": text}, recursive: "-r --recursive", wholesale: true},

		"wc md5sum md5 shasum sha1sum sha256sum sha512sum b2sum cksum sum cloc tokei": {rest: reads, wholesale: true},

		`tac nl less more bat batcat od hexdump hd strings base32 base64 basenc rev fold fmt pr paste join comm column expand unexpand
		look zcat gzcat bzcat xzcat zless zstdcat sdiff diff3 colordiff pbcopy xclip xsel view open xdg-open code`: {rest: reads},
		"iconv shuf": {rest: reads, options: options{"-o --output": writes}},

		"split csplit gpg sqlite3": {rest: edits},
		"openssl":                  {rest: edits, options: options{"-out -keyout": writes, "-subj -CAfile": text}},

		"grep egrep fgrep zgrep ggrep": {first: text, rest: reads, recursive: "-r -R --recursive --dereference-recursive", wholesale: true, then: grep, options: options{
			"-e --regexp": text.inPlaceOfFirst(), "-f --file": reads.inPlaceOfFirst(), "--include": names,
			context + " --exclude --exclude-dir --label": text,
		}},
		"rg": {first: text, rest: reads.and(guard.Recurse), wholesale: true, then: grep, options: options{
			"-e --regexp": text.inPlaceOfFirst(), "-f --file": reads.inPlaceOfFirst(), "--files": flag.inPlaceOfFirst(), "-g --glob --iglob": names, "--pre": script,
			context + " -t --type -T --type-not -r --replace -M --max-columns -j --threads --max-depth --color --sort": text,
		}},
		"ag ack": {first: text, rest: reads.and(guard.Recurse), wholesale: true},
		"jq gojq": {first: text, rest: reads, options: options{
			"-f --from-file": flag.inPlaceOfFirst(), "--rawfile --slurpfile --argfile": text.inPlaceOfFirst(), "--indent --arg --argjson": text,
		}},
		"yq": {rest: reads, then: editsInPlace},
		"sed gsed": {first: text, rest: reads, then: sed, options: options{
			"-e --expression": text.inPlaceOfFirst(), "-f --file": reads.inPlaceOfFirst(),
		}},
		"awk gawk mawk nawk": {first: code, rest: reads, then: awk, options: options{
			"-F --field-separator": text, "-v --assign": guess, "-i --include": text, "-f --file -E": reads.inPlaceOfFirst(), "-e --source": code.inPlaceOfFirst(),
		}},
	}
}

func cat(c *call) {
	if c.useOperands(); len(c.args) == 0 {
		c.out = c.in
	}
}

var digitsOnly = lazy.Regexp(`^\+(%[YymdHMSsFN]|[_-])*%[YymdHMSsFN]$`)

// date gives a stand-in for a time stamp, since agents put those in the names of new files.
func date(c *call) {
	if len(c.args) == 1 && digitsOnly.MatchString(c.args[0].text) {
		c.out.text = &word{text: "0", match: standIn}
	}
}

func seq(c *call) {
	first, last := 1, 0
	if _, err := fmt.Sscanf(joined(c.args).text+";", "%d %d;", &first, &last); err != nil {
		if _, err = fmt.Sscanf(joined(c.args).text+";", "%d;", &last); err != nil {
			return
		}
		first = 1
	}
	if first >= 0 && first <= last && last-first < mostRepeats && joined(c.args).certain() {
		var lines strings.Builder
		for i := range last - first + 1 {
			fmt.Fprintln(&lines, first+i)
		}
		c.out.text = &word{text: lines.String()}
	}
}

// filter is for a program that passes on some of the lines of its input.
func filter(c *call) {
	if c.useOperands(); len(c.operands) == 0 && !c.has("-c --bytes --count --files0-from") {
		c.out.names = c.in.names
	}
}

func grep(c *call) {
	c.useOperands()
	_, files := c.splitFirst()
	recurses := c.program.rest.and(c.recursion()).effects.Has(guard.Recurse)
	onlyFilters := !slices.ContainsFunc(c.part.Flags, func(flag string) bool { return len(flag) != 2 || !strings.Contains("viEFwxez", flag[1:]) })
	if len(files) == 0 && recurses && c.in.names == nil {
		files = []word{{text: "."}}
		c.file(files[0], guard.Read|guard.Recurse)
	}
	switch {
	case len(files) == 0 && onlyFilters:
		c.out.names = c.in.names
	case len(files) > 0 && (slices.Contains(c.part.Flags, "-l") || slices.Contains(c.part.Flags, "--files")) && !c.has("--label"):
		patterns := c.values("--include")
		for _, file := range files {
			if !recurses || strings.Trim(file.text, "./") != "" {
				c.out.names = append(c.out.names, file)
			}
			if recurses {
				c.out.names = append(c.out.names, (&finder{call: c, roots: []word{file}}).found(patterns)...)
			}
		}
	}
}

// editsInPlace is for a program that writes its operands back with -i.
func editsInPlace(c *call) {
	first, files := c.splitFirst()
	c.useAll(first, c.program.first)
	if c.has("-i --in-place --inplace") {
		for _, file := range files {
			// The program prints nothing, so a search of one of the project's folders gives no secret away.
			if folder, _, isFound := strings.Cut(c.place(file), "/**/"); isFound && file.match == anyFile && len(guard.Within(c.folders.Project, folder)) > 1 {
				file.match = ofType
			}
			c.use(file, edits)
		}
	} else {
		c.useAll(files, c.program.rest)
	}
}

func awk(c *call) {
	if c.has("-f --file") {
		c.codeFiles(c.values("-f --file"))
	}
	editsInPlace(c)
}
