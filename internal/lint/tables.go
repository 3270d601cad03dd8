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

var sqlTablesUnlisted = Rule{
	ID:       "sql-tables-unlisted",
	Severity: source.Warning,
	Summary:  "a policy forbids a table whose rows can be read under another name",
	Check:    eachTool(checkTablesListed),
}

func checkTablesListed(p *pass, t *tool) {
	if t.SQL == nil {
		return
	}
	for _, written := range analysis.Applicable(t.Policy) {
		for _, l := range analysis.Literals(written) {
			// The suffix stands for any partition's name.
			if written.Forbid && l.Root == "context" && slices.Equal(l.Path, []string{contract.TablesName}) && t.SQL.Guard.Allows(l.Text+"_p1") {
				p.report(t.key("sql"), fmt.Sprintf("%s forbids the table %.80s, but %s can read its rows through a partition or a view with another name", written.ID, l.Text, t.Name),
					"list in sql.tables each table that the tool may use")
				return
			}
		}
	}
}

// checkTable reports a policy's name for a table that none of its tools' SQL guards gives.
func (p *pass) checkTable(written *policy.Policy, tools []*tool, l analysis.Literal) {
	var meant string
	var keepsQuoted bool
	for _, t := range tools {
		if _, has := t.Cedar.Context.Attributes[contract.TablesName]; !has {
			continue
		}
		if t.SQL == nil { // It is an argument or a derived value here, and may hold anything.
			return
		}
		keepsQuoted = t.SQL.Guard.Spelling(`"A"`) == "A"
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
	} else if strings.EqualFold(meant, l.Text) && keepsQuoted {
		message = fmt.Sprintf("context.tables holds %.80q only if the SQL has it in quotes, so this test in %s misses the table %.80s", l.Text, written.ID, meant)
		fix += "; if its name does have capitals, list it in sql.tables inside double quotes"
	}
	p.reportAs(source.Warning, l.Pos, message, fix)
}

// tableMeant returns the guard's spelling of a table, or a listed table of which it is probably a misspelling. Any
// other table that the guard refuses is taken as written, since a policy may forbid it again on purpose.
func (t *tool) tableMeant(text string) string {
	guard := t.SQL.Guard
	spelling := guard.Spelling(text)
	if guard.Allows(spelling) {
		return spelling
	}
	for _, listed := range t.SQL.Config.Tables {
		listed = guard.Spelling(listed)
		if !strings.ContainsAny(listed, "*?[") && (isTypo(spelling, listed) || strings.HasSuffix(listed, "."+spelling)) {
			return listed
		}
	}
	return spelling
}
