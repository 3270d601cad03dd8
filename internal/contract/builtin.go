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

// The MCP methods for which each MCP upstream has a built-in contract. A resource or a
// prompt is read by a call of it, so the same checks, masks and records apply as to a tool.
const (
	ReadResource = "resources/read"
	GetPrompt    = "prompts/get"
)

// BuiltInName is how policies, tests and records name a built-in contract.
func BuiltInName(upstream, method string) string { return upstream + "/" + method }

// BuiltInFile stands for the file of a built-in contract.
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
	// These are defaults, so that a match document can set them. A client may load a
	// resource as a page or a file, where a part of it is worse than none.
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
	// A URL parser drops these before it reads anything.
	unseen = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// ResourceArguments returns the arguments of the call that reads a URI. A file's path is
// one of them. Some servers parse the URI and others only cut its scheme off, so if that
// gives another path, raw_path holds it, and both are judged.
func ResourceArguments(uri string) jsonvalue.Object {
	arguments := jsonvalue.Object{"uri": uri}
	if !fileScheme.MatchString(unseen.Replace(uri)) {
		return arguments
	}
	raw := fileScheme.ReplaceAllString(unseen.Replace(uri), "$2")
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

// percentEscape is undone one at a time, since a stray % fails no server's reading.
var percentEscape = lazy.Regexp(`%[0-9A-Fa-f]{2}`)
