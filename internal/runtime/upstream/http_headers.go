package upstream

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

var contentTypes = map[string]string{
	contract.Form: "application/x-www-form-urlencoded", contract.FormBrackets: "application/x-www-form-urlencoded", contract.Text: "text/plain; charset=utf-8",
}

// setToolHeaders adds the contract's headers.
// The upstream's settings take precedence, except for Content-Type, because the settings are shared by many tools.
func (d *httpDriver) setToolHeaders(header http.Header, call *runtime.Invocation) error {
	route := &call.Tool.Upstream
	if kind := contentTypes[route.Encoding]; kind != "" {
		header.Set("Content-Type", kind)
	}
	to, _ := d.target() // This cannot fail, because the request was built from the same target.
	for _, h := range route.Headers {
		text := h.Text
		if h.Argument != "" {
			value, err := headerText(h.Argument, call.Arguments[h.Argument])
			if err != nil {
				return err
			}
			if value == nil {
				continue
			}
			// HTTP would drop a space at either end, and so send what was not checked.
			if text = value.(string); strings.ContainsFunc(text, unicode.IsControl) || strings.Trim(text, " ") != text {
				return unsendable(runtime.ParamInvalid, "Set %s to one line, with no space at its ends.", h.Argument)
			}
		}
		switch _, isFixed := to.header[h.Name]; {
		case !isFixed || h.Name == "Content-Type":
			header[h.Name] = []string{text}
		case h.Argument != "": // Even the correct value is refused, or a model could use the tool to test guesses at a secret.
			return unsendable(runtime.ParamInvalid, "Leave out %.100s, which the tool's settings fix.", h.Argument)
		}
	}
	return nil
}

// headerText returns an argument as text, with commas in a list, or nil if there is nothing to send.
func headerText(name string, value any) (any, error) {
	if text, isScalar := scalarText(value); isScalar {
		return text, nil
	}
	return joinItems(name, value, ",")
}
