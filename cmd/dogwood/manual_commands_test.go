package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dogwood-cli/dogwood/internal/cli"
)

// ownCommands lists the commands under one, less those that cobra brings.
func ownCommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() && cmd.Name() != "completion" {
			all = append(append(all, cmd), ownCommands(cmd)...)
		}
	}
	return all
}

const commandsIntroduction = `# Commands

` + generatedNotice + `
This page holds the ´--help´ of every command. All commands use the same exit codes.

| exit code | meaning |
|---|---|
| 0 | all is well |
| 1 | the command ran and found something, such as a failed test, a changed call or a denied call |
| 2 | the command could not run: a flag is wrong, a file is unusable, or there is nothing to check |

If the workspace does not load, ´lint´ and ´check´ exit with 1, and the other commands with 2. Results go to standard output.
Progress and logs go to standard error. Colour is used only on a terminal, and ´NO_COLOR´ turns it off. Paths on the command
line are relative to the current folder, even with ´-C´.

´dogwood --version´ prints the version. ´dogwood completion bash´ prints a completion script, and also takes ´zsh´, ´fish´ or
´powershell´. Every command takes ´--help´ and these flags:
`

var markdownText = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`)

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasAvailableFlags() {
		return ""
	}
	table := "\n| flag | default | meaning |\n|---|---|---|\n"
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name, byDefault := strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), ""
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			byDefault = "`" + flag.DefValue + "`"
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(name, "|", `\|`), byDefault, markdownText.Replace(usage))
	})
	return table
}

func commandsPage() string {
	root := cli.Tree()
	index, sections := "\n| command | does |\n|---|---|\n", ""
	for _, cmd := range ownCommands(root) {
		if cmd.HasSubCommands() && !cmd.HasAvailableLocalFlags() && cmd.Long == "" {
			continue // It has nothing to say that its commands do not.
		}
		name := strings.TrimPrefix(cmd.CommandPath(), "dogwood ")
		index += fmt.Sprintf("| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), markdownText.Replace(cmd.Short))
		sections += fmt.Sprintf("\n## %s\n\n`%s`\n\n%s.\n", name, strings.Replace(cmd.UseLine(), " [flags]", "", 1), markdownText.Replace(cmd.Short))
		if more := strings.TrimSpace(strings.TrimPrefix(cmd.Long, cmd.Short+".")); more != "" {
			sections += "\n```text\n" + more + "\n```\n"
		}
		sections += flagTable(cmd.LocalFlags())
		sections += "\n```sh\n" + regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, "") + "\n```\n"
	}
	return strings.ReplaceAll(commandsIntroduction, "´", "`") + flagTable(root.PersistentFlags()) + index + sections
}

func TestManualEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range append(ownCommands(cli.Tree()), cli.Tree()) {
		if !strings.Contains(cmd.Example, "dogwood ") || cmd.HasParent() && !strings.Contains(cmd.Example, cmd.Name()) {
			t.Errorf("%s --help has no example of it", cmd.CommandPath())
		}
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)(?:^\s*|\$ |[|&;] |\$\(|=\S* |run \./cmd/)dogwood (.*)`)
	commandWord = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+`)
	plainWord   = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// checkCommandLine says which command, flag or format in the words after "dogwood" does not exist.
// Words in capitals, brackets or alternatives stand for the reader's own.
func checkCommandLine(line string) error {
	cmd, words := cli.Tree(), commandWord.FindAllString(line, -1)
	for i := 0; i < len(words); i++ {
		word := strings.Trim(words[i], "[]();")
		switch {
		case slices.Contains([]string{"--", "|", ">", ">>", "<", "#", "&&", "||", "&"}, word):
			return nil
		case len(word) > 1 && word[0] == '-':
			cmd.InitDefaultHelpFlag()
			name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
			flag := cmd.Flag(name)
			if len(name) == 1 {
				flag = cmd.Flags().ShorthandLookup(name)
			}
			if flag == nil {
				return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), word)
			}
			if !joined && flag.NoOptDefVal == "" && i+1 < len(words) && !strings.HasPrefix(strings.TrimLeft(words[i+1], "["), "--") {
				i++
				value = words[i]
			}
			if name == "format" && plainWord.MatchString(value) && flag.Value.Set(value) != nil {
				return fmt.Errorf("%s has no format %s", cmd.CommandPath(), value)
			}
		case cmd.HasSubCommands() && !plainWord.MatchString(word):
			return nil
		case cmd.HasSubCommands():
			at := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == word })
			if at < 0 {
				return fmt.Errorf("%s has no command %s", cmd.CommandPath(), word)
			}
			cmd = cmd.Commands()[at]
		}
	}
	return nil
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	for _, wrong := range []string{"chek", "audit trail t-1", "-C x check --bass main", "lint -x", "test [--runs RE]", "lint --format csv"} {
		if checkCommandLine(wrong) == nil {
			t.Errorf("dogwood %s passes", wrong)
		}
	}
	checked := 0
	for _, page := range readManual(t) {
		var code []string
		for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(page.Prose, -1) {
			code = append(code, strings.ReplaceAll(span[1], "\n", " "))
		}
		for _, block := range page.Blocks {
			if block.Language == "sh" || block.Language == "console" {
				code = append(code, strings.ReplaceAll(block.Text, "\\\n", " "))
			}
		}
		for _, line := range commandLine.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			checked++
			if err := checkCommandLine(line[1]); err != nil {
				t.Errorf("%s: dogwood %s: %v", page.Path, line[1], err)
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d command lines", checked)
	}
}
