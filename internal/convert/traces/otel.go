package traces

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// span is an OpenTelemetry span in the format of any exporter: OTLP, an SDK's console exporter, Jaeger or Phoenix.
type span struct {
	traceID, spanID string
	parentID        string
	name            string
	start           time.Time
	duration        time.Duration
	ok, failed      bool
	attributes      fields
	events          []fields
	mayHoldState    bool // it is a root whose output may be a graph's state, with all its messages
}

var (
	traceIDKeys = []string{"traceId", "trace_id", "traceID", "context.trace_id"}
	spanIDKeys  = []string{"spanId", "span_id", "spanID", "context.span_id"}
)

func readSpan(object fields) span {
	ids := object
	if !ids.has(spanIDKeys...) {
		ids = object.object("context")
	}
	s := span{
		traceID:    hexID(ids.text(traceIDKeys...)),
		spanID:     hexID(ids.text(spanIDKeys...)),
		parentID:   hexID(parentID(object)),
		name:       object.text("name", "operationName"),
		attributes: readAttributes(object.first("attributes", "tags")),
		events:     object.objects("events", "span_events"),
	}
	for name, value := range object { // A table of spans has a column for each attribute.
		if name, ok := strings.CutPrefix(name, "attributes."); ok {
			s.attributes[name] = value
		}
	}
	if kind := object.first("span_kind"); kind != nil && !s.attributes.has(openInferenceKind) {
		s.attributes[openInferenceKind] = kind
	}
	s.time(object.time("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"), object.time("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
	if micros, err := strconv.ParseUint(object.text("duration"), 10, 48); err == nil && object.has("operationName") {
		s.duration = time.Duration(micros) * time.Microsecond
	}
	for _, code := range []string{object.object("status").text("code", "status_code"), object.text("status_code", "status"), s.attributes.text("otel.status_code")} {
		code = strings.TrimSuffix(strings.ToUpper(code), ".0") // A data frame writes 1 as 1.0.
		s.ok = s.ok || code == "1" || strings.HasSuffix(code, "OK")
		s.failed = s.failed || code == "2" || strings.HasSuffix(code, "ERROR")
	}
	s.failed = s.failed || s.attributes.has("error.type") || s.attributes.isTrue("error")
	return s
}

func (s *span) time(start, end time.Time) {
	if s.start = start; !start.IsZero() && end.After(start) {
		s.duration = end.Sub(start)
	}
}

func parentID(object fields) string {
	for _, reference := range object.objects("references") {
		if reference.text("refType") == "CHILD_OF" {
			return reference.text(spanIDKeys...)
		}
	}
	return object.text("parentSpanId", "parent_span_id", "parentSpanID", "parentId", "parent_id")
}

// hexID spells an id as tracing tools show it. Protobuf's JSON has it in base64.
func hexID(id string) string {
	if bytes, err := base64.StdEncoding.DecodeString(id); err == nil && strings.HasSuffix(id, "=") {
		return hex.EncodeToString(bytes)
	}
	return strings.TrimPrefix(id, "0x")
}

// readAttributes reads a plain map, or a list of keys and values.
func readAttributes(raw jsonvalue.Raw) fields {
	attributes := asFields(raw)
	if attributes == nil {
		attributes = fields{}
	}
	for _, pair := range asObjects(raw) {
		attributes[pair.text("key")] = anyValue(pair["value"], 0)
	}
	// Phoenix nests the dotted names: {"tool": {"name": ...}}.
	for _, name := range []string{"tool", "input", "output", "session", "user", "llm", "openinference", "openinference.span"} {
		for inner, value := range attributes.object(name) {
			attributes[name+"."+inner] = value
		}
	}
	return attributes
}

// anyValue turns OTLP's tagged value into plain JSON.
func anyValue(raw jsonvalue.Raw, depth int) jsonvalue.Raw {
	tagged := asFields(raw)
	if tagged == nil || depth > jsonvalue.MaxDepth {
		return raw
	}
	if whole := tagged.first("intValue", "int_value"); whole != nil {
		return unquoted(whole)
	}
	var parts []string
	if list := tagged.object("arrayValue", "array_value"); list != nil {
		for _, item := range asList(list["values"]) {
			parts = append(parts, string(anyValue(item, depth+1)))
		}
		return jsonvalue.Raw("[" + strings.Join(parts, ",") + "]")
	}
	if object := tagged.object("kvlistValue", "kvlist_value"); object != nil {
		for _, pair := range object.objects("values") {
			if pair.has("value") {
				parts = append(parts, string(jsonvalue.Quote(pair.text("key")))+":"+string(anyValue(pair["value"], depth+1)))
			}
		}
		return jsonvalue.Raw("{" + strings.Join(parts, ",") + "}")
	}
	if scalar := tagged.first("stringValue", "string_value", "boolValue", "bool_value", "doubleValue", "double_value", "bytesValue"); scalar != nil {
		return scalar
	}
	return jsonvalue.Raw("null")
}

// event returns the attributes of the span's first event with this name.
func (s span) event(name string) fields {
	for _, event := range s.events {
		if event.text("name", "event_name") == name {
			return readAttributes(event["attributes"])
		}
	}
	return nil
}
