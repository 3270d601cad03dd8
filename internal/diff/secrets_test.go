package diff

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func TestOldAndNewAreShownWithoutTheirSecrets(t *testing.T) {
	for text, shown := range map[string]string{
		`upstreams: [{name: a, mcp: {command: [files, /srv/N, --token, hunterN]}}]`:                        `["files","/srv/2","--token","***"]`,
		`upstreams: [{name: a, mcp: {command: [files, /srv/N, --api-key=hunterN]}}]`:                       `["files","/srv/2","--api-key=***"]`,
		`upstreams: [{name: a, mcp: {command: [remote, vN, -H, "Authorization: Basic hunterN"]}}]`:         `["remote","v2","-H","Authorization: ***"]`,
		`upstreams: [{name: a, mcp: {command: [sh, -c, "dbN --password hunterN"]}}]`:                       `["sh","-c","db2 --password ***"]`,
		`upstreams: [{name: a, mcp: {command: [db, "postgres://me:hunterN@dbN/shop"]}}]`:                   `["db","postgres://***@db2/shop"]`,
		`upstreams: [{name: a, mcp: {command: [files], env: {ROOT: /srv/N}}}]`:                             `/srv/2`,
		`upstreams: [{name: a, mcp: {command: [files], env: {DB_PASS: hunterN}}}]`:                         `***`,
		`upstreams: [{name: a, mcp: {command: [files], env: {API_TOKEN: "${TOKEN_N}"}}}]`:                  `${TOKEN_2}`,
		`upstreams: [{name: a, mcp: {url: "https://hN.example/s/hunterNaaaabbbbccccdddd/mcp?k=hunterN"}}]`: `https://h2.example/s/***/mcp?k=***`,
		`upstreams: [{name: a, http: {url: "https://h.example", headers: {X-Who: hunterN}}}]`:              `***`,
		`approvals: {webhook: "https://hN.example/hunterN"}`:                                               `https://h2.example/***`,
		`state: {url: "redis://:hunterN@hN"}`:                                                              `redis://***@h2`,
		`vars: {max_passengers: N}`:                                                                        `2`,
		`vars: {partner: {id: N, password: hunterN}}`:                                                      `{"id":2,"password":"***"}`,
	} {
		with := func(n string) files {
			return configured(strings.NewReplacer("KEN_N", "KEN_"+n, "KEN", "KEN", "N", n).Replace(text))
		}
		r := between(t, with("1"), with("2"))
		written := string(jsonvalue.Encode([]any{r.Changes[0].Message, r.Changes[0].Old})) + string(r.Accept(&workspace.Lock{}, "agreed").Encode())
		if r.Changes[0].New != shown || strings.Contains(written, "hunter") {
			t.Errorf("%s: got %s in %s", text, r.Changes[0].New, written)
		}
		if later := between(t, with("1"), with("3")); later.Changes[0].ID == r.Changes[0].ID {
			t.Errorf("%s: another value has the same id", text)
		}
	}
}
