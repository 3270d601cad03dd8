package upstream

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// shortestSecret keeps values such as "1" or "true" from being blanked out of every message.
const shortestSecret = 6

var credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|credential`)

// secrets lists what a server might echo in an error and nobody should read: the
// values of variables, and credentials that are written out in the settings.
func secrets(settings workspace.Upstream) []string {
	address, named, texts := parts(settings)
	var found []string
	for name, text := range named {
		texts = append(texts, text)
		if value, _ := workspace.ExpandVariables(text); credentialName.MatchString(name) {
			found = append(found, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer "
		}
	}
	for _, text := range append(texts, address) {
		found = append(found, workspace.VariableValues(text)...)
	}
	address, _ = workspace.ExpandVariables(address)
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
		found[i] = strings.TrimSpace(secret) // as it is sent
	}
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortestSecret })
}

// addresses lists the ways in which a server may name itself.
func addresses(settings workspace.Upstream) []string {
	address, _, _ := parts(settings)
	host, _ := workspace.ExpandVariables(address)
	if parsed, err := url.Parse(host); err == nil && parsed.Host != "" {
		host = parsed.Host
	}
	name, _, err := net.SplitHostPort(host)
	if err != nil {
		name, host = host, ""
	}
	if !strings.ContainsAny(name, ".:") { // A name such as "orders" is also a word.
		name = ""
	}
	return slices.DeleteFunc([]string{host, name}, func(text string) bool { return text == "" })
}

// parts returns an upstream's address, its headers or environment, and its command.
func parts(settings workspace.Upstream) (address string, named map[string]string, command []string) {
	switch {
	case settings.HTTP != nil:
		return settings.HTTP.URL, settings.HTTP.Headers, nil
	case settings.GRPC != nil:
		return settings.GRPC.Target, settings.GRPC.Headers, nil
	case settings.MCP.URL != "":
		return settings.MCP.URL, settings.MCP.Headers, nil
	}
	return "", settings.MCP.Env, slices.Clone(settings.MCP.Command)
}

func hide(text string, hidden []string) string {
	// The longest goes first, or one that is part of another would leave the rest showing.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range hidden {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

func expandAll(texts map[string]string, set func(name, value string)) error {
	for name, text := range texts {
		value, err := workspace.ExpandVariables(text)
		if err != nil {
			return err
		}
		set(name, value)
	}
	return nil
}
