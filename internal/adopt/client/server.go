package client

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// URLKeys are the clients' names for a remote server's address.
var URLKeys = []string{"url", "httpUrl", "serverUrl"}

// Server is one entry of a client's settings.
type Server struct {
	Name string
	*source.Node
}

// Command returns the program and its arguments, or nil for a remote server.
func (s Server) Command() []string {
	if s.First("command") == nil {
		return nil
	}
	words := []string{s.Get("command").Scalar()}
	for _, arg := range s.Get("args").Elements() {
		words = append(words, arg.Scalar())
	}
	return words
}

// IsOff reports whether the entry is disabled.
func (s Server) IsOff() bool {
	return s.Get("disabled").IsTrue() || s.Get("enabled").Scalar() == "false"
}

// IsGateway reports whether the entry already starts Dogwood.
func (s Server) IsGateway() bool {
	words := s.Command()
	return slices.Contains(words, "serve") && slices.Contains(words, "--stdio") && (slices.Contains(words, "--upstream") ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(path.Base(word), "dogwood") }))
}

var clientVariable = lazy.Regexp(`\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}`)

// Expand fills in ${...} as the client would. What only the client knows, such as an input, is left empty.
func (f *File) Expand(text string) string {
	if f.IsCodex() {
		return text
	}
	return clientVariable.ReplaceAllStringFunc(text, func(match string) string {
		found := clientVariable.FindStringSubmatch(match)
		switch name, otherwise := found[1], found[2]; {
		case name == "workspaceFolder":
			return f.Project()
		case name == "userHome":
			home, _ := os.UserHomeDir() // Without a home folder the path is wrong, and the server reports that.
			return home
		case name == "pathSeparator" || name == "/":
			return string(os.PathSeparator)
		case os.Getenv(name) != "":
			return os.Getenv(name)
		default:
			return otherwise
		}
	})
}
