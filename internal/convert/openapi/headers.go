package openapi

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var (
	// callersHeader matches the headers that hold credentials or identify the caller. A model must never choose their
	// values.
	callersHeader = lazy.Regexp(`(?i)auth|token|key|secret|passw|signature|cookie|session|user|tenant|account|org|role|behalf|impersonat|forwarded|override|^from$`)
	// harmlessHeader matches the optional headers that become arguments. Others are left out, since their effect is
	// unknown.
	harmlessHeader = lazy.Regexp(`(?i)^(if-.*|range|prefer|accept-language)$`)
)

// addHeader gives a header parameter a fixed text, or an argument, and reports whether it did either.
func (api *document) addHeader(args *arguments, route *Route, parameter *source.Node) bool {
	name, required := parameter.Get("name").Scalar(), parameter.Get("required").IsTrue()
	if parameter.Get("in").Scalar() != "header" || callersHeader.MatchString(name) || api.credentials[strings.ToLower(name)] || !contract.MaySetHeader(name) {
		return false
	}
	resolved, _ := api.resolve(parameter.Get("schema")) // A broken reference is reported when it is converted.
	constant := resolved.First("const", "default")
	if choices := resolved.Get("enum").Elements(); len(choices) == 1 {
		constant = choices[0]
	}
	isProtocol := strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type") || strings.Contains(strings.ToLower(name), "version")
	switch {
	case constant.Scalar() != "" && (isProtocol || required && resolved.Get("default") == nil):
		route.setHeader(name, constant.Scalar())
	case strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type"): // OpenAPI says to ignore these.
	case (required || harmlessHeader.MatchString(name)) && args.properties.Get(name) == nil && !api.mayBe(resolved, "object") && !api.fixed(name):
		route.setHeader(name, "{"+name+"}")
		args.add(name, resolved.Without("default"), parameter, required)
	default:
		return false
	}
	return true
}

func (api *document) fixed(header string) bool {
	return slices.ContainsFunc(api.given, func(name string) bool { return strings.EqualFold(name, header) })
}

// noteCredential adds a security scheme's header to those that the user must give.
func (api *document) noteCredential(scheme *source.Node) {
	name := "Authorization"
	if scheme.Get("type").Scalar() == "apiKey" {
		name = scheme.Get("name").Scalar()
	}
	if api.credentials[strings.ToLower(name)] = true; scheme.Get("in").Scalar() != "query" && !api.fixed(name) {
		api.headers[name] = true
	}
}
