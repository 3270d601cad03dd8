package upstream

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// makeStateless adds the fields and headers that the stateless revision requires on every request.
func (s *session) makeStateless(r *request) {
	if r.params == nil {
		r.params = jsonvalue.Object{}
	}
	given, _ := r.params["_meta"].(jsonvalue.Object)
	meta, capabilities := withoutKeys(given), s.clientCapabilities()
	if r.params["_meta"] = meta; r.call != nil {
		if capabilities = r.call.Capabilities; r.call.LogLevel != "" {
			meta["io.modelcontextprotocol/logLevel"] = r.call.LogLevel
		}
	}
	meta["io.modelcontextprotocol/protocolVersion"] = statelessRevision
	meta["io.modelcontextprotocol/clientInfo"] = s.clientInfo()
	meta["io.modelcontextprotocol/clientCapabilities"] = s.offer(capabilities)
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set("Mcp-Method", r.method)
	if name, ok := cmp.Or(r.params["name"], r.params["uri"]).(string); ok {
		r.header.Set("Mcp-Name", headerValue(name))
	}
}

// mirrorArguments copies into headers the arguments that the server's schema
// marks with x-mcp-header, without which a stateless server refuses the call.
func mirrorArguments(header http.Header, schema, value any) {
	keywords, _ := schema.(jsonvalue.Object)
	if name, ok := keywords["x-mcp-header"].(string); ok {
		if number, ok := value.(jsonvalue.Number); ok {
			value = string(jsonvalue.Canonical(number))
		}
		if text, ok := scalarText(value); ok {
			header.Set("Mcp-Param-"+name, headerValue(text))
		}
	}
	properties, _ := keywords["properties"].(jsonvalue.Object)
	object, _ := value.(jsonvalue.Object)
	for name, item := range object {
		mirrorArguments(header, properties[name], item)
	}
}

// headerValue encodes a text in Base64 if a header cannot hold it unchanged.
func headerValue(text string) string {
	if printable(text) && text == strings.TrimSpace(text) && !strings.HasPrefix(text, "=?base64?") {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
