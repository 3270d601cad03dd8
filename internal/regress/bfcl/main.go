// Command bfcl scores a model on cases of the Berkeley Function Calling
// Leaderboard. Each case has its own tools, so each becomes a scratch workspace,
// through dogwood import tools, and is asked with dogwood regress.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type object = map[string]any

type testCase struct {
	ID          string                       `json:"id"`
	Question    [][]struct{ Content string } `json:"question"`
	Function    []object                     `json:"function"`
	GroundTruth []map[string]object          `json:"ground_truth"`
}

func main() {
	dogwood := flag.String("dogwood", "dogwood", "the `program` to run")
	data := flag.String("data", "../shared/data/bfcl/BFCL_v4_multiple.json", "the `file` of cases, beside possible_answer/")
	config := flag.String("config", "examples/models.yaml", "a `file` of settings whose first model is asked")
	first := flag.Int("n", 200, "ask only `N` cases, which are a random sample and the same on every run")
	flag.Parse()
	if err := run(*dogwood, *data, *config, *first); err != nil {
		log.Fatal(err)
	}
}

func run(dogwood, data, config string, first int) error {
	cases, err := readCases(data)
	if err != nil {
		return err
	}
	answers, err := readCases(filepath.Join(filepath.Dir(data), "possible_answer", filepath.Base(data)))
	if err != nil {
		return err
	}
	// The file groups its cases by subject, so its first N would be no fair sample.
	slices.SortFunc(cases, func(a, b testCase) int { return bytes.Compare(digest(a.ID), digest(b.ID)) })
	passed, rightTool := 0, 0
	for i, c := range cases[:max(0, min(first, len(cases)))] {
		at := slices.IndexFunc(answers, func(answer testCase) bool { return answer.ID == c.ID })
		if at < 0 {
			return fmt.Errorf("%s has no answer", c.ID)
		}
		c.GroundTruth = answers[at].GroundTruth
		got, err := ask(dogwood, config, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.ID, err)
		}
		if got.Status == "pass" {
			passed++
		}
		if slices.Equal(got.Calls, got.Expected) {
			rightTool++
		}
		fmt.Printf("%s\t%s\tof %d: %d passed, %d chose the right tool\t%s\n", c.ID, got.Status, i+1, passed, rightTool, got.Message)
	}
	return nil
}

func digest(id string) []byte {
	sum := sha256.Sum256([]byte(id))
	return sum[:]
}

func readCases(path string) (cases []testCase, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		var c testCase
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
			return cases, nil
		} else if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		cases = append(cases, c)
	}
}

type verdict struct {
	Status, Message string
	Expected, Calls []struct{ Tool string }
}

func ask(dogwood, config string, c testCase) (*verdict, error) {
	dir, err := os.MkdirTemp("", "bfcl")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := writeCase(dir, c); err != nil {
		return nil, err
	}
	if out, err := exec.Command(dogwood, "-C", dir, "import", "tools", filepath.Join(dir, "tools.json")).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("import tools: %w: %s", err, out)
	}
	cmd := exec.Command(dogwood, "-C", dir, "--config", config, "regress", "--format", "json")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, fmt.Errorf("regress: %w", err)
	}
	var report struct{ Questions [1]verdict }
	return &report.Questions[0], json.Unmarshal(out, &report)
}

func writeCase(dir string, c testCase) error {
	// OpenAI's API allows no dots in a name.
	safe := strings.NewReplacer(".", "_").Replace
	for _, function := range c.Function {
		function["name"] = safe(fmt.Sprint(function["name"]))
	}
	var calls, turns []any
	for _, call := range c.GroundTruth {
		for name, args := range call {
			calls = append(calls, object{"tool": safe(name), "args": pattern(args)})
		}
	}
	for _, turn := range c.Question {
		for _, message := range turn {
			turns = append(turns, message.Content)
		}
	}
	tools, err := json.Marshal(c.Function)
	if err != nil {
		return err
	}
	question, err := json.Marshal(object{"questions": object{
		"id": c.ID, "agent": "bfcl", "ask": turns, "stop_after": 1, "expect": object{"calls": calls, "order": "exact"},
	}})
	if err != nil {
		return err
	}
	for name, text := range map[string][]byte{
		"tools.json": tools, "questions/case.yaml": question, "policies/all.cedar": []byte("permit (principal, action, resource);"),
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// pattern rewrites an answer, in which each key of an object lists its right
// values, and "" among them means that the key may be left out.
func pattern(value any) any {
	switch value := value.(type) {
	case object:
		out := object{}
		for key, choices := range value {
			out[key] = pattern(choices)
			if list, _ := out[key].([]any); len(list) > 0 {
				if slices.Contains(list, any("")) {
					list = append(list, nil)
				}
				out[key] = object{"$one_of": list}
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = pattern(item)
		}
		return out
	}
	return value
}
