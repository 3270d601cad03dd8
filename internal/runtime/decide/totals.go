package decide

import (
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func (j *judge) addTotals() bool {
	if len(j.Tool.Totals) == 0 {
		return true
	}
	totals := make(jsonvalue.Object, len(j.Tool.Totals))
	for _, total := range j.Tool.Totals {
		totals[total.Name] = jsonvalue.NotRecorded
		addend, err := AddendOf(total, j.scope)
		if err == nil {
			j.Addends = append(j.Addends, addend)
			sum, unknown := j.known.Sum(j.Decision, addend)
			if unknown != nil {
				totals[total.Name] = unknown // It matters only if a policy reads it.
				continue
			}
			totals[total.Name], err = jsonvalue.Number(sum.String()), total.Holds(sum)
		}
		if err != nil && !j.failed("the total "+total.Name, err, RuleViolation, cannotCompute(total.Name)) {
			return false
		}
	}
	j.Totals = totals
	return true
}

// AddendOf computes what a call adds to a total.
func AddendOf(total *contract.Total, scope *expr.Scope) (addend Addend, err error) {
	addend.Total = total
	if total.Key != nil {
		if addend.Key, err = total.Key.Text(scope); err != nil {
			return addend, err
		}
	}
	addend.Amount, err = total.Addend(scope)
	return addend, err
}
