package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	"github.com/cedar-policy/cedar-go/x/exp/schema/resolved"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"
	exptypes "github.com/cedar-policy/cedar-go/x/exp/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Plain is a policy file with the meaning that Cedar's own tools give it: it may use any entities, @confirm has no
// effect, and a policy that errors is skipped. No call of a tool is ever decided this way.
type Plain struct {
	policies cedar.PolicyMap
	schema   *resolved.Schema // nil if there is none
	invalid  error            // the policies do not fit the schema
}

// ParsePlain reads policies, and a schema, which may be nil. Each is in Cedar's or JSON notation.
func ParsePlain(policies, schemaFile *source.File) (*Plain, source.Diagnostics) {
	plain := &Plain{policies: cedar.PolicyMap{}}
	read := plain.readText
	if isJSON(policies.Text) {
		read = plain.readJSON
	}
	problems := read(policies)
	if schemaFile != nil {
		if err := plain.useSchema(schemaFile.Text); err != nil {
			problems = append(problems, schemaFile.At(0).Error("cedar-schema", "not a valid Cedar schema: "+err.Error(), "correct the schema"))
		}
	}
	return plain, problems
}

// isJSON can go by the first character: neither a policy nor a schema in Cedar's notation starts with a brace.
func isJSON(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

// readText names a policy by its @id, or else policy0, policy1 and so on.
func (p *Plain) readText(file *source.File) (problems source.Diagnostics) {
	for i, s := range split(file.Text) {
		if slot := s.slot(); slot >= 0 {
			problems = append(problems, noTemplates(file.At(s.tokens[slot].start))...)
			continue
		}
		one := &parser{statement: s, file: file}
		if parsed := one.syntax(); parsed != nil {
			id := cedar.PolicyID(cmp.Or(string(parsed.Annotations()["id"]), "policy"+strconv.Itoa(i)))
			if p.policies[id] != nil {
				one.fail(one.annotation("id"), ruleDuplicateID, fmt.Sprintf("another policy has the id %q", id), "give each policy its own @id")
			}
			p.policies[id] = parsed
		}
		problems = append(problems, one.problems...)
	}
	return problems
}

func (p *Plain) useSchema(text string) (err error) {
	var parsed schema.Schema
	if isJSON(text) {
		err = parsed.UnmarshalJSON([]byte(text))
	} else if err = checkDepth(text); err == nil {
		err = parsed.UnmarshalCedar([]byte(text))
	}
	if err != nil {
		return err
	}
	if p.schema, err = parsed.Resolve(); err != nil {
		return err
	}
	var faults []string
	for id, policy := range p.policies {
		if err := validate.New(p.schema).Policy(string(id), (*ast.Policy)(policy.AST())); err != nil {
			faults = append(faults, err.Error())
		}
	}
	if len(faults) > 0 {
		slices.Sort(faults)
		p.invalid = errors.New("the policies do not fit the schema: " + strings.Join(faults, "; "))
	}
	return nil
}

// checkDepth refuses a schema so deeply nested that parsing it could overflow the stack.
func checkDepth(text string) error {
	depth := 0
	for t := range scan(text) {
		switch t.text {
		case "{", "<":
			if depth++; depth > jsonvalue.MaxDepth {
				return jsonvalue.ErrTooDeep
			}
		case "}", ">":
			depth--
		}
	}
	return nil
}

// PlainRequest is a request with its entities, in Cedar's own notations.
type PlainRequest struct {
	Principal, Action, Resource string // such as User::"alice"
	Context, Entities           []byte // JSON
}

// PlainAnswer is what Cedar says to a request.
type PlainAnswer struct {
	Allow   bool
	Reasons []string // the ids of the policies that decided, sorted
	Errors  []string // one for each policy that could not be evaluated, sorted
}

// Authorize decides a request. It fails if the request, its entities or the
// policies are malformed or do not fit the schema.
func (p *Plain) Authorize(r PlainRequest) (PlainAnswer, error) {
	var request cedar.Request
	for _, part := range []struct {
		name, text string
		into       *types.EntityUID
	}{{"principal", r.Principal, &request.Principal}, {"action", r.Action, &request.Action}, {"resource", r.Resource, &request.Resource}} {
		if err := part.into.UnmarshalCedar([]byte(part.text)); err != nil {
			return PlainAnswer{}, fmt.Errorf(`the %s %.80q is not an entity such as User::"alice"`, part.name, part.text)
		}
	}
	if err := json.Unmarshal(r.Context, &request.Context); err != nil {
		return PlainAnswer{}, fmt.Errorf("read the context: %w", err)
	}
	known, err := p.entities(r.Entities)
	if err != nil {
		return PlainAnswer{}, fmt.Errorf("read the entities: %w", err)
	}
	if p.schema != nil {
		if request.Context, err = p.typedContext(request); err == nil {
			err = validate.New(p.schema).Request(request)
		}
		if err != nil {
			return PlainAnswer{}, fmt.Errorf("the request does not fit the schema: %w", err)
		}
	}
	if p.invalid != nil {
		return PlainAnswer{}, p.invalid
	}
	decision, grounds := cedar.Authorize(p.policies, known, request)
	answer := PlainAnswer{Allow: decision == cedar.Allow}
	for _, reason := range grounds.Reasons {
		answer.Reasons = append(answer.Reasons, string(reason.PolicyID))
	}
	for _, failure := range grounds.Errors {
		answer.Errors = append(answer.Errors, fmt.Sprintf("%s: %s", failure.PolicyID, failure.Message))
	}
	slices.Sort(answer.Reasons)
	slices.Sort(answer.Errors)
	return answer, nil
}

// typedContext reads a context through the schema, where "127.0.0.1" can be an ipaddr. cedar-go does that only for
// an entity's attributes, so the context is passed as the attributes of a dummy entity.
func (p *Plain) typedContext(request cedar.Request) (types.Record, error) {
	appliesTo := p.schema.Actions[request.Action].AppliesTo
	if appliesTo == nil {
		return request.Context, nil
	}
	holder := types.Entity{UID: types.NewEntityUID("RequestContext", ""), Attributes: request.Context}
	posing := *p.schema
	posing.Entities = map[types.EntityType]resolved.Entity{holder.UID.Type: {Name: holder.UID.Type, Shape: appliesTo.Context}}
	text, err := json.Marshal(holder)
	if err == nil {
		err = (*exptypes.Entity)(&holder).UnmarshalJSONWithSchema(text, &posing)
	}
	return holder.Attributes, err
}

func (p *Plain) entities(text []byte) (types.EntityMap, error) {
	known := types.EntityMap{}
	if p.schema == nil {
		err := json.Unmarshal(text, &known)
		return known, err
	}
	if err := (*exptypes.EntityMap)(&known).UnmarshalJSONWithSchema(text, p.schema); err != nil {
		return nil, err
	}
	for id, action := range p.schema.Actions {
		known[id] = action.Entity
	}
	return known, nil
}
