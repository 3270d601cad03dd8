package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// markdownBudget is how many bytes the lists of cases may take. GitHub refuses a comment of more than 65,536
// characters.
const markdownBudget = 60_000

var (
	markdownVerdicts = map[string]string{"ok": "✅ passed", "skip": "➖ skipped", "FAIL": "❌ failed"}
	markdownOutcomes = map[Outcome]string{Noted: "ℹ️", Warned: "⚠️", Failed: "❌"}
)

// writeMarkdown writes a pull-request comment: a table of steps, then their cases, worst first.
func writeMarkdown(p *Printer, sections []Section) error {
	verdict := "passed"
	if slices.ContainsFunc(sections, func(s Section) bool { return !s.OK }) {
		verdict = "failed"
	}
	p.Linef("## Dogwood: %s\n\n| step | result | summary |\n|---|---|---|", verdict)
	var listed []Section
	for _, section := range sections {
		p.Linef("| %s | %s | %s |", section.Name, markdownVerdicts[section.verdict()], strings.ReplaceAll(markdownText(section.Summary), "|", `\|`))
		section.Cases = slices.DeleteFunc(slices.Clone(section.Cases), func(c Case) bool { return c.Outcome == Passed })
		if len(section.Cases) > 0 {
			slices.SortStableFunc(section.Cases, func(a, b Case) int { return int(b.Outcome - a.Outcome) })
			listed = append(listed, section)
		}
	}
	budget := markdownBudget
	for i, section := range listed {
		// Each step gets a share of the budget, so that one with thousands of findings does not hide the next.
		budget -= markdownCases(p, section, budget/(len(listed)-i))
	}
	return nil
}

// markdownCases lists as many cases as fit, and returns the bytes that they took.
func markdownCases(p *Printer, section Section, budget int) (used int) {
	p.Linef("\n### %s\n", section.Name)
	for i, c := range section.Cases {
		place := c.File
		if c.Line > 0 {
			place += fmt.Sprintf(":%d", c.Line)
		}
		item := fmt.Sprintf("- %s %s %s", markdownOutcomes[c.Outcome], codeSpan(Clip(place, 300)), codeSpan(Clip(c.Rule, 100)))
		lines := strings.Split(c.titled(), "\n")
		for _, line := range lines[:min(len(lines), 8)] {
			item += "<br>" + markdownText(line)
		}
		if used+len(item) >= budget {
			p.Linef("- … and %d more; run `dogwood %s` to see them all", len(section.Cases)-i, section.Name)
			break
		}
		used += len(item) + 1
		p.Linef("%s", item)
	}
	return used
}

// markdownActive finds what Markdown or GitHub would turn into markup, a link, a mention or an emoji.
var markdownActive = lazy.Regexp("[\\\\`*_\\[\\]<>&|~$@#]|://|(?i:www\\.|gh-\\d)|:[\\w+-]+:")

// markdownText keeps text inert in the middle of a line. It uses code spans,
// since a backslash does not stop a mention or a link.
func markdownText(text string) string {
	words := strings.Fields(Clip(text, 500))
	for i, word := range words {
		if markdownActive.MatchString(word) {
			bare := strings.TrimRight(word, ".,;:")
			words[i] = codeSpan(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}

func codeSpan(text string) string {
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "``"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}
