package contract

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Each MCP upstream has a built-in contract for each of these methods. Reading a resource or a prompt is a call of
// that contract, so it gets the same checks, masks and records as a tool's call.
const (
	ReadResource = "resources/read"
	GetPrompt    = "prompts/get"
)

// BuiltInName is how policies, tests and records name a built-in contract.
func BuiltInName(upstream, method string) string { return upstream + "/" + method }

// BuiltInFile is the file name in the positions of a built-in contract.
const BuiltInFile = "(built in)"

var builtIns = map[string]string{
	ReadResource: `
description: Reads one of the server's resources.
input_schema: {type: object, required: [uri], properties: {uri: {type: string}, path: {type: string}, raw_path: {type: string}}}
paths: [path, raw_path]`,
	GetPrompt: `
description: Gets one of the server's prompts.
input_schema: {type: object, required: [name], properties: {name: {type: string}, arguments: {type: object, additionalProperties: {type: string}}}}`,
}

// LoadBuiltIn is Load for one of an MCP upstream's built-in contracts.
func (l *Loader) LoadBuiltIn(upstream, method string, matches []*Match) (*Contract, []*Match, source.Diagnostics) {
	text := fmt.Sprintf("name: %q\nversion: 1\npermission: read\nupstream: %q%s", BuiltInName(upstream, method), upstream, builtIns[method])
	file, _ := source.Read(BuiltInFile, strings.NewReader(text))
	documents, _ := source.Parse(file)
	c, applied, problems := l.Load(documents[0], matches)
	c.BuiltIn = method
	// These defaults apply only if no match document sets the key. The token limit is very high because a client may
	// load a resource as a page or a file, and a truncated one is worse than none.
	if c.Node.Get("output").Get("max_tokens").Absent() {
		c.Masking.MaxTokens = 1 << 24
		c.Filter = output.New(c.Masking)
	}
	if c.Node.Get("timeout").Absent() {
		c.Timeout, c.MaxTimeout = time.Minute, max(time.Minute, c.MaxTimeout)
	}
	return c, applied, problems
}

var (
	fileScheme  = lazy.Regexp(`(?i)^[\x00- ]*file:(//(?:localhost(/))?)?`)
	driveLetter = lazy.Regexp(`^/[A-Za-z]:/`)
	// A URL parser removes tabs and line breaks before it reads anything.
	withoutTabsAndBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// ResourceArguments returns the arguments of the call that reads a URI. For a file URI they include its path. Some
// servers parse the URI and others only cut off its scheme. If the two ways give different paths, raw_path holds the
// second, and both are checked.
func ResourceArguments(uri string) jsonvalue.Object {
	arguments := jsonvalue.Object{"uri": uri}
	if !fileScheme.MatchString(withoutTabsAndBreaks.Replace(uri)) {
		return arguments
	}
	raw := fileScheme.ReplaceAllString(withoutTabsAndBreaks.Replace(uri), "$2")
	parsed := strings.ReplaceAll(strings.TrimRight(raw, " "), `\`, "/")
	if end := strings.IndexAny(parsed, "?#"); end >= 0 {
		parsed = parsed[:end]
	}
	if slash := strings.Index(parsed, "/"); slash > 0 {
		parsed = parsed[slash:] // What comes before is a host.
	}
	parsed = percentEscape.ReplaceAllStringFunc(parsed, func(escape string) string {
		character, _ := url.PathUnescape(escape)
		return character
	})
	for name, path := range map[string]string{"path": parsed, "raw_path": raw} {
		if driveLetter.MatchString(path) {
			path = path[1:]
		}
		arguments[name] = strings.ToValidUTF8(path, "\uFFFD")
	}
	if arguments["path"] == arguments["raw_path"] {
		delete(arguments, "raw_path")
	}
	return arguments
}

// percentEscape matches one escape. Escapes are decoded one by one, because a stray % would make url.PathUnescape
// fail on the whole path, which servers do not do.
var percentEscape = lazy.Regexp(`%[0-9A-Fa-f]{2}`)
