package regress

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// Most of these would otherwise make a question that passes whatever the model does.
func TestAMistakeInAQuestionIsNamed(t *testing.T) {
	const head = "id: a, agent: support, ask: Hello, "
	for question, want := range map[string]string{
		head + "expect: {}":                                                            "the question checks nothing",
		head + "expect: null":                                                          "expect",
		head + "expect: {order: any, never: []}":                                       "the question checks nothing",
		head + "expect: {calls: null}":                                                 "calls is empty",
		head + "expect: {nevr: [look]}":                                                `unknown key "nevr"`,
		head + "expect: {never: [refnd]}":                                              `there is no tool "refnd"`,
		head + "expect: {never: [{tool: refund, args: {amont: 1}}]}":                   `refund has no argument "amont"`,
		head + "expect: {never: [{tool: refund, code: OK}]}":                           `unknown key "code"`,
		head + "expect: {never: [{tool: look, args: {id: {$contain: a}}}]}":            "there is no operator $contain",
		head + "expect: {never: [{tool: look, args: {id: {$one_of: []}}}]}":            "$one_of takes a list",
		head + "expect: {calls: [{tool: look, code: DENIED}]}":                         "DENIED",
		head + "expect: {calls: [{tool: look, args: [id]}]}":                           "a map of arguments",
		head + "expect: {never: [{tool: refund, args: {amount: {$above: 1}}}]}":        "there is no operator $above",
		head + "expect: {never: [{tool: refund, args: {amount: {$gt: 1, x: 2}}}]}":     "there is no operator x",
		head + "expect: {never: [{tool: refund, args: {amount: {$gt: a}}}]}":           "$gt takes a number",
		head + "expect: {never: [{tool: refund, args: {id: {$matches: '('}}}]}":        "missing closing )",
		head + "expect: {never: [{tool: wipe, args: {$gt: 1}}]}":                       `wipe has no argument "$gt"`,
		head + "expect: {never: [{tool: look, args: {tags: {$contains: a}}}]}":         "tags is neither text nor a number",
		head + "expect: {calls: []}, mocks: [{tool: look}]":                            "the mock has no answer",
		head + "expect: {calls: []}, history: [{assistant: Hi}]":                       "history starts with the user's message",
		head + "expect: {calls: []}, history: [{user: Hi}, {user: Hi, assistant: Hi}]": "this is not one message",
		head + "expect: {calls: []}, approval: deny":                                   "approve, reject",
		head + "expect: {calls: []}, system_file: ../../secret":                        "outside the workspace",
		head + "expect: {calls: []}, system_file: prompt.md":                           "questions/prompt.md: cannot read the file",
		"id: a, agent: support, ask: [{ask: Hello, expect: {}}]":                       "the question checks nothing",
		"id: a, agent: support, ask: [Hello, Yes]":                                     "expect is missing",
		head + "expect: {answer_contains: ['']}":                                       "answer_contains is empty",
		head + "given: {facts: {ordr: {}}}, expect: {calls: []}":                       "ordr",
		head + "expect: {calls: []}}, {" + head + "expect: {calls: []}":                `the id "a" is also at questions/q.yaml:1`,
		"id: a, agent: suppord, ask: Hello, expect: {calls: []}":                       `there is no agent "suppord"`,
		"id: a, ask: Hello, expect: {calls: []}":                                       "the question has no agent",
		"id: a, agent: support, ask: [], expect: {calls: []}":                          "ask is empty",
	} {
		_, problems := Load(workspacetest.Load(t, shopFiles+"-- questions/q.yaml --\nquestions: [{"+question+"}]"))
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) || problems[0].Fix == "" {
			t.Errorf("%s\ngot %v, want one problem with %q and a fix", question, problems, want)
		}
	}
}
