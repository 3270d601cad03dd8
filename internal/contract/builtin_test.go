package contract

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func TestAFileURIGivesEveryPathThatAServerCouldRead(t *testing.T) {
	for uri, want := range map[string]string{
		"wiki://home/.env":           `{}`,
		"file:///srv/a.txt":          `{"path":"/srv/a.txt"}`,
		"FILE://LocalHost/srv/.env":  `{"path":"/srv/.env"}`,
		"file:/srv/.env":             `{"path":"/srv/.env"}`,
		" fi\tle:///srv/.e\nnv":      `{"path":"/srv/.env"}`,
		"file:///C:/srv/.env":        `{"path":"C:/srv/.env"}`,
		"file://.env":                `{"path":".env"}`,
		"file://localhost.env":       `{"path":"localhost.env"}`,
		"file://src/.env":            `{"path":"/.env","raw_path":"src/.env"}`,
		"file:///srv/%2eenv":         `{"path":"/srv/.env","raw_path":"/srv/%2eenv"}`,
		"file:///100%/%C3%BC":        `{"path":"/100%/ü","raw_path":"/100%/%C3%BC"}`,
		"file:///srv/.env#L1":        `{"path":"/srv/.env","raw_path":"/srv/.env#L1"}`,
		`file:///srv\.env`:           `{"path":"/srv/.env","raw_path":"/srv\\.env"}`,
		"file:///srv/a.txt?/../.env": `{"path":"/srv/a.txt","raw_path":"/srv/a.txt?/../.env"}`,
	} {
		arguments := ResourceArguments(uri)
		if delete(arguments, "uri"); string(jsonvalue.Encode(arguments)) != want {
			t.Errorf("%q: got %s, want %s", uri, jsonvalue.Encode(arguments), want)
		}
	}
}
