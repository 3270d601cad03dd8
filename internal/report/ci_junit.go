package report

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func writeJUnit(p *Printer, sections []Section) error {
	all := junitSuites{Name: "dogwood"}
	for _, section := range sections {
		suite := junitSuiteOf(section)
		all.Tests, all.Failures = all.Tests+suite.Tests, all.Failures+suite.Failures
		all.Suites = append(all.Suites, suite)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	p.Linef("%s%s", xml.Header, data)
	return err
}

func junitSuiteOf(section Section) junitSuite {
	suite, class := junitSuite{Name: section.Name}, "dogwood."+section.Name
	seen := map[string]int{}
	for _, c := range section.Cases {
		written := junitCase{Name: Clip(c.Name, maxCIText), Class: class, File: Safe(c.File), Line: c.Line}
		if seen[c.Name]++; seen[c.Name] > 1 { // GitLab keeps only the first case of a name.
			written.Name += fmt.Sprintf(" (%d)", seen[c.Name])
		}
		if c.Outcome == Failed {
			first, _, _ := strings.Cut(c.detail(), "\n")
			written.Failure = &junitMessage{Message: first, Type: Safe(c.Rule), Text: c.detail()}
			suite.Failures++
		} else if c.Message != "" {
			written.Output = c.detail()
		}
		suite.Cases = append(suite.Cases, written)
	}
	if len(suite.Cases) == 0 { // Several readers take an empty suite for a broken report.
		whole := junitCase{Name: section.Name, Class: class, Output: Safe(section.Summary)}
		if section.Skipped {
			whole.Skipped, whole.Output, suite.Skipped = &junitMessage{Message: whole.Output}, "", 1
		}
		suite.Cases = []junitCase{whole}
	}
	suite.Tests = len(suite.Cases)
	return suite
}
