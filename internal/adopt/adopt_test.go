package adopt

import (
	"context"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const secret = "hunter2hunter2"

func newServer(tools ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	for _, name := range tools {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Does it."}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}
	return server
}

// TestMain is also the server that the clients' files start, which needs its key.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "server" {
		os.Exit(m.Run())
	}
	if !slices.Contains(os.Args, secret) || newServer("search", "local").Run(context.Background(), &mcp.StdioTransport{}) != nil {
		os.Exit(1)
	}
}

// project is a client's file, an empty folder for a workspace, and a remote server.
type project struct {
	*testing.T
	top, file, dir string
}

func newProject(t *testing.T, name, text string) *project {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer("search", "remote") }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			http.Error(w, "who is it", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)
	p := &project{T: t, top: t.TempDir()}
	p.file, p.dir = filepath.Join(p.top, name), filepath.Join(p.top, "rules")
	t.Setenv("HOME", filepath.Join(p.top, "home"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(p.top, "home"))
	t.Setenv("REMOTE_TOKEN", secret)
	p.write(name, strings.NewReplacer("PROGRAM", os.Args[0], "ADDRESS", remote.URL, "SECRET", secret).Replace(text))
	p.write("rules/README.md", "")
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	p.must(os.MkdirAll(filepath.Dir(filepath.Join(p.top, name)), 0o755))
	p.must(os.WriteFile(filepath.Join(p.top, name), []byte(text), 0o600))
}

// files returns every file and folder, by path.
func (p *project) files() map[string]string {
	files := map[string]string{}
	p.must(filepath.WalkDir(p.top, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func (p *project) client() *client.File {
	file, err := client.Read(p.file)
	p.must(err)
	return file
}

func (p *project) load() *workspace.Workspace {
	ws, problems := workspace.Load(p.dir, nil)
	p.must(problems.Err())
	return ws
}

func (p *project) plan() *Plan {
	plan, err := Prepare(p.Context(), p.client(), p.load(), Options{Program: "/bin/dogwood"})
	p.must(err)
	return plan
}

func (p *project) undo() {
	plan, err := PrepareUndo(p.client())
	p.must(err)
	p.must(plan.Apply())
}

const claude = `{
  "theme": 1.50,
  "mcpServers": {
    "near": {
      "command": "PROGRAM",
      "args": [
        "server",
        "SECRET"
      ],
      "env": {
        "API_KEY": "SECRET"
      }
    },
    "broken": {"command": "PROGRAM", "args": ["server"]},
    "far": {"type": "http", "url": "ADDRESS/mcp?key=SECRET", "headers": {"Authorization": "Bearer SECRET"}}
  }
}
`

var clientFiles = map[string]string{
	".mcp.json":    claude,
	"windows.json": "\uFEFF" + strings.ReplaceAll(claude, "\n", "\r\n"),
	".vscode/mcp.json": `// first
{
	"servers": {
		/* second */
		"near": {
			"command": "PROGRAM", // third
			"args": ["server", "SECRET"], // fourth
		},
		"broken": {"command": "no-such-program"},
		"far": {
			"type": "http",
			// fifth
			"url": "ADDRESS",
			"headers": {"Authorization": "Bearer ${env:REMOTE_TOKEN}"}
		},
	},
} // last`,
	"config.toml": `model = "m" # first

[mcp_servers.near]
command = "PROGRAM" # second
args = ["server", "SECRET"]

[mcp_servers.near.env]
API_KEY = 'SECRET' # third

[mcp_servers."broken"]
command = "no-such-program"

[mcp_servers.far] # fourth
startup_timeout_sec = 1_0
url = "ADDRESS"
bearer_token_env_var = "REMOTE_TOKEN"

[[other]]
when = 2020-01-01
`,
	"inline.toml": `[mcp_servers]
near = {command = "PROGRAM", args = ["server", "SECRET"]} # first
broken.command = "no-such-program"
far.url = "ADDRESS"
far.http_headers = {Authorization = "Bearer SECRET"}
`,
}

func TestAdoptingAndUndoing(t *testing.T) {
	for name, text := range clientFiles {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, name, text)
			before, broken := p.files(), p.client().Servers()[1]
			plan := p.plan()
			if plan.Count(StatusAdopted) != 2 || plan.Servers[1].Status != StatusFailed || !maps.Equal(p.files(), before) {
				t.Fatalf("planned %+v, %+v and %+v, or wrote a file", plan.Servers[0], plan.Servers[1], plan.Servers[2])
			}
			p.must(plan.Apply())

			ws, adopted := p.load(), p.files()
			if got, want := ws.Written().Names(), []string{"far_search", "local", "near_search", "remote"}; !slices.Equal(got, want) {
				t.Errorf("the contracts are %v, want %v", got, want)
			}
			if result := lint.Run(ws, nil, lint.Options{}); !result.OK(true) || !strings.Contains(adopted[filepath.Join(p.dir, "dogwood.yaml")], "mode: observe") {
				t.Errorf("a fresh adoption does not observe, or has findings: %v", result.Findings)
			}
			for path, text := range adopted {
				if path != p.file && strings.Contains(text, secret) {
					t.Errorf("%s holds the secret", path)
				}
			}
			servers := p.client().Servers()
			if !servers[0].IsGateway() || !servers[2].IsGateway() || !servers[1].Equal(broken.Node) || servers[0].Get("env").Get("MCP_NEAR_ARG_2").Scalar() != secret {
				t.Errorf("the file became\n%s", adopted[p.file])
			}
			if p.plan().Apply != nil {
				t.Error("a second run has something to change")
			}

			p.undo()
			if got := p.files()[p.file]; got != before[p.file] {
				t.Errorf("adopted, the file was\n%s\nand undoing left\n%s\nwant\n%s", adopted[p.file], got, before[p.file])
			}
			p.must(p.plan().Apply())
			if !maps.Equal(p.files(), adopted) {
				t.Error("adopting again gave other files")
			}
		})
	}
}

func TestCommentsInsideAReplacedValueStay(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": "{\"servers\": {\"near\": {\"command\": \"PROGRAM\", \"args\": [ // one\n\"server\", /* two */\n\"SECRET\" // three\n]}}}",
		"a.toml": "[mcp_servers.near]\ncommand = 'PROGRAM'\nargs = [ # one\n# two\n'server',\n'SECRET' # three\n]",
	} {
		p := newProject(t, name, text)
		p.must(p.plan().Apply())
		for _, comment := range []string{" one", " two", " three"} {
			if got := p.files()[p.file]; strings.Count(got, comment) != 1 {
				t.Errorf("the comment%s is not once in\n%s", comment, got)
			}
		}
	}
}

func TestAFailurePartWayChangesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*project){
		"the client writes its file": func(p *project) { p.write(".mcp.json", "{}") },
		"a folder cannot be made":    func(p *project) { p.write("rules/schemas", "") },
		"a rule does not fit the tools": func(p *project) {
			p.write("rules/policies/p.cedar", "forbid (principal, action, resource) when { context.x };")
		},
	} {
		p := newProject(t, ".mcp.json", claude)
		p.write("home/other", "")
		p.write("rules/dogwood.yaml", "# ours\r\nversion: 1\r\n")
		plan := p.plan()
		spoil(p)
		before := p.files()
		if plan.Apply() == nil || !maps.Equal(p.files(), before) {
			t.Errorf("%s: no error, or the files went from %v to %v", name, slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(p.files())))
		}
	}
}

func TestAnExistingWorkspaceKeepsItsModeAndItsUpstreams(t *testing.T) {
	p := newProject(t, ".mcp.json", claude)
	p.write("rules/dogwood.yaml", "upstreams:\n  - {name: far, mcp: {command: [other]}}\n")
	p.write("rules/contracts/search.yaml", "{name: search, version: 1, description: Ours., permission: read, upstream: far, input_schema: {type: object}}")
	plan := p.plan()
	p.must(plan.Apply())
	ws := p.load()
	if plan.Observing || ws.Settings.Node.Get("mode") != nil || plan.Servers[2].Status != StatusFailed ||
		!slices.Equal(ws.Written().Names(), []string{"local", "near_search", "search"}) {
		t.Errorf("got %+v, %+v and the tools %v", plan.Result, plan.Servers[2], ws.Names())
	}
}

func TestImportLeavesTheClientAloneAndAllowsNothing(t *testing.T) {
	p := newProject(t, ".mcp.json", claude)
	before := p.files()[p.file]
	for _, status := range []string{"added", "unchanged"} {
		_, report, err := Import(t.Context(), p.client(), p.load(), true)
		if p.must(err); report.Summary[status] != 4 || len(report.Tools) != 4 || p.files()[p.file] != before || len(p.load().Policies.Policies) > 0 {
			t.Errorf("got %+v, want four tools %s and no other change", report, status)
		}
	}
}

func TestUndoReadsFormat1AndKeepsLaterEdits(t *testing.T) {
	p := newProject(t, ".mcp.json", `{"mcpServers": {"db": {"command": "dogwood", "args": ["serve", "--stdio"], "timeout": 5, "env": {"MCP_DB_ARG_2": "rotated"}}}}`)
	kept, err := readOriginals(p.client())
	p.must(err)
	frozen, err := os.ReadFile("testdata/frozen/originals-v1.json")
	p.must(err)
	p.write(strings.TrimPrefix(kept.path, p.top), string(frozen))
	p.undo()
	if got, want := p.files()[p.file], `{"mcpServers": {"db": {"command": "db-server", "args": ["--key", "rotated"], "timeout": 5}}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyPlainArgumentsEnterTheWorkspace(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"npx -y", "-y @modelcontextprotocol/server-filesystem@2026.7.4", "uvx mcp-server-git==2025.1.14", "--repository .", "x /srv/docs", `x C:\Users\me`,
			"--rm ghcr.io/github/github-mcp-server", "-y @upstash/context7-mcp@latest", "--port 8080", "x --transport=stdio", "x https://example.com/v1/mcp",
		},
		false: {
			"--password swordfish", "-p swordfish", "x --api-key=swordfish", "x -pswordfish1", "x hunter22", "x sk-proj-a1b2c3d4e5", "-e TOKEN=abc", "x ${input:key}",
			"x postgresql://me:pw@db/app", "x https://example.com/mcp?key=a", "x https://example.com/s/8f3a9c1e/mcp", "x 550e8400-e29b-41d4-a716-446655440000",
			"x /k9Xq2LmZ7vB4nR8t", `x {"key":"a"}`, "x xoxb-1234-5678-abcd", "x ghp_abcdefghijklmnopqrstuvwxyzabcdefghij",
		},
	} {
		for _, command := range commands {
			if before, word, _ := strings.Cut(command, " "); isPlainArgument(word, before) != want {
				t.Errorf("%s: plain is %v", command, !want)
			}
		}
	}
}
