package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// MaxMessage is the length of the longest refusal, in characters.
const MaxMessage = 400

// refuse denies the call, and returns false so that a stage can end with it.
func (j *judge) refuse(code Code, fix string) bool {
	j.Effect, j.Code = policy.Deny, code
	if j.Tool != nil && code != InvalidArguments {
		j.Suggestion = cmp.Or(j.Suggestion, j.Tool.Fallback)
	}
	j.Message = Sentences(j.scrubWording(fix), j.Suggestion)
	return false
}

// scrubWording is Scrub for the text of a refusal. There, the words after a sensitive field's name are not
// its value, and need no mask.
func (j *judge) scrubWording(text string) string {
	return Filter(j.Decision).Wording(text, j.Masked.Secrets)
}

// Sentences joins texts into one message of at most MaxMessage characters. The first text is clipped to fit. A
// later one is left out if it does not fit, or if the message already contains it.
func Sentences(first string, more ...string) string {
	message := Clip(strings.Join(strings.Fields(first), " "), MaxMessage)
	for _, next := range more {
		next = strings.Join(strings.Fields(next), " ")
		if !strings.Contains(message, next) && utf8.RuneCountInString(message)+2+utf8.RuneCountInString(next) <= MaxMessage {
			message = strings.TrimSpace(FullStop(message) + " " + next)
		}
	}
	return message
}

// FullStop ends a text as a sentence.
func FullStop(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		return text + "."
	}
	return text
}

// Clip cuts a text to a length in characters. Unlike with wording.Clip, the length includes the ellipsis, so the
// result never exceeds a limit.
func Clip(text string, length int) string {
	if utf8.RuneCountInString(text) <= length {
		return text
	}
	return string([]rune(text[:min(len(text), utf8.UTFMax*length)])[:length-1]) + "…"
}

func unknownTool(ws *workspace.Workspace, call *Call) string {
	var names []string
	for _, tool := range Tools(ws, call.Caller, call.SessionID) {
		if only := call.Upstream.Name; only == "" {
			names = append(names, tool.Name)
		} else if only == tool.Upstream.Name {
			names = append(names, tool.Upstream.Tool)
		}
	}
	missing := fmt.Sprintf("There is no tool %s for you, so trying again will not help.", jsonvalue.Quote(SafeName(call.Tool)))
	if agent := call.Caller.Agent; !ws.KnowsAgent(agent) {
		cause := "The call names no agent, and only those in the settings have tools."
		if agent != "" {
			cause = fmt.Sprintf("The settings list no agent %s.", jsonvalue.Quote(SafeName(agent)))
		}
		return Sentences("Answer without tools. "+missing, cause)
	}
	if len(names) == 0 {
		return "Answer without tools. " + missing
	}
	if nearest := source.Nearest(call.Tool, names); nearest != "" {
		return fmt.Sprintf("Use %s instead. %s", nearest, missing)
	}
	return fmt.Sprintf("Use one of your tools, such as %s. %s", strings.Join(source.Ranked(call.Tool, names, 3), ", "), missing)
}

func (j *judge) refuseArguments(problems []*schema.ArgumentError) bool {
	shown, _ := jsonvalue.Parse(j.Masked.JSON)
	fixes := make([]string, len(problems))
	for i, problem := range problems {
		fixes[i] = problem.Fix
		if problem.Path == nil || j.Masked.Hidden.Touches(problem.Path) {
			continue
		}
		switch got := jsonvalue.ValueAt(shown, problem.Path).(type) {
		case string:
			fixes[i] += fmt.Sprintf(" Got %s.", jsonvalue.Quote(Clip(got, 60)))
		case jsonvalue.Number, bool:
			fixes[i] += fmt.Sprintf(" Got %s.", Clip(fmt.Sprint(got), 60))
		}
	}
	for i := range fixes { // Mask before clipping, because the masks would not recognise half of a secret.
		fixes[i] = j.scrubWording(fixes[i])
	}
	return j.refuse(InvalidArguments, Sentences(fixes[0], fixes[1:]...))
}

func ruleFix(rule *contract.Rule) string {
	if rule.Fix != "" {
		return rule.Fix
	}
	change := "the arguments"
	if path := rule.Check.Argument(); path != nil {
		change = schema.PathName(path)
	}
	return fmt.Sprintf("Change %s: the call breaks the rule %s, and the same call will not work.", change, rule.ID)
}

func cannotCompute(what string) string {
	return fmt.Sprintf("Check the arguments, and first look up what this call is about: %s could not be worked out.", what)
}

func (j *judge) refusePolicy(result policy.Result) bool {
	name := ToolName(j.Decision)
	stop := fmt.Sprintf("Tell the user that this call to %s is not allowed. Trying it again will not help.", name)
	if result.Err != nil {
		return j.refuse(PolicyDenied, Sentences(stop, "A policy could not be checked with these arguments."))
	}
	for _, forbid := range result.Policies {
		j.Suggestion = cmp.Or(j.Suggestion, forbid.Suggestion)
	}
	if instead := cmp.Or(j.Suggestion, j.Tool.Fallback); instead != "" && len(result.Policies) > 0 {
		because := cmp.Or(reasons(result.Policies), fmt.Sprintf("This call to %s is not allowed.", name))
		return j.refuse(PolicyDenied, FullStop(instead)+" "+because)
	}
	if len(result.Policies) > 0 {
		return j.refuse(PolicyDenied, stop+" "+reasons(result.Policies))
	}
	if read := j.argumentsThatPoliciesRead(); len(read) > 0 && j.Tool.Policy.MayPermit(j.Call.Caller.Agent) {
		stop = fmt.Sprintf("Change %s, or tell the user that it is not allowed. No policy permits %s with these values, so the same call will not work.",
			strings.Join(read, " or "), name)
	}
	return j.refuse(PolicyDenied, stop)
}

func (j *judge) argumentsThatPoliciesRead() []string {
	var names []string
	for _, path := range j.Tool.Policy.Reads(j.Call.Caller.Agent) {
		switch {
		case len(path) == 0:
		case j.Tool.Input.Shape.Properties[path[0]] != nil:
			names = append(names, path[0])
		case j.Tool.SQL != nil && (path[0] == contract.QueryTypeName || path[0] == contract.TablesName):
			names = append(names, j.Tool.SQL.Argument)
		case path[0] == contract.PartName:
			if j.Tool.Shell != nil {
				names = append(names, j.Tool.Shell.Argument)
			}
			for _, p := range j.Tool.Paths {
				names = append(names, p.Names[0])
			}
		}
	}
	slices.Sort(names)
	// An argument that was sent is the likelier cause, so it comes first.
	var sent, absent []string
	for _, name := range slices.Compact(names) {
		if j.Arguments[name] != nil {
			sent = append(sent, name)
		} else {
			absent = append(absent, name)
		}
	}
	names = slices.Concat(sent, absent)
	return names[:min(len(names), 4)]
}

func reasons(policies []*policy.Policy) string {
	var all []string
	for _, decided := range policies {
		all = append(all, FullStop(decided.Reason))
	}
	return Sentences("", all...)
}
