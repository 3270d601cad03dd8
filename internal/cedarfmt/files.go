package cedarfmt

import "github.com/dogwood-cli/dogwood/internal/source"

// Result names the files whose formatting was wrong.
type Result struct {
	Files   int      `json:"files"`
	Changed []string `json:"changed"` // under Check, those that would change
	Check   bool     `json:"check"`
}

// Files formats files in place. With check, it only reports which would change. If any file does not parse, none is
// written.
func Files(paths []string, check bool) (*Result, error) {
	result, texts := &Result{Files: len(paths), Check: check}, map[string]string{}
	var problems source.Diagnostics
	for _, path := range paths {
		file, more := source.ReadPath(path)
		if file != nil {
			texts[path], more = Format(file)
		}
		if problems = append(problems, more...); len(more) == 0 && texts[path] != file.Text {
			result.Changed = append(result.Changed, path)
		}
	}
	if len(problems) > 0 || check {
		return result, problems.Err()
	}
	for _, path := range result.Changed {
		if err := source.ReplaceText(path, texts[path]); err != nil {
			return nil, err
		}
	}
	return result, nil
}
