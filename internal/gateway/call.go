package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Bounds on context_tags, which go into every record of a call.
const (
	maxTags     = 32
	maxTagValue = 1024 // bytes
)

// sessionOf returns a request's session id. A session in the token takes precedence over one that the request names.
func sessionOf(who identity.Identity, named string, header http.Header) string {
	return cmp.Or(who.Session, named, header.Get("X-Dogwood-Session"))
}

// completeCall adds the caller's identity and the request's headers to a call, and checks the limits on its ids and tags.
// Every front end uses it.
func completeCall(call *decide.Call, who identity.Identity, header http.Header) error {
	call.Caller = who.Caller
	call.SessionID = sessionOf(who, call.SessionID, header)
	call.TraceID = cmp.Or(call.TraceID, header.Get("X-Trace-Id"))
	call.Traceparent = cmp.Or(call.Traceparent, header.Get("Traceparent"))
	if traceID := traceOf(call.Traceparent); traceID != "" {
		call.TraceID = cmp.Or(call.TraceID, traceID)
	} else {
		call.Traceparent = "" // The W3C standard says to ignore a malformed traceparent.
	}
	if len(call.Arguments) == 0 || call.Arguments.Kind() == 'n' {
		call.Arguments = jsonvalue.Raw("{}")
	}
	return cmp.Or(
		identity.CheckID("the tool's name", call.Tool), identity.CheckID("tool_version", call.Version),
		identity.CheckID("session_id", call.SessionID), identity.CheckID("trace_id", call.TraceID),
		identity.CheckID("request_id", call.RequestID), checkTags(call.Tags),
	)
}

var traceparent = lazy.Regexp(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// traceOf returns the trace id in a W3C traceparent, or "".
func traceOf(parent string) string {
	if !traceparent.MatchString(parent) || strings.Trim(parent[3:35], "0") == "" || strings.Trim(parent[36:52], "0") == "" {
		return ""
	}
	return parent[3:35]
}

func checkTags(tags map[string]string) error {
	if len(tags) > maxTags {
		return fmt.Errorf("context_tags is past the limit of %d tags", maxTags)
	}
	for name, value := range tags {
		if err := identity.CheckID("a tag's name", name); err != nil {
			return err
		}
		if len(value) > maxTagValue {
			return fmt.Errorf("the tag %q is past the limit of %d bytes", name, maxTagValue)
		}
	}
	return nil
}
