package upstream

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// shortestSecret keeps values such as "1" or "true" from being blanked out of every message.
const shortestSecret = 6

var credentialName = lazy.Regexp(`(?i)auth|key|token|secret|pass|cookie|credential`)

// secrets lists what a server might echo in an error and nobody should read: the
// values of variables, and credentials that are written out in the settings.
func secrets(config settings.Upstream) []string {
	address, named, texts := parts(config)
	var found []string
	for name, text := range named {
		texts = append(texts, text)
		if value, _ := settings.ExpandVariables(text); credentialName.MatchString(name) {
			found = append(found, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer "
		}
	}
	for _, text := range append(texts, address) {
		found = append(found, settings.VariableValues(text)...)
	}
	address, _ = settings.ExpandVariables(address)
	if parsed, err := url.Parse(address); err == nil {
		password, _ := parsed.User.Password()
		found = append(found, password)
		for name, values := range parsed.Query() {
			if credentialName.MatchString(name) {
				found = append(found, values...)
			}
		}
	}
	for i, secret := range found {
		found[i] = strings.TrimSpace(secret) // Secrets are trimmed when they are sent.
	}
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortestSecret })
}

// addresses lists the ways in which a server may name itself.
func addresses(config settings.Upstream) []string {
	address, _, _ := parts(config)
	host, _ := settings.ExpandVariables(address)
	if parsed, err := url.Parse(host); err == nil && parsed.Host != "" {
		host = parsed.Host
	}
	name, _, err := net.SplitHostPort(host)
	if err != nil {
		name, host = host, ""
	}
	if !strings.ContainsAny(name, ".:") { // A bare name such as "orders" is also an ordinary word, so it is not hidden.
		name = ""
	}
	return slices.DeleteFunc([]string{host, name}, func(text string) bool { return text == "" })
}

// parts returns an upstream's address, its headers or environment, and its command.
func parts(config settings.Upstream) (address string, named map[string]string, command []string) {
	switch {
	case config.HTTP != nil:
		return config.HTTP.URL, config.HTTP.Headers, nil
	case config.GRPC != nil:
		return config.GRPC.Target, config.GRPC.Headers, nil
	case config.MCP.URL != "":
		return config.MCP.URL, config.MCP.Headers, nil
	}
	return "", config.MCP.Env, slices.Clone(config.MCP.Command)
}

func hide(text string, hidden []string) string {
	// The longest is replaced first. Otherwise a secret that is part of another would leave the rest of that one visible.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range hidden {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

func expandAll(texts map[string]string, set func(name, value string)) error {
	for name, text := range texts {
		value, err := settings.ExpandVariables(text)
		if err != nil {
			return err
		}
		set(name, value)
	}
	return nil
}
