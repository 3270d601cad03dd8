package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// format is the value of --format.
type format struct {
	name    string
	choices []string
}

// gateFormats are the formats that the gates have beside text and json.
var gateFormats = []string{"junit", "sarif", "github", "markdown"}

// formatFlag gives a command --format, with text, json and any more.
func formatFlag(cmd *cobra.Command, more ...string) *format {
	f := &format{name: "text", choices: append([]string{"text", "json"}, more...)}
	cmd.Flags().Var(f, "format", "output format: "+strings.Join(f.choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "string" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}
