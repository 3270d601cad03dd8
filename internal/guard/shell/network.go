package shell

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// networkTools are the programs that can send data to another machine.
func networkTools() table {
	return table{
		"curl": {then: request, options: options{
			"-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header -w --write-out --url-query --variable": data,
			"-X --request -m --max-time --connect-timeout --retry --retry-delay -A --user-agent -u --user -e --referer -r --range":     text,
			"--data-raw --form-string": text, "-T --upload-file": uploads, "-K --config -b --cookie --netrc-file": reads, "--cacert": looks,
			"-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr": writes, "--output-dir": folder,
		}},
		"wget": {then: request, options: options{
			"--post-file --body-file -i --input-file": uploads, "-O --output-document -o --output-file -a -P --directory-prefix": writes,
			"--header --post-data --body-data --method -U --user-agent -T --timeout -t --tries": text,
		}},
		"http https xh": {then: request},

		"nc ncat netcat socat telnet ftp sftp tftp mail mailx sendmail mutt rclone dig nslookup host ping whois": {does: guard.Send},

		"ssh": {wraps: true, skips: 1, does: guard.Send, then: ssh, options: options{
			"-p -l -L -R -D -J -o -b -c -m -W -S": text, "-i -F": looks, "-E": writes, "-t -T -v -q -n -N -f -A -C -4 -6": flag,
		}},
		"scp": {rest: reads, recursive: "-r", wholesale: true, then: remoteCopy, options: options{"-P -o -J -l -c": text, "-i -F": looks, "-S": script}},
		"rsync": {rest: reads, recursive: "-r -a --recursive --archive", wholesale: true, then: remoteCopy, options: options{
			"-e --rsh --rsync-path": script, "--exclude --include --filter -f": text, "--files-from --exclude-from": reads,
		}},
		"gh glab": {rest: text, then: forge, options: options{
			"-t --title -b --body -m --message --notes --description": message, "-R --repo -q --jq --json -X --method -f --raw-field -H": text,
			"--body-file --notes-file --input --env-file": uploads, "-F --field": text,
		}},
	}
}

// fileURL returns the path of a file: address.
func fileURL(text string) (string, bool) {
	if len(text) < 5 || !strings.EqualFold(text[:5], "file:") {
		return "", false
	}
	if u, err := url.Parse(text); err == nil && u.Path != "" {
		return u.Path, true
	}
	return strings.TrimPrefix(text[5:], "//"), true
}

var (
	loopback = lazy.Regexp(`^(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])?(:\d+)?([/?]|$)`)
	methods  = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
	// With any of these, a request may go elsewhere than its address says.
	detours = "-x --proxy --preproxy --socks4 --socks5 --socks5-hostname --resolve --connect-to -K --config --url -i --input-file -e --execute"
)

// request judges curl and its like. A request to this machine sends nothing out.
func request(c *call) {
	for _, operand := range c.operands {
		if local, isFile := fileURL(operand.text); isFile {
			if strings.ContainsAny(local, "{[") { // curl expands these itself.
				operand.match = unsure
			}
			c.file(operand.with(local), guard.Read)
			continue
		}
		if !loopback.MatchString(operand.text) && !slices.Contains(methods, operand.text) {
			c.part.Effects |= guard.Send
		}
		if c.part.Program == "wget" && !c.has("-O --output-document") || c.has("-O --remote-name") && c.part.Program == "curl" {
			name, _, _ := strings.Cut(operand.text, "?")
			c.path(operand.with(path.Base(name)), guard.Write)
		} else if !isURL(operand.text) && !loopback.MatchString(operand.text) {
			c.guess(operand)
		}
	}
	for name := range strings.FieldsSeq(detours) {
		if c.has(name) && (c.part.Program == "wget" || name != "-i" && name != "-e") {
			c.part.Effects |= guard.Send
		}
	}
	if slices.ContainsFunc(c.options, func(o option) bool { return !o.value.known() }) {
		c.part.Computed = true
	}
	for _, file := range c.values("-o --output -O --output-document") {
		c.wrote(nil, c.place(file))
	}
}

var attachment = lazy.Regexp(`^[\w.\[\]-]*(@|=[@<])"?([^;"]+)`)

// data judges a value that is text, or names a file as @FILE, NAME=@FILE or NAME=<FILE.
func (c *call) data(w word) {
	if found := attachment.FindStringSubmatch(w.text); found != nil {
		for name := range strings.SplitSeq(found[2], ",") {
			c.use(w.with(name), uploads)
		}
	} else if strings.HasPrefix(w.text, hole) {
		c.use(w, reads)
	}
}

func (c *call) checkSSHOptions() {
	if slices.ContainsFunc(c.values("-o"), func(w word) bool { return strings.Contains(strings.ToLower(w.text), "command") || !w.known() }) {
		c.opaque("a command that ssh runs")
	}
}

// ssh judges the remote command as if it ran here, in the home folder, since the machine may be this one.
func ssh(c *call) {
	c.checkSSHOptions()
	c.env, c.w = &world{}, &world{dir: "~"}
	if wrapAsScript(c); len(c.inner) == 0 && (c.in.piped || c.in.text != nil) {
		c.shellInput(nil)
	}
}

func remoteCopy(c *call) {
	c.checkSSHOptions()
	local := func(w word) (word, bool) {
		if host, name, found := strings.Cut(w.text, ":"); found && !strings.Contains(host, "/") {
			return w.with(guard.Join("~", name)), true
		}
		return w, false
	}
	if len(c.operands) == 0 {
		return
	}
	target, isRemote := local(c.operands[len(c.operands)-1])
	u := reads.and(c.recursion())
	if isRemote || !target.known() {
		u = u.and(guard.Send)
	}
	if c.has("--remove-source-files") {
		u = u.and(deletes.effects)
	}
	var sources []word
	for _, operand := range c.operands[:len(c.operands)-1] {
		source, isRemote := local(operand)
		if sources = append(sources, source); isRemote {
			c.part.Effects |= guard.Send
		}
	}
	c.useAll(sources, u)
	c.copyInto(target, sources, c.recursion())
	if slices.ContainsFunc(c.part.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--del") }) {
		c.use(target, deletes.and(guard.Recurse))
	}
}

// forge judges gh and glab. A subcommand that is not known only to look may send.
func forge(c *call) {
	verb := func(i int) string {
		if i < len(c.operands) {
			return c.operands[i].text
		}
		return ""
	}
	looksOnly := slices.Contains([]string{"", "view", "list", "status", "diff", "checks", "checkout", "clone", "download", "watch"}, verb(1)) || verb(0) == "search"
	if verb(0) == "api" {
		looksOnly = !c.has("-f -F --field --raw-field --input -X --method")
	}
	if !looksOnly {
		c.part.Effects |= guard.Send
	}
	if verb(0) == "gist" || verb(0) == "release" {
		c.useAll(c.operands[min(2, len(c.operands)):], guess)
	}
	for _, value := range c.values("-F --field -f") {
		if strings.Contains(value.text, "=") {
			c.use(value, data)
		} else {
			c.use(value, uploads)
		}
	}
}
