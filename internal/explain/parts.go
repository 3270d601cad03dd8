package explain

import (
	"maps"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Part is one of a call's parts, with the answer that it gets.
type Part struct {
	Name     string   `json:"name"` // in words: the path src/a.go
	Decision string   `json:"decision"`
	Policies []string `json:"policies"`
	Decided  bool     `json:"decided"` // it kept the call from being allowed
	// Attributes is context.part. It is left out if a mask hides any of the part's argument.
	Attributes jsonvalue.Raw `json:"attributes,omitzero"`
}

// parts returns each part of a call that reached the policies.
func (x explainer) parts() (parts []Part) {
	if x.Request == nil {
		return nil
	}
	for i, part := range x.Parts {
		request := *x.Request
		request.Context = maps.Clone(request.Context)
		request.Context[contract.PartName] = part.Object()
		result := x.Tool.Policy.Decide(&request)
		shown := Part{Name: decide.PartInWords(x.Decision, part), Decision: result.Effect.String(), Decided: x.Part == &x.Parts[i]}
		for _, decided := range result.Policies {
			shown.Policies = append(shown.Policies, decided.ID)
		}
		if part.Kind == guard.Opaque && result.Effect == policy.Allow && x.Tool.Shell.Opaque == contract.ConfirmOpaque {
			shown.Decision, shown.Policies = policy.Confirm.String(), []string{decide.OpaqueRule}
		}
		if !decide.PartsAreMasked(x.Decision) {
			shown.Attributes = jsonvalue.Encode(part.Object())
		}
		parts = append(parts, shown)
	}
	return parts
}
