package shell

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// toolVariables name the folders in which languages keep their programs and libraries.
var toolVariables = strings.Fields("GOPATH GOROOT GOBIN GOMODCACHE JAVA_HOME ANDROID_HOME CARGO_HOME VIRTUAL_ENV CONDA_PREFIX NVM_DIR")

// namedFolder returns a stand-in such as /$GOPATH/ for a folder whose purpose is known and whose place is not.
// A policy can judge a read under it by the file's name. A write there still counts as computed.
func namedFolder(name string) word { return word{text: "/$" + name + "/", match: standIn} }

func inNamedFolder(text string) bool { return strings.HasPrefix(text, "/$") }

// goTool knows the commands of go that print a folder.
func goTool(c *call) {
	c.useOperands()
	switch args := joined(c.args).text; {
	case len(c.args) == 2 && c.args[0].text == "env" && slices.Contains(toolVariables, c.args[1].text):
		c.out.text = new(c.scalar(c.w, c.args[1].text))
	case strings.HasPrefix(args, "list -m -f {{.Dir}} ") && len(c.args) == 5:
		c.out.text = new(namedFolder("GOMODCACHE"))
	}
}

// commitID stands in for the id of a commit. A command that fails prints none.
var commitID = word{text: "0000000", match: standIn, mayBeEmpty: true}

var (
	headOnly    = lazy.Regexp(`^rev-parse (--short )?HEAD[~^\d]*$`)
	commitRange = lazy.Regexp(`^0000000\.\.\.?\w[\w/~^-]*$`)
)

func gitRevParse(c *call) {
	switch args := joined(c.args).text; {
	case args == "rev-parse --show-toplevel": // This need not be the project's folder, since repositories can be nested.
		c.out.text = new(namedFolder("REPOSITORY"))
	case headOnly.MatchString(args):
		c.out.text = new(commitID)
	}
}

func gitMergeBase(c *call) {
	if len(c.part.Flags) == 0 && !c.mayShift {
		c.out.text = new(commitID)
	}
}
