package diff

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const hidden = "***"

var (
	secretName = lazy.Regexp(`(?i:auth(orization)?|key|token|secret|pass(wd|word|phrase)?|pwd|cookie|credential|signature)[sS]?([^a-z]|$)`)
	// These hold the name of a secret, or where it is, or no secret at all.
	plainName = lazy.Regexp(`(?i)(_env|_file|_url|tokens|^rate_limit_key|tls\.key)$`)
	// A value that only names variables gives nothing away.
	onlyVariables = lazy.Regexp(`^((?i:bearer|basic|token) )?(\$\{\w+\}\W?)*$`)
	// These are --token=VALUE, Authorization: VALUE and password=VALUE, to the end of the text.
	labelled = lazy.Regexp(`(?is)((?:key|token|secret|pass|pwd|authorization|cookie|credential)\w*["']?\s*[=:]\s*|-[\w-]*(?:key|token|secret|pass)\w*\s+)(.+)`)
	address  = lazy.Regexp(`[a-zA-Z][\w+.-]*://[^\s"']+`)
	userInfo = lazy.Regexp(`^([^/]+//)([^/?#]*)@`)
	inQuery  = lazy.Regexp(`([?&][^=&]+=)([^&]+)`)
	longWord = lazy.Regexp(`[A-Za-z0-9+_]{20,}`)

	defaultMasks = output.New(output.Config{Redact: output.DefaultRedact})
)

// hideSecrets returns a key's value as a report or the lock may show it, given that value's text.
// Reports go to pull requests and CI logs, which more people read than the settings.
func hideSecrets(path string, n *source.Node, text string) string {
	if n.Absent() || text == `""` {
		return text
	}
	value := hideIn(path, n.Value())
	if text, isText := value.(string); isText {
		return strings.TrimSpace(text)
	}
	return string(jsonvalue.Canonical(value))
}

func hideIn(path string, value any) any {
	name := path[strings.LastIndexByte(path, '.')+1:]
	secret := secretName.MatchString(name) && !plainName.MatchString(path) || strings.Contains(path, ".headers.")
	switch value := value.(type) {
	case jsonvalue.Object:
		for name, item := range value {
			value[name] = hideIn(path+"."+name, item)
		}
	case []any:
		for i, item := range slices.Backward(value) {
			value[i] = hideIn(path, item)
			if flag, _ := value[max(0, i-1)].(string); i > 0 && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
				value[i] = hideIn(path+"."+flag, item)
			}
		}
	case jsonvalue.Number:
		if secret {
			return hidden
		}
	case string:
		switch u, err := url.Parse(value); {
		case slices.Contains([]string{"description", "fallback", "fix", "hint"}, name) && !strings.HasPrefix(path, "upstreams."):
			return value // The model reads it, so the reviewer must see all of it.
		case secret:
			return hideAll(value)
		case name == "webhook" && err == nil && u.Host != "": // Its path is the credential.
			return u.Scheme + "://" + u.Host + "/" + hidden
		}
		return hideInText(value)
	}
	return value
}

func hideAll(text string) string {
	if onlyVariables.MatchString(text) {
		return text
	}
	return hidden
}

func hideInText(text string) string {
	// second hides the text that the second group of a pattern matches.
	second := func(pattern lazy.Pattern, text, after string) string {
		return pattern.ReplaceAllStringFunc(text, func(match string) string {
			groups := pattern.FindStringSubmatch(match)
			return groups[1] + hideAll(groups[2]) + after
		})
	}
	text = address.ReplaceAllStringFunc(text, func(u string) string { return second(inQuery, second(userInfo, u, "@"), "") })
	text = longWord.ReplaceAllStringFunc(second(labelled, text, ""), func(word string) string {
		if strings.ContainsAny(word, "0123456789") && word != strings.ToUpper(word) { // Capitals alone name a variable.
			return hidden
		}
		return word
	})
	return defaultMasks.Text(text, output.Secrets{})
}
