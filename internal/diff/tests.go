package diff

import (
	"cmp"
	"fmt"
	"io/fs"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// claim is a test, a proof or a question.
type claim struct {
	name string
	// stages starts with a digest of the claim without its steps. Each step adds a digest that covers everything up
	// to that step, so a claim that only gained steps still contains its old last digest.
	stages []string
}

// lostTests reports the tests, proofs and questions that head no longer has as they were.
// One may be moved, renamed or given more steps; any other edit may have made it easier.
func (c *comparison) lostTests() {
	for _, list := range []struct{ dir, key string }{{"tests", "tests"}, {"tests", "proofs"}, {"questions", "questions"}} {
		was, is := c.editedFiles(list.dir, ".yaml", ".yml")
		kept, named := map[string]bool{}, map[string]string{}
		for _, one := range claimsIn(c.head.Files, list.key, is...) {
			for _, stage := range one.stages {
				kept[stage], named[one.name] = true, stage
			}
		}
		for _, file := range was {
			var lost, edited, restsOn []string
			for _, one := range claimsIn(c.base.Files, list.key, file) {
				whole := one.stages[len(one.stages)-1]
				if kept[whole] {
					continue
				}
				if restsOn = append(restsOn, whole+named[one.name]); named[one.name] == "" {
					lost = append(lost, one.name)
				} else {
					edited = append(edited, one.name)
				}
			}
			s := subject{comparison: c, kind: list.dir}
			if len(lost) > 0 {
				s.add(gateWeakened, fmt.Sprintf("%s lost %d of its %s: %s", file, len(lost), list.key, listed(lost)), "lost", asSet(restsOn))
			}
			if len(edited) > 0 {
				s.add(gateWeakened, fmt.Sprintf("%s changed %d of its %s: %s", file, len(edited), list.key, listed(edited)), "edited", asSet(restsOn))
			}
		}
	}
}

// lostAnswers reports deleted cassettes and a more lenient baseline, either of which would let a
// model's worse answers pass.
func (c *comparison) lostAnswers() {
	s := subject{comparison: c, kind: regress.Dir}
	if removed := schemadiff.Without(regress.Cassettes(c.base), regress.Cassettes(c.head)); len(removed) > 0 {
		s.add(gateWeakened, "cassettes were deleted: "+listed(removed), removed)
	}
	if excused := regress.NewlyExcused(c.base, c.head); len(excused) > 0 {
		s.add(gateWeakened, "the baseline now excuses more failures of "+listed(jsonvalue.Keys(excused)), excused)
	}
}

func claimsIn(files fs.FS, key string, names ...string) (found []claim) {
	for _, name := range names {
		var documents []*source.Node
		if file, _ := source.ReadFile(files, name); file != nil { // The steps that run them report the problems.
			documents, _ = source.Parse(file)
		}
		for _, document := range documents {
			for _, item := range new(source.Reader).List(document.Get(key)) {
				defaults := document.Get("defaults")
				if key == "proofs" {
					defaults = nil
				}
				one := claim{name: canonical(cmp.Or(item.First("name", "id"), item))}
				one.stages = []string{graph.Digest(canonical(defaults), canonical(item.Without("name", "steps")))}
				for i, step := range new(source.Reader).List(item.Get("steps")) {
					one.stages = append(one.stages, graph.Digest(one.stages[i], canonical(step)))
				}
				found = append(found, one)
			}
		}
	}
	return found
}
