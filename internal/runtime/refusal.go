package runtime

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
func (d *Decision) refuse(code Code, fix string) bool {
	d.Effect, d.Code = policy.Deny, code
	if d.Tool != nil && code != InvalidArguments {
		d.Suggestion = cmp.Or(d.Suggestion, d.Tool.Fallback)
	}
	d.Message = sentences(d.scrubWording(fix), d.Suggestion)
	return false
}

// sentences joins texts into one message. The first is cut to fit; a later one
// is left out if it does not fit, or has been said.
func sentences(first string, more ...string) string {
	message := clip(strings.Join(strings.Fields(first), " "), MaxMessage)
	for _, next := range more {
		next = strings.Join(strings.Fields(next), " ")
		if !strings.Contains(message, next) && utf8.RuneCountInString(message)+2+utf8.RuneCountInString(next) <= MaxMessage {
			message = strings.TrimSpace(fullStop(message) + " " + next)
		}
	}
	return message
}

func fullStop(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		return text + "."
	}
	return text
}

func clip(text string, length int) string {
	if utf8.RuneCountInString(text) <= length {
		return text
	}
	return string([]rune(text[:min(len(text), utf8.UTFMax*length)])[:length-1]) + "…"
}

func unknownTool(ws *workspace.Workspace, call *Call) string {
	var names []string
	for _, tool := range Tools(ws, call.Caller, call.SessionID) {
		names = append(names, tool.Name)
	}
	missing := fmt.Sprintf("There is no tool %s for you, so trying again will not help.", jsonvalue.Quote(toolName(call.Tool)))
	if agent := call.Caller.Agent; !ws.KnowsAgent(agent) {
		cause := "The call names no agent, and only those in the settings have tools."
		if agent != "" {
			cause = fmt.Sprintf("The settings list no agent %s.", jsonvalue.Quote(toolName(agent)))
		}
		return sentences("Answer without tools. "+missing, cause)
	}
	if len(names) == 0 {
		return "Answer without tools. " + missing
	}
	if nearest := source.Nearest(call.Tool, names); nearest != "" {
		return fmt.Sprintf("Use %s instead. %s", nearest, missing)
	}
	return fmt.Sprintf("Use one of your tools, such as %s. %s", strings.Join(source.Ranked(call.Tool, names, 3), ", "), missing)
}

// toolName makes a name that the model may have made up fit to repeat.
func toolName(name string) string {
	return clip(defaultFilter.Text(name, noSecrets), 128)
}

func (d *Decision) refuseArguments(problems []*schema.ArgumentError) bool {
	masks := d.argumentMasks()
	value, _ := jsonvalue.Parse(masks.masked)
	shown, _ := value.(jsonvalue.Object)
	masked := jsonvalue.FindDotted(shown, masks.paths)
	fixes := make([]string, len(problems))
	for i, problem := range problems {
		fixes[i] = problem.Fix
		if problem.Path == nil || masked.Touches(problem.Path) {
			continue
		}
		switch got := jsonvalue.ValueAt(shown, problem.Path).(type) {
		case string:
			fixes[i] += fmt.Sprintf(" Got %s.", jsonvalue.Quote(clip(got, 60)))
		case jsonvalue.Number, bool:
			fixes[i] += fmt.Sprintf(" Got %s.", clip(fmt.Sprint(got), 60))
		}
	}
	for i := range fixes { // Before a cut, which could leave half of a secret.
		fixes[i] = d.scrubWording(fixes[i])
	}
	return d.refuse(InvalidArguments, sentences(fixes[0], fixes[1:]...))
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

func (d *Decision) refusePolicy(result policy.Result) bool {
	name := d.Tool.Name
	stop := fmt.Sprintf("Tell the user that this call to %s is not allowed. Trying it again will not help.", name)
	if result.Err != nil {
		return d.refuse(PolicyDenied, sentences(stop, "A policy could not be checked with these arguments."))
	}
	for _, forbid := range result.Policies {
		d.Suggestion = cmp.Or(d.Suggestion, forbid.Suggestion)
	}
	if instead := cmp.Or(d.Suggestion, d.Tool.Fallback); instead != "" && len(result.Policies) > 0 {
		because := cmp.Or(reasons(result.Policies), fmt.Sprintf("This call to %s is not allowed.", name))
		return d.refuse(PolicyDenied, fullStop(instead)+" "+because)
	}
	if len(result.Policies) > 0 {
		return d.refuse(PolicyDenied, stop+" "+reasons(result.Policies))
	}
	if read := d.argumentsThatPoliciesRead(); len(read) > 0 && d.Tool.Policy.MayPermit(d.Call.Caller.Agent) {
		stop = fmt.Sprintf("Change %s, or tell the user that it is not allowed. No policy permits %s with these values, so the same call will not work.",
			strings.Join(read, " or "), name)
	}
	return d.refuse(PolicyDenied, stop)
}

func (d *Decision) argumentsThatPoliciesRead() []string {
	var names []string
	for _, path := range d.Tool.Policy.Reads(d.Call.Caller.Agent) {
		switch {
		case len(path) == 0:
		case d.Tool.Input.Shape.Properties[path[0]] != nil:
			names = append(names, path[0])
		case d.Tool.SQL != nil && (path[0] == contract.QueryTypeName || path[0] == contract.TablesName):
			names = append(names, d.Tool.SQL.Argument)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), 4)]
}

func reasons(policies []*policy.Policy) string {
	var all []string
	for _, decided := range policies {
		all = append(all, fullStop(decided.Reason))
	}
	return sentences("", all...)
}
