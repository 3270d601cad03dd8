package openapi

import (
	"maps"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

const mostReferences = 25

// output returns the schema that all successful responses share, or nil. The gateway enforces this schema, so a
// doubtful one is worse than none. A schema with many references is dropped too: in some APIs every response refers
// to the whole object model, which no one could review.
func (api *document) output(responses *source.Node) *source.Node {
	var schema *source.Node
	for _, response := range responses.Entries() {
		if !strings.HasPrefix(response.Name, "2") {
			continue
		}
		resolved, _ := api.resolve(response.Value)
		own := jsonContent(resolved).Get("schema")
		if own.Absent() || schema != nil && !api.sameSchema(schema, own) {
			return nil
		}
		schema = own
	}
	if schema == nil || len(api.references(schema, mostReferences+1)) > mostReferences {
		return nil
	}
	if schema, err := api.standalone(schema, "writeOnly"); err == nil {
		return schema
	}
	return nil
}

// sameSchema also compares what the two refer to, since one $ref means different things in different files.
func (api *document) sameSchema(a, b *source.Node) bool {
	return a.Equal(b) && maps.Equal(api.references(a, mostReferences+1), api.references(b, mostReferences+1))
}
