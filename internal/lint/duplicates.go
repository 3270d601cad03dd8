package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var nearDuplicate = Rule{
	ID:       "near-duplicate",
	Severity: source.Warning,
	Summary:  "an agent has tools whose names mean the same",
	Check:    checkNearDuplicates,
}

var duplicateDescription = Rule{
	ID:       "duplicate-description",
	Severity: source.Warning,
	Summary:  "an agent has tools with the same description",
	Check:    checkDuplicateDescriptions,
}

func checkNearDuplicates(p *pass) {
	p.eachAlike(meaning, func(t *tool, others string) {
		p.report(t.Pos(), fmt.Sprintf("%s is a near duplicate of %s, so a model must guess between them", t.Name, others),
			"merge them into one tool, or rename each for what sets it apart")
	})
}

func checkDuplicateDescriptions(p *pass) {
	p.eachAlike(func(t *tool) string { return strings.TrimSpace(normalize(t.Description)) }, func(t *tool, others string) {
		p.report(t.key("description"), fmt.Sprintf("%s has the same description as %s", t.Name, others), "say what sets each tool apart")
	})
}

// eachAlike finds tools that have the same key, other than "", and that one agent
// has together. It reports all but the first. Grouping by key compares no pairs.
func (p *pass) eachAlike(key func(*tool) string, report func(t *tool, others string)) {
	groups := map[string][]*tool{}
	for t := range p.tools() {
		if k := key(t); t.latest && k != "" {
			groups[k] = append(groups[k], t)
		}
	}
	agents := p.AgentIDs()
	reported := map[*tool]bool{}
	for _, group := range groups {
		for i := 0; i < len(agents) && len(group) > 1; i++ {
			var earlier []string
			for _, t := range group {
				if p.Served(agents[i], t.Name) == nil {
					continue
				}
				if earlier != nil && !reported[t] {
					reported[t] = true
					report(t, series(earlier))
				}
				earlier = append(earlier, t.Name)
			}
		}
	}
}

var (
	synonyms = map[string]string{
		"modify": "update", "edit": "update", "change": "update", "destroy": "delete", "erase": "delete", "new": "create", "make": "create",
	}
	// Adding a label to an issue is not creating a label, and takes one more argument. So these verbs count as
	// synonyms only for tools that require the same number of arguments.
	looseSynonyms = map[string]string{"add": "create", "create": "create", "remove": "delete", "delete": "delete"}
	// For these nouns, "read" or "query" means the contents, and "get" means the thing itself, so
	// the verbs are not synonyms.
	containers = setOf("file directory database db table index page document log graph source")
	fillers    = setOf("a an the all tool")
)

// meaning reduces a tool's name to a verb and an object. query_order, getOrderById and
// order_detail all give "get order".
func meaning(t *tool) string {
	var verb string
	var object []string
	detailed := false
	for i, word := range t.words {
		switch {
		case verb == "" && (readVerbs[word] || writeVerbs[word] || synonyms[word] != ""):
			verb = word
		case detailWords[word] && word != "data":
			detailed = true
		case word == "by" && len(t.words) == i+2 && t.words[i+1] == "id", word == "id" && i > 0 && t.words[i-1] == "by", fillers[word]:
		default:
			object = append(object, word)
		}
	}
	if len(object) == 0 {
		return ""
	}
	last := len(object) - 1
	many := singular(object[last]) != object[last]
	if verb == "" && (detailed || t.Permission == contract.Read) {
		verb = "get"
	}
	if synonym := synonyms[verb]; synonym != "" {
		verb = synonym
	}
	switch {
	case looseSynonyms[verb] != "":
		verb = fmt.Sprint(looseSynonyms[verb], len(t.Input.Shape.Required))
	case !readVerbs[verb]:
	case verb == "list":
		object[last] = singular(object[last])
	case containers[singular(object[last])] && slices.Contains([]string{"read", "query", "search", "fetch", "describe"}, verb) && !detailed:
	case many && slices.Contains([]string{"search", "find", "query"}, verb):
		verb = "search"
	case many && verb == t.words[len(t.words)-1]: // In projects_get, the plural names a family of tools.
	case many:
		verb, object[last] = "list", singular(object[last])
	default:
		verb = "get"
	}
	return verb + " " + strings.Join(object, " ")
}
