package shell

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// developerTools are package managers, build tools and the clients of clouds and containers.
// Their operands are guessed at, but their global options and what they run or send are known.
func developerTools() table {
	sends, prose := &program{does: guard.Send}, &program{rest: text}
	runs := func(o options) *program { return &program{wraps: true, options: o} }
	inContainer := &program{wraps: true, skips: 1, then: container, options: options{
		"-e --env -u --user -w --workdir -p --publish --name --network --platform --label -c --container -n --namespace": text,
		"-v --volume --mount": guess, "--env-file": reads, "--entrypoint": text, "-i -t -d -T --rm --detach --interactive --tty --privileged --init": flag,
	}}
	containers := table{"run exec create": inContainer, "push": sends}
	compose := &program{options: options{"-f --file --env-file": reads, "-p --project-name --profile": text}, subcommands: containers}
	testing := options{"-k -m -t --grep --testNamePattern -run --ignore --deselect": text}
	return table{
		"npm pnpm yarn bun": {
			options:     options{"--prefix -C --dir --cwd": folder, "--workspace --filter -F --registry --loglevel": text, "-e --eval": code},
			subcommands: table{"exec x dlx": packageRunner(), "publish": sends, "view info show search why ls list outdated": prose},
		},
		"uv poetry pipenv pdm hatch rye pipx pixi": {
			options: options{"--directory -C": folder, "--project": looks},
			subcommands: table{"publish": sends, "run": runs(options{
				"--with --python -p --extra --group --package --project --spec": text, "--directory": folder, "--env-file": reads, "-m -q --frozen --locked --no-sync --no-project": flag,
			})},
		},
		"conda mamba micromamba": {subcommands: table{"run": runs(options{"-n --name -p --prefix": text, "--cwd": folder, "--no-capture-output": flag})}},
		"bundle rbenv pyenv nvm": {subcommands: table{"exec": runs(nil)}},
		"cargo":                  {options: options{"-C": folder, "--config -Z --color": text}, subcommands: table{"publish": sends}, then: cargo},
		"go":                     {options: options{"-C": folder, "-run -bench -skip": text}, then: goTool},
		"make gmake just ninja":  {options: options{"-C --directory": folder, "-f --file --makefile --justfile": reads}},
		"twine gem":              {subcommands: table{"upload push": sends}},

		"pytest jest vitest mocha tox":                 {options: testing},
		"pip apt apt-get apk dnf yum brew dpkg pacman": {},
		"systemctl service":                            prose,
		// Only its own subcommands change a workspace, and a policy can name those.
		"dogwood": {rest: reads, options: options{"-C --dir": looks, "--config --format": text}, subcommands: table{"fmt": {rest: edits}}},

		"docker podman nerdctl": {
			options:     options{"-H --host --context --config -l --log-level": text},
			subcommands: table{"run exec create": inContainer, "push": sends, "compose": compose, "container image": {subcommands: containers}},
		},
		"docker-compose": compose,
		"kubectl oc helm": {
			options:     options{"-n --namespace --context --kube-context --cluster -s --server --as": text, "--kubeconfig": looks},
			subcommands: table{"exec": inContainer, "cp": sends},
		},
		"terraform tofu": {options: options{"-chdir": folder}},
		"aws gcloud gsutil az": {options: options{"--profile --region --output --endpoint-url --project --query": text}, then: func(c *call) {
			c.useOperands()
			for _, operand := range c.operands {
				if uploadVerb.MatchString(operand.text) {
					c.part.Effects |= guard.Send
				}
			}
		}},
	}
}

var uploadVerb = lazy.Regexp(`^(cp|mv|sync|rsync|publish|invoke|(upload|put|send)(-.*)?)$`)

// cargo may be given its toolchain first, as in cargo +nightly publish.
func cargo(c *call) {
	if len(c.operands) > 1 && strings.HasPrefix(c.operands[0].text, "+") {
		if c.part.Subcommand = shown(c.operands[1].text); c.part.Subcommand == "publish" {
			c.part.Effects |= guard.Send
		}
	}
	c.useOperands()
}

// container judges what runs in a container as if it ran here, since the project is often mounted in it.
func container(c *call) {
	c.env = &world{}
	if entry := c.values("--entrypoint"); len(entry) > 0 {
		// What follows the image is for this program, and may have been taken for options.
		at := len(c.args)
		if len(c.operands) > 0 {
			at = slices.Index(c.args, c.operands[0]) + 1
		}
		c.inner = [][]word{slices.Concat(entry[:1], c.args[at:])}
	}
	wrap(c)
}
