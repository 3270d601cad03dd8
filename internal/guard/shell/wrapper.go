package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wrappers are the programs that run another.
func wrappers() table {
	return table{
		"command":                        {wraps: true, keepsShell: true, options: options{"-p -v -V": flag}, then: command},
		"builtin noglob nocorrect":       {wraps: true, keepsShell: true},
		"exec":                           {wraps: true, options: options{"-a": text, "-c -l": flag}},
		"nohup setsid unbuffer chronic":  {wraps: true},
		"busybox toybox caffeinate arch": {wraps: true},
		"fakeroot proxychains torsocks":  {wraps: true},
		"valgrind xvfb-run cross-env":    {wraps: true},
		"firejail systemd-run shx":       {wraps: true},
		"time":                           {wraps: true, options: options{"-f --format": text, "-o --output": writes, "-p -v -l -a": flag}},
		"nice ionice":                    {wraps: true, options: options{"-n --adjustment -c --class": text}},
		"stdbuf":                         {wraps: true, options: options{"-i -o -e": text}},
		"strace ltrace":                  {wraps: true, options: options{"-e -p -s": text, "-o": writes, "-f -c -t": flag}},
		"timeout gtimeout":               {wraps: true, skips: 1, options: options{"-s --signal -k --kill-after": text, "--foreground --preserve-status -v": flag}},
		"taskset chrt faketime gosu":     {wraps: true, skips: 1},
		"flock":                          {wraps: true, skips: 1, options: options{"-c --command": script, "-w -E": text, "-n -x -s": flag}},
		"chroot":                         {wraps: true, skips: 1, then: wrapOrShell},
		"nsenter unshare pkexec runuser": {wraps: true, options: options{"-c --command": script}, then: wrapOrShell},
		"script":                         {wraps: true, skips: 1, options: options{"-c --command": script, "-q -e -a -f": flag}, then: wrapOrShell},
		"watch":                          {wraps: true, options: options{"-n --interval": text, "-d -t -g": flag}, then: wrapAsScript},
		"hyperfine concurrently":         {rest: script, options: options{"-w --warmup -r --runs -n --names -c": text, "-p --prepare --setup --cleanup": script}},
		"tmux screen":                    {then: multiplexer},
		"npx bunx pnpx uvx":              packageRunner(),
		"env": {wraps: true, then: env, options: options{
			"-u --unset": text, "-C --chdir": folder, "-S --split-string": script, "-i --ignore-environment -0 -v": flag,
		}},
		"sudo doas": {wraps: true, then: sudo, options: options{
			"-u --user -g --group -p --prompt -C -U -r -t -T": text, "-D --chdir": folder, "-E -H -n -S -b -k -i -s -v -l -A -P -e": flag,
		}},
		"xargs": {wraps: true, then: xargs, options: options{
			"-I -J -n -L -P -s -d -E --max-args --max-procs --delimiter": text, "-a --arg-file": reads, "-0 -r -t -p -x -o --null --no-run-if-empty": flag,
		}},
	}
}

func packageRunner() *program {
	return &program{wraps: true, then: runPackage, options: options{
		"-p --package --from --with --python --workspace": text, "-c --call": script, "-y --yes -q --quiet --no-install --bun": flag,
	}}
}

// wrap judges what a wrapper runs. Variables may stand before it.
func wrap(c *call) {
	c.useAll(c.operands, guess)
	for i, argv := range c.inner {
		for ; len(argv) > 0 && !argv[0].splits; argv = argv[1:] {
			name, value, isAssignment := strings.Cut(argv[0].text, "=")
			if !isAssignment || strings.Contains(name, hole) {
				break
			}
			c.env = c.assign(&world{dir: c.w.dir, vars: c.env.vars}, name, argv[0].with(value))
		}
		if len(argv) > 0 && c.part.Subcommand == "" {
			c.part.Subcommand = shown(argv[0].text)
		}
		if o := c.runInner(argv); i == 0 {
			c.after, c.out = &o, o.out
		} else {
			c.after, c.out = new(c.either(*c.after, o)), stream{}
		}
	}
	if !c.program.keepsShell {
		c.after = nil
	}
}

func command(c *call) {
	if !c.has("-v -V") { // With these it only says where a program is.
		wrap(c)
	}
}

func env(c *call) {
	if c.has("-S --split-string") || c.has("--chdir") && len(c.values("--chdir")) == 0 {
		c.opaque("a command that env puts together")
	}
	for i, argv := range c.inner {
		if argv[0].text == "-" {
			c.inner[i] = argv[1:]
		}
	}
	// A variable that is taken away would be empty in a new shell.
	if len(c.part.Flags) > 0 {
		c.env, c.w = &world{}, c.forget(c.w, "HOME")
	}
	wrap(c)
}

func sudo(c *call) {
	c.env = &world{}
	switch {
	case c.has("-e --edit") && len(c.inner) > 0:
		c.useAll(c.inner[0], edits)
	case c.has("-i -s --login --shell"):
		if c.has("-i --login") {
			c.use(word{text: "~"}, folder)
		}
		wrapOrShell(c)
	default:
		wrap(c)
	}
}

// wrapOrShell is for a wrapper that starts a shell if it is given no command.
func wrapOrShell(c *call) {
	if wrap(c); len(c.inner) == 0 && !c.has("-c --command") {
		c.shellInput(nil)
	}
}

// wrapAsScript is for a wrapper that joins its words and hands them to a shell.
func wrapAsScript(c *call) {
	for _, argv := range c.inner {
		if c.newShell(joined(argv)); len(argv) > 1 && c.has("-x --exec") {
			c.runInner(argv)
		}
	}
}

// runPackage is for npx and its like, which take a program as NAME@VERSION.
func runPackage(c *call) {
	for i, argv := range c.inner {
		if at := strings.LastIndexByte(argv[0].text, '@'); at > 0 && argv[0].known() {
			c.inner[i] = append([]word{argv[0].with(argv[0].text[:at])}, argv[1:]...)
		}
	}
	wrap(c)
}

func xargs(c *call) {
	files, marker := c.in.names, joined(c.values("-I -J")).text
	if files == nil || c.has("-a --arg-file -d --delimiter") && joined(c.values("-d --delimiter")).text != `\n` {
		files = []word{unknown}
	}
	if marker == "" && c.has("-i --replace") {
		if marker = "{}"; len(c.options) > 0 && slices.ContainsFunc(c.args, func(w word) bool {
			return strings.HasPrefix(w.text, "-i") && w.text != "-i{}" || strings.HasPrefix(w.text, "--r")
		}) {
			c.opaque("a command that xargs puts together")
		}
	}
	if strings.Contains(marker, hole) {
		c.opaque("a command that xargs puts together")
	}
	c.in = stream{}
	for _, argv := range c.inner {
		if c.part.Subcommand = shown(argv[0].text); marker == "" {
			c.out = c.runInner(slices.Concat(argv, files)).out
		} else {
			c.runForEach(argv, marker, files)
		}
	}
	if c.out.text = nil; len(c.inner) > 1 {
		c.out = stream{}
	}
}

// multiplexer takes each argument of tmux or screen for a command that it may start or type.
func multiplexer(c *call) {
	guessAll(c)
	for _, operand := range c.operands {
		if strings.ContainsAny(operand.text, " "+hole) {
			if _, err := syntax.NewParser().Parse(strings.NewReader(operand.text), ""); err == nil {
				c.newShell(operand)
			}
		}
	}
}
