package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Observed is a check that was observed, and what it would have stopped.
type Observed struct {
	Check string `json:"check"` // the id of a policy or rule; "" if none decided, as when no permit matches
	Code  string `json:"code"`
	Calls int    `json:"calls"`
	Users int    `json:"users"`
}

// observations counts calls by check and code, and then by tenant and user.
type observations map[[2]string]map[[2]string]int

func (o observations) add(r *trace.Record) {
	checks := r.ObservedPolicies
	if len(checks) == 0 {
		checks = []string{""}
	}
	for _, check := range checks {
		key := [2]string{check, r.ObservedCode}
		if o[key] == nil {
			o[key] = map[[2]string]int{}
		}
		o[key][[2]string{r.TenantID, r.UserID}]++
	}
}

// list puts the checks that would have stopped the most calls first.
func (o observations) list() (all []Observed) {
	for key, users := range o {
		observed := Observed{Check: key[0], Code: key[1], Users: len(users)}
		for _, calls := range users {
			observed.Calls += calls
		}
		all = append(all, observed)
	}
	slices.SortFunc(all, func(a, b Observed) int {
		return cmp.Or(b.Calls-a.Calls, strings.Compare(a.Check, b.Check), strings.Compare(a.Code, b.Code))
	})
	return all
}
