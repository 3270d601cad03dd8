package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// checkTable reports a policy's name for a table that none of its tools' SQL guards gives.
func (p *pass) checkTable(written *policy.Policy, tools []*tool, l analysis.Literal) {
	var meant string
	for _, t := range tools {
		if _, has := t.Cedar.Context.Attributes[contract.TablesName]; !has {
			continue
		}
		if t.SQL == nil { // It is an argument or a derived value here, and may hold anything.
			return
		}
		if meant = t.tableMeant(l.Text); meant == l.Text && !strings.Contains(meant, "*") {
			return
		}
	}
	// A policy that lists several spellings misses nothing.
	if meant != l.Text && slices.ContainsFunc(analysis.Literals(written), func(other analysis.Literal) bool { return other.Text == meant && slices.Equal(other.Path, l.Path) }) {
		return
	}
	message := fmt.Sprintf("context.tables never holds %.80q, so this test in %s always comes out the same", l.Text, written.ID)
	fix := fmt.Sprintf("write %.80q", meant)
	if strings.Contains(meant, "*") {
		fix = "name each table: only sql.tables takes patterns"
	} else if strings.EqualFold(meant, l.Text) {
		message = fmt.Sprintf("context.tables holds %.80q only if the SQL has it in quotes, so this test in %s misses the table %.80s", l.Text, written.ID, meant)
		fix += "; if its name does have capitals, list it in sql.tables inside double quotes"
	}
	p.reportAs(source.Warning, l.Pos, message, fix)
}

// tableMeant returns the guard's spelling of a table, or a listed one that it is a slip
// for. Any other table that the guard refuses may be forbidden twice on purpose.
func (t *tool) tableMeant(text string) string {
	guard := t.SQL.Guard
	spelling := guard.Spelling(text)
	if guard.Allows(spelling) {
		return spelling
	}
	for _, listed := range t.SQL.Config.Tables {
		listed = guard.Spelling(listed)
		if !strings.ContainsAny(listed, "*?[") && (isSlip(spelling, listed) || strings.HasSuffix(listed, "."+spelling)) {
			return listed
		}
	}
	return spelling
}
