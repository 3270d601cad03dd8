package policytest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

var (
	// denials are what `expect: deny` stands for.
	denials = []decide.Code{decide.PermissionDenied, decide.TenantMismatch, decide.OwnerMismatch, decide.RuleViolation, decide.PolicyDenied}
	// letThrough are the codes of a call that no check of Dogwood's stopped.
	letThrough = []decide.Code{decide.OK, decide.Shadowed, decide.ToolFailed}
)

// judge returns why an outcome is not the one wanted, or "".
func (w *Want) judge(got outcome) string {
	decided := got.decidedBy()
	if !w.expects(got) || slices.ContainsFunc(w.Policies, func(id string) bool { return !slices.Contains(decided, id) }) {
		want := by(w.Expect, w.Policies)
		if w.Then != "" {
			want += ", then " + w.Then
		}
		return "want " + want + ", got " + got.describe(w)
	}
	for _, text := range w.MessageContains {
		if !strings.Contains(got.first.Message, text) && !strings.Contains(got.final.Message, text) {
			return fmt.Sprintf("want the message to contain %q, got %q", text, got.final.Message)
		}
	}
	return w.judgeOutput(got.final)
}

// decidedBy returns the ids of the policies or the rule that decided, and of a rule that withheld the result.
func (o outcome) decidedBy() []string {
	if rule := o.final.ResultRule; rule != nil {
		return append(slices.Clip(o.first.Decision.Policies), rule.ID)
	}
	return o.first.Decision.Policies
}

func (w *Want) expects(got outcome) bool {
	d := got.first.Decision
	switch w.Expect {
	case Deny:
		return d.Err == nil && slices.Contains(denials, got.first.Code)
	case Allow, Confirm:
		if w.Then != "" {
			return explain.Verdict(d) == w.Expect && string(got.final.Code) == w.Then
		}
		return explain.Verdict(d) == w.Expect && slices.Contains(letThrough, got.final.Code)
	}
	return string(got.first.Code) == w.Expect
}

// describe says how a call ended, in the terms that a test's expectation uses.
func (o outcome) describe(w *Want) string {
	d := o.first.Decision
	verdict, code := explain.Verdict(d), string(o.final.Code)
	var text string
	switch {
	case d.Err != nil:
		return fmt.Sprintf("%s from an evaluation error: %s", code, d.Err)
	case verdict == Deny && !slices.Contains(denials, d.Code), d.Code == "" && !slices.Contains(letThrough, o.final.Code):
		return code + ": " + o.final.Message
	case d.Code == "":
		return "the stored answer for a request_id that had already run"
	case d.Code == decide.PolicyDenied && len(d.Policies) == 0:
		return "deny (POLICY_DENIED): no permit matched"
	case verdict == Deny:
		return by(verdict, d.Policies) + " (" + code + ")"
	case o.final.Code == decide.ConfirmationRequired, o.final.Code == decide.OK && w.Then == "":
		return by(verdict, d.Policies)
	default:
		text = by(verdict, d.Policies) + ", then " + code
	}
	if o.final.Err != nil {
		text += ": " + o.final.Err.Error()
	}
	return text
}

// note describes an evaluation error behind a step that passed, or returns "".
func (o outcome) note() string {
	err := o.first.Decision.Err
	if o.final.Code == decide.ToolFailed {
		err = errors.Join(err, o.final.Err)
	}
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%s came from an evaluation error: %s", o.final.Code, err)
}

func by(verdict string, policies []string) string {
	if len(policies) == 0 {
		return verdict
	}
	return verdict + " by " + strings.Join(policies, ", ")
}

func (w *Want) judgeOutput(answer *runtime.Answer) string {
	if w.Output == nil && w.OutputContains == nil && w.OutputLacks == nil && w.Truncated == nil {
		return ""
	}
	if answer.Result == nil && answer.Code == decide.OK {
		return "the step checks the output, but the tool returned nothing: add result, or a mock to the contract"
	}
	shown, _ := jsonvalue.Parse(answer.Result)
	// A model that gets no result reads the message in its place.
	seen := string(answer.Result)
	if answer.Result == nil {
		seen = answer.Message
	}
	if w.Output != nil {
		if want, _ := jsonvalue.Parse(w.Output); answer.Result == nil {
			return fmt.Sprintf("want the output %s, got none: %s", brief(string(w.Output)), answer.Code)
		} else if !jsonvalue.Equal(want, shown) {
			return "want the output " + difference(want, shown)
		}
	}
	for _, text := range w.OutputContains {
		if !strings.Contains(seen, text) && jsonvalue.Spelling(shown, text) == nil {
			return fmt.Sprintf("want the output to contain %q, got %s", text, brief(seen))
		}
	}
	for _, text := range w.OutputLacks {
		if strings.Contains(seen, text) || jsonvalue.Spelling(shown, text) != nil {
			return fmt.Sprintf("want the output to lack %q, got %s", text, brief(seen))
		}
	}
	if w.Truncated != nil && *w.Truncated != answer.Truncated {
		return fmt.Sprintf("want truncated %t, got %t", *w.Truncated, answer.Truncated)
	}
	return ""
}

// difference names the first place where two values differ.
func difference(want, got any) string {
	path, place := jsonvalue.Differences(want, got)[0], ""
	if len(path) > 0 {
		place = " at " + schema.PathName(path)
	}
	at := func(value any) string { return brief(string(jsonvalue.Encode(jsonvalue.ValueAt(value, path)))) }
	return at(want) + place + ", got " + at(got)
}

func brief(text string) string { return wording.Clip(text, 300) }
