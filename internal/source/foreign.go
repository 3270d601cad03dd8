package source

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// ReadForeign reads the JSON or YAML documents in a file that another program
// wrote, which may be of any size and have any name.
func ReadForeign(name string, r io.Reader) ([]*Node, error) {
	data, err := io.ReadAll(Decode(r))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	file, problems := NewFile(name, data)
	if file == nil {
		return nil, problems
	}
	parse := ParseYAML
	start, extension := jsonvalue.Raw(file.Text).Kind(), strings.ToLower(filepath.Ext(name))
	if extension == ".json" || (start == '{' || start == '[') && extension != ".yaml" && extension != ".yml" {
		parse = ParseJSON
	}
	documents, problems := parse(file)
	return documents, problems.Err()
}
