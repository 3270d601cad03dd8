package policytest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
)

// Write returns a test as an item to paste under `tests:`, indented by two
// spaces. It spells the caller out, so that a file's defaults do not change it.
// A step with no Tool is written as its Comment alone.
func Write(test *Test) string {
	var out strings.Builder
	fmt.Fprintf(&out, "  - name: %s\n", scalar(test.Name))
	first := test.Steps[max(0, slices.IndexFunc(test.Steps, func(s *Step) bool { return s.Tool != "" }))]
	entries := settingEntries(&first.Setting, nil)
	if len(test.Steps) == 1 {
		writeComment(&out, "    ", first.Comment)
		entries = append(entries, callEntries(first, first.Trace)...)
	} else {
		entries = append(entries, "steps:")
	}
	for _, entry := range entries {
		fmt.Fprintf(&out, "    %s\n", entry)
	}
	trace := ""
	for _, step := range test.Steps {
		if len(test.Steps) == 1 {
			break
		}
		if writeComment(&out, "      ", step.Comment); step.Tool == "" {
			continue
		}
		entries := callEntries(step, trace)
		if step != first {
			entries = append(entries, settingEntries(&step.Setting, &first.Setting)...)
		}
		trace = step.Trace
		fmt.Fprintf(&out, "      - %s\n", strings.Join(entries, "\n        "))
	}
	return out.String()
}

func writeComment(out *strings.Builder, indent, comment string) {
	if comment != "" {
		escaped := strconv.Quote(comment)
		fmt.Fprintf(out, "%s# %s\n", indent, strings.ReplaceAll(escaped[1:len(escaped)-1], `\"`, `"`))
	}
}

// settingEntries writes a setting, or what differs from the one that it inherits.
func settingEntries(s, inherited *Setting) []string {
	user := func(c decide.Caller) string {
		return fmt.Sprintf("user: {id: %s, tenant: %s, roles: %s}", scalar(c.User), scalar(c.Tenant), flow(c.Roles))
	}
	var entries []string
	whole := inherited == nil
	if whole {
		inherited = &Setting{}
	}
	if whole || s.Caller.Agent != inherited.Caller.Agent {
		entries = append(entries, "agent: "+scalar(s.Caller.Agent))
	}
	if whole || user(s.Caller) != user(inherited.Caller) {
		entries = append(entries, user(s.Caller))
	}
	if whole && s.Tags != nil || flow(s.Tags) != flow(inherited.Tags) {
		entries = append(entries, "tags: "+flow(s.Tags))
	}
	if len(s.Vars) > 0 && flow(s.Vars) != flow(inherited.Vars) {
		entries = append(entries, "vars: "+flow(s.Vars))
	}
	if !s.Now.IsZero() && !s.Now.Equal(inherited.Now) {
		entries = append(entries, "now: "+s.Now.UTC().Format(time.RFC3339Nano))
	}
	if given := givenText(s.Given); given != "" {
		entries = append(entries, "given: {"+given+"}")
	}
	return entries
}

func givenText(given session.Given) string {
	var parts []string
	if given.Facts != nil {
		parts = append(parts, "facts: "+flow(given.Facts))
	}
	if len(given.Called) > 0 {
		parts = append(parts, "called: "+flow(given.Called))
	}
	if len(given.Labels) > 0 {
		parts = append(parts, "labels: "+flow(given.Labels))
	}
	if len(given.Totals) > 0 {
		parts = append(parts, "totals: "+flow(given.Totals))
	}
	return strings.Join(parts, ", ")
}

func callEntries(s *Step, trace string) []string {
	tool := s.Tool
	if s.Version.Parts > 0 {
		tool += "@" + s.Version.String()
	}
	args := scalar(string(s.Args))
	if value, err := jsonvalue.Parse(s.Args); err == nil && jsonvalue.TypeName(value) == "object" {
		args = flow(value)
	}
	entries := []string{"tool: " + scalar(tool), "args: " + args}
	add := func(key, value string, present bool) {
		if present {
			entries = append(entries, key+": "+value)
		}
	}
	add("request_id", scalar(s.RequestID), s.RequestID != "")
	add("session", scalar(s.Session), s.Session != "")
	add("trace", scalar(s.Trace), s.Trace != trace)
	if result, err := jsonvalue.Parse(s.Result); err == nil {
		add("result", flow(result), true)
	}
	add("error", scalar(s.Error), s.Error != "")
	add("refused", "true", s.Refused)
	add("expect", s.Expect, true)
	if len(s.Policies) == 1 {
		add("policy", scalar(s.Policies[0]), true)
	}
	add("policy", flow(s.Policies), len(s.Policies) > 1)
	add("then", s.Then, s.Then != "")
	return entries
}

// flow writes a JSON value, a list of texts or a map of texts on one line.
func flow(value any) string {
	switch value := value.(type) {
	case string:
		return scalar(value)
	case []string:
		return flowList(value)
	case []any:
		return flowList(value)
	case map[string]string:
		return flowMap(value)
	case jsonvalue.Object:
		return flowMap(value)
	}
	return string(jsonvalue.Encode(value))
}

func flowList[T any](items []T) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = flow(item)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func flowMap[T any](fields map[string]T) string {
	const longestSimpleKey = 1000 // YAML's own limit is 1,024.
	var parts []string
	for _, name := range jsonvalue.Keys(fields) {
		key := scalar(name)
		if len(key) > longestSimpleKey {
			key = "? " + key + " "
		}
		parts = append(parts, key+": "+flow(fields[name]))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

var plainScalar = lazy.Regexp(`^[\pL_](?:[\pL\pN_./@ -]*[\pL\pN_./@-])?$`)

// scalar writes text so that it is read back as that text, and cannot act on a terminal.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(strings.ToValidUTF8(text, string(unicode.ReplacementChar))) // Go's escapes are all YAML's too.
}
