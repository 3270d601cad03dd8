package upstream

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// splitArguments takes the arguments that are not in the path, and returns those for the query, and the body.
func splitArguments(call *runtime.Invocation, arguments jsonvalue.Object) (query jsonvalue.Object, body []byte, err error) {
	route, query, fields := &call.Tool.Upstream, jsonvalue.Object{}, jsonvalue.Object{}
	for name, value := range arguments {
		if route.InBody(name) {
			fields[name] = value
		} else if !slices.ContainsFunc(route.Headers, func(h contract.Header) bool { return h.Argument == name }) {
			query[name] = value
		}
	}
	if route.OmitDefaults {
		var sent any = jsonvalue.Object{}
		if len(bytes.TrimSpace(call.Sent)) > 0 {
			if sent, err = jsonvalue.Parse(call.Sent); err != nil {
				return nil, nil, unsent{err}
			}
		}
		fields = onlySent(fields, sent).(jsonvalue.Object)
	}
	if content, isWhole := fields[route.Body]; isWhole && route.Body != "" {
		body, err = encodeBody(route, content)
	} else if route.HasFields() {
		body, err = encodeBody(route, fields)
	}
	return query, body, err
}

// onlySent returns a checked value without the defaults that were filled in.
func onlySent(checked, sent any) any {
	switch checked := checked.(type) {
	case jsonvalue.Object:
		fields, _ := sent.(jsonvalue.Object)
		kept := jsonvalue.Object{}
		for name, value := range checked {
			if own, wasSent := fields[name]; wasSent {
				kept[name] = onlySent(value, own)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(checked))
		for i, item := range checked {
			kept[i] = onlySent(item, jsonvalue.ValueAt(sent, []string{strconv.Itoa(i)}))
		}
		return kept
	}
	return checked
}

// encodeBody encodes a body as the contract says. It returns nil for a form with no fields.
func encodeBody(route *contract.Upstream, content any) ([]byte, error) {
	switch route.Encoding {
	case "":
		return jsonvalue.Encode(content), nil
	case contract.Text:
		if text, isText := content.(string); isText {
			return []byte(text), nil
		}
		return nil, unsendable(runtime.ParamInvalid, "Set %s to a string, which is sent as it is.", route.Body)
	}
	fields, isObject := content.(jsonvalue.Object)
	if !isObject && content != nil {
		return nil, unsendable(runtime.ParamInvalid, "Set %s to an object, whose fields are sent as a form.", route.Body)
	}
	body := form{brackets: route.Encoding == contract.FormBrackets}
	err := body.addAll(fields)
	return body.text, err
}
