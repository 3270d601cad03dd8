package main

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

var (
	// A shell command runs on past a line end that is escaped or in quotes.
	shellCommand = regexp.MustCompile(`(?m)^(?:dogwood|curl|zcat) (?:\\\n|"[^"]*"|'[^']*'|#.*|[^\n])*`)
	// These never end, or need a server, a model or a file that only the reader has.
	// TestManualNamesRealCommandsAndFlags checks their flags.
	needsMore = regexp.MustCompile(`://|\b(serve|adopt|login|regress|npx)\b|--(watch|live|upstream files)|/mnt/`)
	// This exits 1, and is what an example of explain may mean to show.
	explainsARefusal = regexp.MustCompile(`^\S+: deny .*\((POLICY_DENIED|RULE_VIOLATION)\)`)
)

// exampleShop is the example workspace as the manual's examples suppose it: in git, with the
// files that they name, and with a gateway that has recorded their traces.
func exampleShop(n *newcomer) (shop string, gateway *gatewayProcess) {
	shop = filepath.Join(n.dir, "shop")
	named, err := txtar.ParseFile("testdata/manual.txtar")
	if err == nil {
		err = copyExamples(testenv.Root(n), shop)
	}
	if err != nil {
		n.Fatal(err)
	}
	for _, file := range named.Files {
		writeWorkspace(n.T, shop, file.Name, string(file.Data))
	}
	n.run(`cp -R shop released && cp -R shop live && cd shop && gzip < spans/one.json > spans.jsonl.gz &&
		cp traces/support.jsonl monday.jsonl && cp traces/analyst.jsonl tuesday.jsonl &&
		git init -q && git add . && git commit -qm rules && git update-ref refs/remotes/origin/main HEAD && git tag v1.4.0`, "")
	recorder := startGateway(n.T, shop, "--mock")
	for _, id := range []string{"ID", "t-42", "4bf92f3577b34da6a3ce929d0e0e4736", "019b7a52-0c3e-7d41-9a55-3f1c2b8e6d10"} {
		recorder.Invoke("query_order", `{"order_id": "20230415-001", "user_id": "u1", "tenant_id": "acme"}`,
			"X-Dogwood-Tenant", "acme", "X-Trace-Id", id, "X-Dogwood-Session", id).Want(n, 200, "OK")
	}
	recorder.Invoke("delete_database", `{"database": "shop"}`).Want(n, 403, "POLICY_DENIED")
	recorder.Stop()
	return shop, startGateway(n.T, filepath.Join(n.dir, "live"), "--mock")
}

// Each sh block, and so each --help's example, runs in a copy of that workspace.
func TestManualExamplesRun(t *testing.T) {
	n := newNewcomer(t)
	testenv.Program(t, "curl")
	testenv.Program(t, "z3")
	shop, gateway := exampleShop(n)
	ran := 0
	for _, page := range readManual(t) {
		for _, block := range page.Blocks {
			commands := slices.DeleteFunc(shellCommand.FindAllString(block.Text, -1), func(command string) bool {
				return needsMore.MatchString(strings.NewReplacer("http://"+settings.DefaultListen, "", "regress --offline", "").Replace(command))
			})
			if block.Language != "sh" || len(commands) == 0 {
				continue
			}
			dir := filepath.Join(n.dir, "copy")
			if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(shop)), os.Symlink(".", filepath.Join(dir, "examples"))); err != nil {
				t.Fatal(err)
			}
			for _, command := range commands {
				ran++
				shell := exec.Command(testenv.Program(t, "sh"), "-c", aimedAt(t, gateway, command))
				shell.Dir, shell.Env = dir, n.env
				out, err := shell.CombinedOutput()
				want := 0
				if strings.HasSuffix(command, "# exit 1") || explainsARefusal.Match(out) {
					want = 1
				}
				if shell.ProcessState.ExitCode() != want {
					t.Errorf("%s: %s\nended with %v, want exit %d\n%s", page.Path, command, err, want, out)
				}
			}
		}
	}
	if ran < 60 {
		t.Errorf("ran only %d commands", ran)
	}
}

// aimedAt points a command at the test's gateway, with a waiting call if it answers one.
func aimedAt(t *testing.T, gateway *gatewayProcess, command string) string {
	if rest, ok := strings.CutPrefix(command, "dogwood approvals "); ok {
		waiting := gateway.Invoke("soft_delete", `{"table": "reviews", "record_id": "R-17"}`,
			"X-Dogwood-Roles", "customer_service", "X-Dogwood-Session", rand.Text()).Want(t, 202, "CONFIRMATION_REQUIRED")
		return "dogwood approvals --server " + gateway.URL + " " + strings.Replace(rest, " ID", " "+waiting.ApprovalID, 1)
	}
	return strings.NewReplacer("curl ", "curl -sS --fail-with-body ", "http://"+settings.DefaultListen, gateway.URL).Replace(command)
}

func TestManualExplainsAsShown(t *testing.T) {
	n := newNewcomer(t)
	if err := copyExamples(testenv.Root(t), filepath.Join(n.dir, "examples")); err != nil {
		t.Fatal(err)
	}
	blocks := readManualPage(t, "docs/testing.md").Blocks
	at := slices.IndexFunc(blocks, func(block manualBlock) bool { return strings.HasPrefix(block.Text, "$ dogwood -C examples explain") })
	if at < 0 {
		t.Fatal("docs/testing.md shows no explain")
	}
	command, shown, _ := strings.Cut(blocks[at].Text[2:], "\n")
	n.run(command+"   # exit 1", shown)
}
