package diff

import (
	"cmp"

	"github.com/dogwood-cli/dogwood/internal/guard/sql"
)

var nothingListed = sql.New(sql.Config{Tables: []string{}})

// sql compares the dialects, tables and functions of two SQL guards. The checks method reports a guard that was
// added or removed. Whether SQL may write follows from the tool's permission, which is compared separately.
func (p pair) sql() {
	was, is := p.old.SQL, p.new.SQL
	if is == nil {
		return
	}
	switch {
	case was == nil || was.Config.Dialect == is.Config.Dialect:
	case was.Config.Dialect == "postgres" && is.Config.Dialect == "":
		p.add(accessWithdrawn, "SQL that other databases read differently is now refused")
	default:
		p.add(accessGranted, "SQL is now read as "+cmp.Or(is.Config.Dialect, "postgres")+", which allows other text")
	}
	switch {
	case (was == nil || was.Config.Tables == nil) && is.Config.Tables != nil:
		p.add(accessWithdrawn, "SQL may now use only the listed tables", asSet(is.Guard.TablesBeyond(nothingListed)))
		if was != nil {
			p.members("tables", nil, is.Guard.TablesBeyond(was.Guard), accessGranted, "SQL may now read the system catalogue %s", accessWithdrawn, "")
		}
	case was == nil:
	case was.Config.Tables != nil && is.Config.Tables == nil:
		p.add(accessGranted, "SQL may now use any table")
	default:
		p.members("tables", was.Guard.TablesBeyond(is.Guard), is.Guard.TablesBeyond(was.Guard),
			accessGranted, "SQL may now use the table %s", accessWithdrawn, "SQL may no longer use the table %s")
	}
	var lost []string
	before := nothingListed
	if was != nil {
		before, lost = was.Guard, was.Guard.FunctionsBeyond(is.Guard)
	}
	p.members("functions", lost, is.Guard.FunctionsBeyond(before), accessGranted, "SQL may now call %s", accessWithdrawn, "SQL may no longer call %s")
}
