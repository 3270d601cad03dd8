package regress

import (
	"io/fs"
	"path"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// systemFile reads a system prompt. It must be in the workspace, since it is sent to a provider.
func (r *reader) systemFile(n *source.Node) string {
	name := path.Join(path.Dir(n.Pos.File.Name), r.String(n))
	if !fs.ValidPath(name) || path.IsAbs(n.Text) {
		r.Fail(n.Pos, "invalid-value", "system_file is outside the workspace", "give a path from this file's folder to a file, or a link, in the workspace")
		return ""
	}
	file, problems := source.ReadFile(r.ws.Files, name)
	if file == nil {
		r.Fail(n.Pos, problems[0].Rule, name+": "+problems[0].Message, problems[0].Fix)
		return ""
	}
	if strings.TrimSpace(file.Text) == "" {
		r.Fail(n.Pos, "invalid-value", name+" is empty", "write the system prompt in it")
	}
	return file.Text
}

// approval reads approve, reject or {reject: reason}.
func (r *reader) approval(n *source.Node) Approval {
	if n.Is(source.Map) && r.Map(n, "reject") && r.Require(n, "reject") {
		return Approval{Reject: true, Reason: r.String(n.Get("reject"))}
	}
	return Approval{Reject: !n.Is(source.Map) && r.Choice(n, "approve", "approve", "reject") == "reject"}
}

func (r *reader) mocks(list *source.Node) (mocks []Mock) {
	for _, n := range r.List(list) {
		if !r.Map(n, "tool", "args", "result", "error") || !r.Require(n, "tool") {
			continue
		}
		mock := Mock{r.pattern(n.Get("tool"), n.Get("args"), ""), r.answer(n)}
		if mock.Answer == nil {
			r.Fail(n.Pos, "missing-key", "the mock has no answer", "add result or error")
		}
		mocks = append(mocks, mock)
	}
	return mocks
}

// answer reads what a tool gives back, or returns nil if n does not say.
func (r *reader) answer(n *source.Node) *contract.Mock {
	result, failure := n.Get("result"), n.Get("error")
	switch {
	case result != nil && failure != nil:
		r.Fail(failure.Pos, "invalid-value", "a tool gives either a result or an error", "keep one of them")
		fallthrough
	case result != nil:
		return &contract.Mock{Result: result.JSON()}
	case failure != nil:
		return &contract.Mock{Error: r.text(n.Field("error"))}
	}
	return nil
}

func (r *reader) history(list *source.Node) (history []Earlier) {
	for i, n := range r.List(list) {
		if !r.Map(n, "user", "assistant", "tool", "args", "result", "error") {
			continue
		}
		var earlier Earlier
		user, assistant, tool := n.Field("user"), n.Field("assistant"), n.Get("tool")
		isCall := tool != nil || n.Get("args") != nil || r.answer(n) != nil
		switch {
		case user != nil && assistant == nil && !isCall:
			earlier.User = r.text(user)
		case i == 0:
			r.Fail(n.Pos, "invalid-value", "history starts with the user's message, alone", "put - user: ... first")
		case user == nil && tool != nil:
			call := llm.Call{Tool: r.tool(tool), Arguments: "{}"}
			if args := n.Get("args"); len(r.Fields(args)) > 0 {
				call.Arguments = string(args.JSON())
			}
			earlier = Earlier{llm.Message{Reply: &llm.Reply{Text: r.text(assistant), Calls: []llm.Call{call}}}, r.answer(n)}
		case user == nil && assistant != nil && !isCall:
			earlier.Reply = &llm.Reply{Text: r.text(assistant)}
		default:
			r.Fail(n.Pos, "invalid-value", "this is not one message", "write {user: text}, {assistant: text} or {tool, args, result}")
		}
		history = append(history, earlier)
	}
	return history
}
