package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var maskedFact = Rule{
	ID:       "masked-fact",
	Severity: source.Error,
	Summary:  "an expression reads, through a fact, a field that the remembering tool masks",
	Check:    checkMaskedFacts,
}

// store is one entry of a tool's `remember`.
type store struct {
	*contract.Memory
	tool *tool
}

func checkMaskedFacts(p *pass) {
	stores := map[string][]store{}
	for _, t := range p.all {
		for _, memory := range t.Remember {
			if memory.Value != nil && !t.retired {
				stores[memory.Fact] = append(stores[memory.Fact], store{memory, t})
			}
		}
	}
	for _, w := range p.expressions() {
		if !w.ReadsVariable("facts") {
			continue
		}
		for _, read := range slices.Concat(w.Reads, w.ItemReads()) {
			if read.Variable == "facts" && !read.Computed && len(read.Fields) > 0 {
				p.checkFactRead(w, read, stores[read.Fields[0]])
			}
		}
	}
}

// checkFactRead reports an error only if the read finds a mask whichever tool stored the fact.
func (p *pass) checkFactRead(w *written, read expr.Reference, stores []store) {
	var tools, masked []string
	certain := !p.brokenContracts
	for _, s := range stores {
		origins := s.Origins(read)
		certain = certain && len(origins) == 1
		for _, from := range origins {
			at := slices.IndexFunc(s.tool.Masking.Fields, func(field output.Field) bool { return hides(field, from.Steps) })
			if at < 0 || read.Use == expr.UsePresence && !from.Copied {
				certain = false
				continue
			}
			field := s.tool.Masking.Fields[at]
			tools, masked = append(tools, s.tool.Name), field.Path
			// What a mask keeps may be all that is wanted, and an index may be a key that a dotted path does not pass.
			certain = certain && from.Copied && field.KeepStart+field.KeepEnd == 0 &&
				(len(field.Path) == 1 || !slices.Contains(from.Steps, schema.AnyIndex))
		}
	}
	if tools == nil {
		return
	}
	severity, holds := source.Warning, "may hold"
	if certain {
		severity, holds = source.Error, "holds"
	}
	name := strings.Join(masked, ".")
	p.reportAs(severity, w.at(read.Fields[len(read.Fields)-1]),
		fmt.Sprintf("%s %s only a mask, since %s is a sensitive field of %s", stepsText("facts", read.Steps), holds, name, series(slices.Compact(tools))),
		"read another field, or take "+name+" out of sensitive_fields")
}

// hides asks the output stage itself whether a mask covers the value that steps lead to.
func hides(field output.Field, steps []string) bool {
	var sample any = "value"
	for _, step := range slices.Backward(steps) {
		if step == schema.AnyIndex {
			sample = []any{sample}
		} else {
			sample = jsonvalue.Object{step: sample}
		}
	}
	_, masked, _ := output.New(output.Config{Fields: []output.Field{field}}).MaskArguments(jsonvalue.Encode(sample))
	return len(masked) > 0
}
