package hosts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func TestHostsCallsGetClaudeCodesNames(t *testing.T) {
	const everyHeading = `"*** Begin Patch\n*** Add File: new.txt\n+a\n*** Update File: old.go\n@@ func f\n keep\n-was\n+now\n` +
		`*** Update File: a\n*** Move to: .env\n+K=1\n  *** Delete File: my notes \r\n*** End Patch"`
	for _, c := range []struct{ host, tool, arguments, want string }{
		{ClaudeCode, "Bash", `{"command":"ls","timeout":5}`, `Bash {"command":"ls","timeout":5} /p`},
		{ClaudeCode, "Monitor", `{"command":"tail -f a","timeout_ms":5}`, `Bash {"command":"tail -f a"} /p`},
		{ClaudeCode, "Read", `{"file_path":"a/../../b/.env","limit":1}`, `Read {"file_path":"/b/.env","limit":1} /p`},
		{Cursor, "Shell", `{"command":"ls","cwd":"src"}`, `Bash {"command":"ls"} /p/src`},
		{Cursor, "Grep", `{"pattern":"k","file_path":".env"}`, `Grep {"path":".env","pattern":"k"} /p`},
		{Cursor, "Delete", `{"file_path":"a b"}`, `Bash {"command":"rm -- 'a b'"} /p`},
		{Copilot, "view", `{"path":"/p/a"}`, `Read {"file_path":"/p/a"} /p`},
		{Copilot, "edit", `{"path":"a","old_str":"x","new_str":"y"}`, `Edit {"file_path":"a","new_string":"y","old_string":"x"} /p`},
		{Copilot, "str_replace_editor", `{"command":"create","path":"a","file_text":"x"}`, `Write {"content":"x","file_path":"a"} /p`},
		{Copilot, "grep", `{"pattern":"k","paths":["a",".."]}`, `Grep {"path":"a","pattern":"k"} /p; Grep {"path":"/","pattern":"k"} /p`},
		{Copilot, "glob", `{"pattern":"*"}`, `Glob {"pattern":"*"} /p`},
		{Copilot, "apply_patch", `"*** Add File: a\n+x"`, `Write {"content":"x","file_path":"a"} /p`},
		{Gemini, "mcp_shop_refund", `{"n":1}`, `mcp_shop_refund {"n":1} /p`},
		{Codex, "exec_command", `{"cmd":"ls","workdir":"/tmp","yield_time_ms":9}`, `Bash {"command":"ls"} /tmp`},
		{Codex, "shell", `{"command":["bash","-lc","a | b"],"workdir":"src"}`, `Bash {"command":"a | b"} /p/src`},
		{Codex, "shell", `{"command":["./bash","-c","a"]}`, `Bash {"command":"./bash -c a"} /p`},
		{Codex, "shell", `{"command":["A=1","it's; $x",""]}`, `Bash {"command":"'A=1' 'it'\\''s; $x' ''"} /p`},
		{Codex, "shell", `{"command":["apply_patch","*** Add File: a\n+x"]}`, `Write {"content":"x","file_path":"a"} /p`},
		{Codex, "shell_command", `"{broken"`, `Bash {} /p`},
		{Codex, "apply_patch", `{"input":"no patch"}`, `Edit {} /p`},
		{Codex, "apply_patch", everyHeading, `Write {"content":"a\n","file_path":"new.txt"} /p; ` +
			`Edit {"file_path":"old.go","new_string":"keep\nnow\n","old_string":"keep\nwas\n"} /p; Edit {"file_path":"a","new_string":"","old_string":""} /p; ` +
			`Write {"content":"K=1\n","file_path":".env"} /p; Bash {"command":"rm -- 'my notes'"} /p`},
		{Codex, "web_search", `{"type":"open_page","url":"https://a.test"}`, `WebFetch {"prompt":"","url":"https://a.test"} /p`},
		{Codex, "web_search", `{"type":"search","query":"q"}`, `WebSearch {"query":"q"} /p`},
		{Gemini, "run_shell_command", `{"command":"ls","dir_path":"C:\\x"}`, `Bash {"command":"ls"} C:\x`},
		{Gemini, "read_file", `{"absolute_path":"/p/a"}`, `Read {"file_path":"/p/a"} /p`},
		{Gemini, "read_many_files", `{"include":["my $x/.e*"]}`, `Read {"file_path":"my $x/.e*"} /p; Bash {"command":"cat -- my' $'x/.e*"} /p`},
		{Gemini, "read_many_files", `{"include":["a",".env"]}`, `Read {"file_path":"a"} /p; Read {"file_path":".env"} /p`},
		{Gemini, "replace", `{"file_path":"a","instruction":"i","old_string":"x","new_string":"y"}`, `Edit {"file_path":"a","new_string":"y","old_string":"x"} /p`},
		{Gemini, "list_directory", `{"dir_path":"d"}`, `Glob {"path":"d","pattern":"*"} /p`},
		{Gemini, "grep_search", `{"pattern":"k","include_pattern":"*.go"}`, `Grep {"glob":"*.go","pattern":"k"} /p`},
		{Gemini, "web_fetch", `{"prompt":"http://a http://b"}`,
			`WebFetch {"prompt":"http://a http://b","url":"http://a"} /p; WebFetch {"prompt":"http://a http://b","url":"http://b"} /p`},
	} {
		arguments, err := jsonvalue.Parse([]byte(c.arguments))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, call := range Translate(c.host, Call{Tool: c.tool, Arguments: arguments, Dir: "/p"}) {
			got = append(got, fmt.Sprint(call.Tool, " ", string(jsonvalue.Encode(call.Arguments)), " ", call.Dir))
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s %s\ngot  %s\nwant %s", c.tool, c.arguments, got, c.want)
		}
	}
}
