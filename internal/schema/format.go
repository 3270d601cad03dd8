package schema

import (
	"errors"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// emailFormat is the library's check, which takes an address with nothing before its @.
var emailFormat = sync.OnceValue(func() *jsonschema.Format {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	_ = compiler.AddResource(workspaceURL, map[string]any{"format": "email"}) // MustCompile would tell of a failure.
	library := compiler.MustCompile(workspaceURL).Format
	return &jsonschema.Format{Name: library.Name, Validate: func(value any) error {
		if text, ok := value.(string); ok && strings.HasPrefix(text, "@") {
			return errors.New("there is nothing before the @")
		}
		return library.Validate(value)
	}}
})
