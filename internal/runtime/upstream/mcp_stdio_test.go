package upstream

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestAnMCPResultKeepsItsPartsAndDigits(t *testing.T) {
	t.Parallel()
	const text, image = `{"text":"a","type":"text"}`, `{"data":"AA==","type":"image"}`
	r := startRig(t, scripted("slow start"))
	equal(t, r.Up()["up"], false)
	noError(t, r.Available(writeTool("result")))
	for _, c := range []struct{ result, want, content string }{
		{`{"structuredContent":{"n":9007199254740993,"x":1.10}}`, `{"n":9007199254740993,"x":1.10}`, ""},
		{`{"content":[` + text + `],"structuredContent":{"k":1}}`, `{"k":1}`, `[` + text + `]`},
		{`{"content":[` + text + `,` + text + `],"structuredContent":null,"isError":null}`, `"a\na"`, `[` + text + `,` + text + `]`},
		{`{"content":[` + text + `,` + image + `]}`, `"a"`, `[` + text + `,` + image + `]`},
		{`{"content":[]}`, `""`, `[]`},
	} {
		reply, err := r.try(writeTool("result"), c.result)
		noError(t, err)
		equal(t, string(reply.Result), c.want)
		equal(t, string(reply.Content), c.content)
	}
	r.fails(writeTool("result"), `{"isError":true,"content":[{"type":"text","text":"no such order"}]}`, runtime.Errored, "no such order")
	equal(t, r.fails(writeTool("result"), `{"isError":true,"content":[`+text+`],"structuredContent":{"pin":"a"}}`, runtime.Errored, "a").Detail, `{"pin":"a"}`)
	r.fails(writeTool("result"), `{"resultType":"input_required"}`, runtime.Lost, "does not know")
	r.fails(writeTool("result"), `{"content":"text"}`, runtime.Lost, "not a valid MCP message")
	r.fails(writeTool("result"), `{}`, runtime.Lost, "not a valid MCP message")
	r.fails(writeTool("nonsense"), `{}`, runtime.Lost, "not a valid MCP message")
	r.fails(writeTool("twice"), `{}`, runtime.Lost, "not valid JSON")
	equal(t, r.fails(writeTool("error"), `{"code":-32602,"message":"bad id","data":{"pin":"a"}}`, runtime.Refused, "bad id").Detail, `{"pin":"a"}`)
	r.fails(writeTool("error"), `{"code":-32603,"message":"broke"}`, runtime.Failed, "broke")
}

func TestStrayLinesAreLoggedAndSkippedButArgumentsAreNotLogged(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted(""))
	equal(t, r.succeeds(writeTool("chatty"), `{"id_card":"110101199003071234"}`), `"done"`)
	r.fails(writeTool("die"), `{"id_card":"110101199003071234"}`, runtime.Lost, "")
	r.succeeds(writeTool("pid"), `{}`)
	if log := r.log(); !strings.Contains(log, `line="Server started"`) || !strings.Contains(log, "count=3") || strings.Contains(log, "1101") {
		t.Errorf("logged:\n%s", log)
	}
}

func TestADeathCostsOneCallWhichIsNotSentAgain(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted(""))
	r.fails(writeTool("die"), `{}`, runtime.Lost, "ended before it answered")
	pid := r.succeeds(writeTool("pid"), `{}`)
	equal(t, r.received("die"), 1)
	equal(t, strings.Contains(r.log(), "exit status 1"), true)

	equal(t, r.succeeds(writeTool("last words"), `{}`), `"bye"`)
	eventually(t, "it has exited", func() bool { return !isAlive(pid) })
	r.succeeds(writeTool("pid"), `{}`)
}

// hold starts a call that the server leaves unanswered, and returns how it ends.
func (r *rig) hold(ctx context.Context, arguments string) <-chan string {
	before, ended := r.received("hold"), make(chan string, 1)
	go func() {
		reply, err := r.Call(ctx, invocation(writeTool("hold"), arguments))
		ended <- fmt.Sprint(string(reply.Result), " ", err)
	}()
	eventually(r.tb, "the call is held", func() bool { return r.received("hold") > before })
	return ended
}

func TestCancellingOneCallCancelsOnlyThatOneUpstream(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted(""))
	ctx, cancel := context.WithCancel(t.Context())
	kept, cancelled := r.hold(t.Context(), `{"n":1}`), r.hold(ctx, `{"n":2}`)
	cancel()
	equal(t, <-cancelled, " The call ended before the tool answered.")
	eventually(t, "the server is told", func() bool { return r.received(`cancelled {"n":2}`) == 1 })
	r.succeeds(writeTool("release"), `{}`)
	equal(t, <-kept, `"released" <nil>`)
	equal(t, r.received(`cancelled {"n":1}`), 0)
}

func TestAFloodOnStandardOutputCostsOneCall(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted(""))
	bystander := r.hold(t.Context(), `{}`)
	r.fails(writeTool("large"), `{}`, runtime.Lost, "16 MiB")
	r.succeeds(writeTool("release"), `{}`)
	equal(t, <-bystander, `"released" <nil>`)

	r.fails(writeTool("flood"), `{}`, runtime.Lost, "16 MiB")
	r.succeeds(writeTool("pid"), `{}`)
}

func TestAServerThatStopsReadingHoldsNoCallAndIsReplaced(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted(""))
	pid := r.succeeds(writeTool("pid"), `{}`)
	r.succeeds(writeTool("deaf"), `{}`)
	call := invocation(writeTool("pid"), `{"more than a pipe holds":"`+strings.Repeat("x", 128<<10)+`"}`)
	eventually(t, "a call times out half written", func() bool { // On a busy machine, one may time out before that.
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := r.Call(ctx, call)
		return fmt.Sprint(err) == "The call ended before the tool answered."
	})
	eventually(t, "it is ended", func() bool { return !isAlive(pid) })
	r.succeeds(writeTool("pid"), `{}`)
}

func TestACommandGetsNoneOfTheGatewaysSecrets(t *testing.T) {
	t.Setenv("DOGWOOD_APPROVER_TOKEN", "for the gateway")
	t.Setenv("FILES_TOKEN", "for the server")
	config := scripted("")
	config.MCP.Env["TOKEN"] = "${FILES_TOKEN}"
	got := startRig(t, config).succeeds(writeTool("environment"), `{}`)
	equal(t, strings.Contains(got, "TOKEN=for the server") && strings.Contains(got, "PATH="), true)
	equal(t, strings.Contains(got, "for the gateway") || strings.Contains(got, "FILES_TOKEN"), false)
}

func TestACommandThatIgnoresSignalsEndsWithThePool(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted("stubborn"))
	pid := r.succeeds(writeTool("pid"), `{}`)
	equal(t, isAlive(pid), true)
	r.Close()
	equal(t, isAlive(pid), false)
	r.fails(writeTool("pid"), `{}`, runtime.NotReached, "stopping")
}

func TestACommandEndsWithAGatewayThatIsKilled(t *testing.T) {
	t.Parallel()
	if goruntime.GOOS != "linux" {
		t.Skip("elsewhere a command only sees its input end")
	}
	gateway := exec.CommandContext(t.Context(), os.Args[0])
	gateway.Env = []string{"SCRIPTED_GATEWAY=1"}
	output, err := gateway.StdoutPipe()
	noError(t, err)
	noError(t, gateway.Start())
	pid, err := bufio.NewReader(output).ReadString('\n')
	noError(t, err)
	equal(t, isAlive(pid), true)
	noError(t, gateway.Process.Kill())
	_ = gateway.Wait()
	eventually(t, "the command is gone", func() bool { return !isAlive(pid) })
}

func TestListToolsGivesEveryPageAsItWasWritten(t *testing.T) {
	t.Parallel()
	tools, err := ListTools(t.Context(), "", scripted(""))
	noError(t, err)
	equal(t, fmt.Sprintf("%s", tools), `[{"name":"z","inputSchema":{"type":"object","maximum":9007199254740993,"default":1.10}} {"name":"a"}]`)
}

func TestListToolsSaysWhatWentWrong(t *testing.T) {
	t.Parallel()
	crashing := scripted("crash")
	crashing.MCP.Env["TOKEN"] = "ghp_secret"
	for _, c := range []struct {
		config settings.Upstream
		want   []string
	}{
		{crashing, []string{"exit status 3", "Error: the token *** has expired"}},
		{scripted("same cursor"), []string{`"again" twice`}},
		{scripted("endless"), []string{"1000 pages"}},
		{settings.Upstream{MCP: &settings.MCPUpstream{Command: []string{"no-such-mcp-server"}}}, []string{`"no-such-mcp-server": executable file not found`}},
		{httpAt(""), []string{"not an MCP server"}},
	} {
		_, err := ListTools(t.Context(), "", c.config)
		for _, want := range c.want {
			if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "\x1b") || len(got) > 2500 {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestAServerThatIgnoresPingIsKept(t *testing.T) {
	t.Parallel()
	r := startRig(t, scripted("ignores ping"))
	pid := r.succeeds(writeTool("pid"), `{}`)
	eventually(t, "it has answered a list in place of a ping", func() bool { return r.received("ping") == 1 && r.received("list") == 4 })
	time.Sleep(checkEvery + 2*recheckAfter)
	equal(t, r.succeeds(writeTool("pid"), `{}`), pid)
	equal(t, r.received("ping"), 1)
}

func TestHalfAnEmojiCostsOneCharacter(t *testing.T) {
	t.Parallel()
	equal(t, startRig(t, scripted("")).succeeds(writeTool("cut"), `{}`), "\"😀 and \uFFFD\"")
}
