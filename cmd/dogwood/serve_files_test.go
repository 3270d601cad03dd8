package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

const fileContracts = `
{match: {tools: ["*"]}, upstream: files, timeout: 30s, rate_limit: 1000}
---
{name: read_text_file, version: 1, description: d, permission: read, input_schema: {properties: {path: {type: string}}, required: [path]}}
---
{name: write_file, version: 1, description: d, permission: write, confirm: false, input_schema: {properties: {path: {type: string}, content: {type: string}}}}
---
{name: move_file, version: 1, description: d, permission: write, confirm: false, input_schema: {properties: {source: {type: string}, destination: {type: string}}}}
`

const filePaths = `---
{match: {has_args: [path]}, paths: [path]}
---
{match: {tools: [move_file]}, paths: [source, destination]}
`

// serveFiles puts a workspace in front of the reference file server, which is given the workspace's folder and the one above it.
func serveFiles(t *testing.T, contracts, policies string) (g *gatewayProcess, root string) {
	t.Helper()
	root, _ = filepath.EvalSymlinks(t.TempDir())
	dir := writeWorkspace(t, root+"/project", "contracts/files.yaml", contracts, "policies/env.cedar", policies,
		"public/a.txt", "open", "private/b.txt", "hidden", "common/more.cedar", "// kept elsewhere", "../pack/policies/p.cedar", "// shared",
		"dogwood.yaml", fmt.Sprintf("extends: [../pack]\nupstreams: [{name: files, mcp: {command: [%q, %q, %q]}}]", testenv.Program(t, "mcp-server-filesystem"), root+"/project", root))
	for link, target := range map[string]string{
		"public/link.txt": "../private/b.txt", "public/folder": "../private", "public/same.txt": "a.txt",
		"public/rules": "../policies", "policies/more.cedar": "../common/more.cedar",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	return startGateway(t, dir), root
}

func stringArguments(pairs ...string) string {
	arguments := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i]] = pairs[i+1]
	}
	text, _ := json.Marshal(arguments)
	return string(text)
}

func TestALinkDoesNotLeadOutOfAPermittedFolder(t *testing.T) {
	t.Parallel()
	g, _ := serveFiles(t, fileContracts+filePaths,
		`permit (principal, action, resource) when { context has part.path && (context.part.path like "*/public/*" || context.part.path like "public/*") };`)
	g.Invoke("read_text_file", stringArguments("path", g.Dir+"/public/same.txt")).Want(t, 200, "OK", "open")
	want := map[string]string{}
	for _, from := range []string{g.Dir + "/", ""} {
		for _, path := range []string{"public/link.txt", "public/folder/b.txt"} {
			refused := g.Invoke("read_text_file", stringArguments("path", from+path)).Want(t, 403, "POLICY_DENIED", "is a link")
			want[refused.CallID] = from + "private/b.txt"
		}
		refused := g.Invoke("write_file", stringArguments("path", from+"public/folder/new.txt", "content", "x")).Want(t, 403, "POLICY_DENIED")
		want[refused.CallID] = from + "private/new.txt"
	}
	g.Invoke("read_text_file", stringArguments("path", "public/"+strings.Repeat("a/", 1<<19))).Want(t, 400, "INVALID_ARGUMENTS", "4096")
	g.Stop()
	for _, record := range g.Records() {
		if strings.Contains(fmt.Sprintf("%s", record.RealPaths), want[record.CallID]) {
			delete(want, record.CallID)
		}
	}
	if left, _ := os.ReadDir(g.Dir + "/private"); len(want) > 0 || len(left) != 1 {
		t.Errorf("the log lacks the real paths %v; the private folder has %v", want, left)
	}
}

func TestAFileHasOneVerdictHoweverItsPathIsWritten(t *testing.T) {
	t.Parallel()
	const staysInside = `permit (principal, action, resource) when { context has part.outside && !context.part.outside };`
	for name, private := range map[string]string{
		"relative": `context has part.relative && context.part.relative like "private/*"`,
		"path":     `context has part.path && context.part.path like "/*/project/private/*"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, _ := serveFiles(t, fileContracts+filePaths, staysInside+`forbid (principal, action, resource) when { `+private+` };`)
			for _, from := range []string{g.Dir + "/", "", "./"} {
				g.Invoke("read_text_file", stringArguments("path", from+"public/a.txt")).Want(t, 200, "OK", "open")
				for _, path := range []string{"private/b.txt", "public/link.txt"} {
					g.Invoke("read_text_file", stringArguments("path", from+path)).Want(t, 403, "POLICY_DENIED")
				}
			}
			g.Invoke("read_text_file", stringArguments("path", t.TempDir()+"/c.txt")).Want(t, 403, "POLICY_DENIED", "Change path")
			g.Stop()
			if out := runIn(t, g.Dir, 0, "replay", "--since", "1h"); !strings.Contains(out, "10 unchanged") {
				t.Errorf("replay says %s", out)
			}
		})
	}
}

func TestAToolCannotWriteTheRulesTheStateOrTheLog(t *testing.T) {
	t.Parallel()
	for name, paths := range map[string]string{"with paths": filePaths, "without paths": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, root := serveFiles(t, fileContracts+paths, permitAll)
			for _, content := range []string{"policies", ".", ".dogwood/\n"} {
				g.Invoke("write_file", stringArguments("path", "notes.txt", "content", content)).Want(t, 200, "OK")
			}
			g.Invoke("move_file", stringArguments("source", "notes.txt", "destination", "public/notes.txt")).Want(t, 200, "OK")
			g.Invoke("read_text_file", stringArguments("path", "policies/env.cedar")).Want(t, 200, "OK", "permit")
			for _, path := range []string{
				"policies/env.cedar", "policies/new.cedar", "contracts/files.yaml", "dogwood.yaml", ".dogwood/state.db", ".dogwood/audit/new.parquet",
				"public/rules/env.cedar", "public/../policies/env.cedar", "common/more.cedar",
				strings.Repeat("./", 3000) + "policies/env.cedar", "policies/two\nlines.cedar",
			} {
				for _, from := range []string{g.Dir + "/", ""} {
					if a := g.Invoke("write_file", stringArguments("path", from+path, "content", "// gone")); a.Code != "RULE_VIOLATION" {
						t.Errorf("%.200q: got %.200s", from+path, a.Body)
					}
				}
			}
			g.Invoke("write_file", stringArguments("path", root+"/pack/policies/p.cedar", "content", "// gone")).Want(t, 422, "RULE_VIOLATION")
			for _, source := range []string{"policies", ".dogwood", g.Dir} {
				g.Invoke("move_file", stringArguments("source", source, "destination", root+"/aside")).Want(t, 422, "RULE_VIOLATION")
			}
			if text, err := os.ReadFile(g.Dir + "/policies/env.cedar"); string(text) != permitAll {
				t.Errorf("the policy is now %q, %v", text, err)
			}
			g.Stop()
			runIn(t, g.Dir, 0, "audit", "verify")
		})
	}
}
