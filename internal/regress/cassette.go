package regress

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const (
	cassetteVersion = 1
	cassetteDir     = Dir + "/cassettes"
)

// cassette is one model's replies to one question.
type cassette struct {
	V        int              `json:"v"`
	Question string           `json:"question"`
	Model    sampling         `json:"model"`
	Now      time.Time        `json:"now"`
	Runs     [][]recordedStep `json:"runs"`
}

// sampling holds the settings of a model that affect its replies. It leaves out the address, so that a cassette can
// be replayed on another machine.
type sampling struct {
	Name        string   `json:"name"`
	Provider    string   `json:"provider"`
	Model       string   `json:"model"`
	Temperature *float64 `json:"temperature,omitzero"`
	MaxTokens   int      `json:"max_tokens,omitzero"`

	ReasoningEffort string `json:"reasoning_effort,omitzero"`
}

func samplingOf(m settings.Model) sampling {
	return sampling{m.Name, m.Provider, m.Model, m.Temperature, m.MaxTokens, m.ReasoningEffort}
}

// recordedStep is one reply of a model, with the digest of the request that it answered.
type recordedStep struct {
	Digest string `json:"digest"`
	// Saw has a short digest of each part of the request that was new at this step. It is used only to tell the user
	// what changed when the cassette is stale.
	Saw   map[string]string `json:"saw"`
	Reply *llm.Reply        `json:"reply"`
}

func cassettePath(model, question string) string {
	return path.Join(cassetteDir, fileName(model), fileName(question)+".json")
}

// digestRequest returns the step for a request, with its Reply still to be filled in.
func digestRequest(model sampling, request *llm.Request) recordedStep {
	all, view := sha256.New(), recordedStep{Saw: map[string]string{}}
	see := func(what, text string) {
		sum := sha256.Sum256([]byte(text))
		all.Write(append(jsonvalue.Quote(what), sum[:]...))
		view.Saw[what] = fmt.Sprintf("%x", sum[:4])
	}
	see("the model", model.Provider+" "+model.Model)
	if model.Temperature != nil {
		see("temperature", fmt.Sprint(*model.Temperature))
	}
	if model.MaxTokens > 0 {
		see("max_tokens", strconv.Itoa(model.MaxTokens))
	}
	if model.ReasoningEffort != "" {
		see("reasoning_effort", model.ReasoningEffort)
	}
	see("the system prompt", request.System)
	for _, tool := range request.Tools {
		see("the description of "+tool.Name, tool.Description)
		see("the schema of "+tool.Name, string(tool.Input.Node.JSON()))
	}
	if len(request.History) > 0 {
		history, _ := json.Marshal(request.History) // It is plain text and numbers.
		see("the history", string(history))
	}
	calls := 0
	for _, message := range request.Messages {
		if message.Reply == nil {
			see("the question", message.User)
			continue
		}
		said := message.Reply.Text
		for _, call := range message.Reply.Calls {
			said += fmt.Sprintf("\x00%q%q", call.Tool, call.Arguments)
		}
		see("the reply", said)
		clear(view.Saw)
		for i, result := range message.Results {
			calls++
			see(fmt.Sprintf("the result of call %d (%.64s)", calls, message.Reply.Calls[i].Tool), fmt.Sprint(result.IsError, " ", result.Text))
		}
	}
	view.Digest = fmt.Sprintf("sha256:%x", all.Sum(nil))
	return view
}

// staleError says why a cassette has no reply for what the model would see now.
type staleError string

func (e staleError) Error() string { return string(e) }

// playing returns a replier that answers from a recorded run.
func playing(model sampling, run []recordedStep) replier {
	return func(_ context.Context, request *llm.Request) (*llm.Reply, error) {
		if len(run) == 0 {
			return nil, staleError("the conversation now goes on past the end of the cassette")
		}
		then, now := run[0], digestRequest(model, request)
		if run = run[1:]; then.Digest != now.Digest {
			return nil, staleError(changes(then.Saw, now.Saw))
		}
		return then.Reply, nil
	}
}

// recording returns a replier that asks next, and appends each reply to run.
func recording(model sampling, next replier, run *[]recordedStep) replier {
	return func(ctx context.Context, request *llm.Request) (reply *llm.Reply, err error) {
		view := digestRequest(model, request)
		if view.Reply, err = next(ctx, request); err == nil {
			*run = append(*run, view)
		}
		return view.Reply, err
	}
}

func changes(then, now map[string]string) string {
	both := maps.Clone(now)
	maps.Copy(both, then)
	var changed []string
	for _, what := range jsonvalue.Keys(both) {
		tool, isTool := strings.CutPrefix(what, "the description of ")
		subject := what
		if isTool {
			subject = "the tool " + tool
		}
		switch {
		case then[what] == now[what]:
		case then[what] != "" && now[what] != "":
			changed = append(changed, what+" changed")
		case strings.HasPrefix(what, "the schema of "):
		case then[what] == "":
			changed = append(changed, subject+" is new")
		default:
			changed = append(changed, subject+" is gone")
		}
	}
	if len(changed) == 0 {
		return "the cassette was edited"
	}
	return strings.Join(changed, "; ")
}

// readCassette returns nil if there is none.
func readCassette(ws *workspace.Workspace, name string) (*cassette, error) {
	const fix = "record it again with dogwood regress --record"
	c := &cassette{}
	if err := readStored(ws, name, cassetteVersion, c, fix); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	whole := len(c.Runs) > 0
	for _, run := range c.Runs {
		for _, step := range run {
			whole = whole && step.Reply != nil
		}
	}
	if !whole {
		return nil, damaged(name, "the cassette lacks its replies", fix)
	}
	return c, nil
}

// recordedModel returns the first model that has cassettes, so that they can be
// replayed in a workspace whose models are kept in a --config file.
func recordedModel(ws *workspace.Workspace) ([]settings.Model, error) {
	names, _ := workspace.List(ws.Files, cassetteDir, ".json")
	if len(names) == 0 {
		return nil, nil
	}
	c, err := readCassette(ws, names[0])
	if c == nil {
		return nil, err
	}
	m := c.Model
	return []settings.Model{{Name: m.Name, Provider: m.Provider, Model: m.Model, Temperature: m.Temperature, MaxTokens: m.MaxTokens, ReasoningEffort: m.ReasoningEffort}}, nil
}
