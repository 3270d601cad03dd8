package report

import (
	"net/url"
	"path/filepath"
	"strings"
)

type sarifObject = map[string]any

var sarifLevels = map[Outcome]string{Noted: "note", Warned: "warning", Failed: "error"}

// In a SARIF message, brackets make a link and braces a placeholder.
var sarifText = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `{{`, `}`, `}}`)

func writeSARIF(p *Printer, sections []Section) error {
	rules, results, index := []sarifObject{}, []sarifObject{}, map[string]int{}
	for _, section := range sections {
		for _, c := range section.Cases {
			if c.Outcome == Passed {
				continue
			}
			if _, known := index[c.Rule]; !known {
				index[c.Rule] = len(rules)
				rules = append(rules, sarifObject{"id": c.Rule, "shortDescription": sarifObject{"text": "dogwood " + section.Name + ": " + c.Rule}})
			}
			results = append(results, sarifObject{
				"ruleId": c.Rule, "ruleIndex": index[c.Rule], "level": sarifLevels[c.Outcome],
				"message": sarifObject{"text": sarifText.Replace(c.titled())},
				"locations": []sarifObject{{"physicalLocation": sarifObject{
					"artifactLocation": sarifArtifact(c.File),
					"region":           sarifObject{"startLine": max(1, c.Line), "startColumn": max(1, c.Column)},
				}}},
			})
		}
	}
	return p.JSON(sarifObject{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []sarifObject{{
			"tool":       sarifObject{"driver": sarifObject{"name": "dogwood", "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	})
}

func sarifArtifact(file string) sarifObject {
	if filepath.IsAbs(file) {
		return sarifObject{"uri": (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}).String()}
	}
	return sarifObject{"uri": (&url.URL{Path: file}).String(), "uriBaseId": "%SRCROOT%"}
}
