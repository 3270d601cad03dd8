package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// lonePolicyID is what Cedar's own tools call a JSON policy that is in no set.
const lonePolicyID = "JSON policy"

// readJSON reads one policy, or a set of them, in Cedar's JSON format. As under
// Cedar's own tools, the key in the set names a policy, and its @id does not.
func (p *Plain) readJSON(file *source.File) source.Diagnostics {
	documents, problems := source.ParseJSON(file)
	if len(problems) > 0 {
		return problems
	}
	root := documents[0]
	if len(documents) > 1 {
		return source.Diagnostics{documents[1].Pos.Error(ruleSyntax, "the file holds more than one JSON value", `put the policies in one set: {"staticPolicies": {"id": ...}}`)}
	}
	if root.Get("staticPolicies") == nil && root.Get("templates") == nil && root.Get("templateLinks") == nil {
		return p.addJSON(lonePolicyID, root)
	}
	for _, key := range []string{"templates", "templateLinks"} {
		if n := root.Get(key); n != nil && len(n.Fields)+len(n.Items) > 0 {
			return noTemplates(n.Pos)
		}
	}
	var set cedar.PolicySet
	err := set.UnmarshalJSON(root.JSON())
	if err == nil {
		p.policies = maps.Collect(set.All())
		return nil
	}
	// The library's error has no position, so look for the policies at fault.
	if static := root.Get("staticPolicies"); static != nil {
		for _, field := range static.Fields {
			problems = append(problems, p.addJSON(field.Name, field.Value)...)
		}
	}
	if len(problems) == 0 {
		problems = append(problems, root.Pos.Error(ruleSyntax, "not a Cedar policy set in JSON: "+err.Error(), `write {"staticPolicies": {"id": ...}}`))
	}
	return problems
}

func (p *Plain) addJSON(id string, n *source.Node) source.Diagnostics {
	for _, scope := range []*source.Node{n.Get("principal"), n.Get("principal").Get("in"), n.Get("resource"), n.Get("resource").Get("in")} {
		if slot := scope.Get("slot"); slot != nil {
			return noTemplates(slot.Pos)
		}
	}
	var parsed cedar.Policy
	if err := parsed.UnmarshalJSON(n.JSON()); err != nil {
		return source.Diagnostics{n.Pos.Error(ruleSyntax, "not a Cedar policy in JSON: "+err.Error(), "give it an effect, principal, action, resource and conditions, in Cedar's JSON format")}
	}
	p.policies[cedar.PolicyID(id)] = &parsed
	return nil
}

// CheckLinks refuses a file of template links, unless it links nothing. To go on
// without the linked policies could turn a deny into an allow.
func CheckLinks(file *source.File) source.Diagnostics {
	if strings.TrimSpace(file.Text) == "" {
		return nil
	}
	documents, problems := source.ParseJSON(file)
	switch {
	case len(problems) > 0:
		return problems
	case len(documents) != 1 || !documents[0].Is(source.List):
		return source.Diagnostics{file.At(0).Error(ruleSyntax, "expected a list of template links", "give the file that cedar link wrote")}
	case len(documents[0].Items) > 0:
		return noTemplates(documents[0].Items[0].Pos)
	}
	return nil
}

func noTemplates(at source.Position) source.Diagnostics {
	return source.Diagnostics{at.Error(ruleSyntax, "policy templates and their links are not supported, because cedar-go, which decides here, has none",
		"write each link as a policy of its own, with the link's entities in place of the slots, or use cedar run-tests")}
}

// slot finds ?principal or ?resource in a statement; else -1.
func (s *statement) slot() int {
	for i, t := range s.tokens {
		if t.text == "?" && slices.Contains([]string{"principal", "resource"}, s.at(i+1).text) {
			return i
		}
	}
	return -1
}
