package traces

import (
	"cmp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Langfuse's observations and LangSmith's runs are spans under other names. They
// are given the attributes that OpenInference has for the same things.

// readAnySpan reads a span of any format, and reports whether the object is one.
func readAnySpan(object fields) (span, bool) {
	switch {
	case object.has("role"):
	case object.has("run_type") && object.has("id", "run_id"):
		return readRun(object), true
	case object.has("name", "operationName", "attributes") && (object.has(spanIDKeys...) || object.object("context").has(spanIDKeys...)):
		return readSpan(object), true
	case !object.has("id"):
	case object.has(traceIDKeys...) && object.has("type") && object.has("startTime", "start_time"):
		return readObservation(object), true
	case object.has("timestamp") && object.has("htmlPath", "html_path", "bookmarked", "observations"):
		return readObservation(object), true // A trace, which stands above its observations.
	}
	return span{}, false
}

func readObservation(object fields) span {
	metadata := asFields(unquoted(object["metadata"]))
	s := span{
		traceID:    cmp.Or(object.text(traceIDKeys...), object.text("id")),
		spanID:     object.text("id"),
		parentID:   object.text("parentObservationId", "parent_observation_id"),
		name:       object.text("name"),
		attributes: readAttributes(unquoted(metadata["attributes"])),
		failed:     object.text("level") == "ERROR",
		ok:         object.has("endTime", "end_time"),
	}
	s.time(object.time("startTime", "start_time", "timestamp"), object.time("endTime", "end_time"))
	s.describe(strings.Replace(object.text("type"), "GENERATION", "LLM", 1), object.first("input"), object.first("output"))
	s.attributes.add("session.id", object.first("sessionId", "session_id"))
	s.attributes.add("user.id", object.first("userId", "user_id"))
	if s.failed {
		s.attributes.add("output.value", object.first("statusMessage", "status_message"))
	}
	return s
}

func readRun(object fields) span {
	id := object.text("id", "run_id")
	s := span{
		traceID:    cmp.Or(object.text("trace_id"), id),
		spanID:     id,
		parentID:   object.text("parent_run_id"),
		name:       object.text("name"),
		attributes: fields{langSmithKind: object["run_type"]},
		failed:     object.text("error") != "" || object.text("status") == "error",
		ok:         object.text("status") == "success",
	}
	s.time(object.time("start_time"), object.time("end_time"))
	output := unquoted(object.first("outputs"))
	if wrapper := asFields(output); len(wrapper) <= 1 && wrapper != nil {
		if _, wrapped := wrapper["output"]; wrapped || len(wrapper) == 0 && s.failed {
			output = wrapper.first("output")
		}
	} else if wrapper == nil {
		output = object.first("outputs")
	}
	s.describe(object.text("run_type"), object.first("inputs"), output)
	s.attributes.add("output.value", object.first("error"))
	// The run's own session_id is its project.
	extra := asFields(unquoted(object["extra"]))
	metadata := asFields(unquoted(extra["metadata"]))
	if metadata == nil {
		metadata = object.object("metadata", "custom_metadata")
	}
	s.attributes.add("session.id", metadata.first(sessionKeys...))
	s.attributes.add("user.id", metadata.first("user_id", "userId"))
	s.attributes.add("tool_call.id", extra.first("tool_call_id"))
	return s
}

// describe gives the span a kind, an input and an output, unless its own attributes do.
func (s *span) describe(kind string, input, output jsonvalue.Raw) {
	if kind = strings.ToUpper(kind); kind == "TOOL" || kind == "LLM" {
		s.attributes[openInferenceKind] = jsonvalue.Quote(kind)
	}
	s.attributes.add("input.value", input)
	s.attributes.add("output.value", output)
	s.mayHoldState = s.parentID == ""
}
