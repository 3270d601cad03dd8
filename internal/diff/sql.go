package diff

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard/sql"
)

func (p pair) sql() {
	was, is := p.was.SQL, p.is.SQL
	if was == nil || is == nil {
		p.guard("the SQL guard", sqlMeaning(was), sqlMeaning(is))
		return
	}
	p.guard("the argument that the SQL guard reads", was.Argument, is.Argument)
	switch {
	case was.Config.Tables == nil && is.Config.Tables != nil:
		p.add(Breaking, "SQL may now use only the listed tables", asSet(is.Guard.TablesBeyond(nothingListed)))
	case was.Config.Tables != nil && is.Config.Tables == nil:
		p.add(Widening, "SQL may now use any table")
	default:
		p.each(is.Guard.TablesBeyond(was.Guard), Widening, "SQL may now use the table %s")
		p.each(was.Guard.TablesBeyond(is.Guard), Breaking, "SQL may no longer use the table %s")
	}
	p.each(is.Guard.FunctionsBeyond(was.Guard), Widening, "SQL may now call %s")
	p.each(was.Guard.FunctionsBeyond(is.Guard), Breaking, "SQL may no longer call %s")
	if was.Config.ReadOnly && !is.Config.ReadOnly {
		p.add(Widening, "SQL may now write")
	} else if !was.Config.ReadOnly && is.Config.ReadOnly {
		p.add(Breaking, "SQL may no longer write")
	}
}

var nothingListed = sql.New(sql.Config{Tables: []string{}})

// sqlMeaning is a guard, however its names are spelt; "" if it is absent.
func sqlMeaning(sql *contract.SQL) string {
	if sql == nil {
		return ""
	}
	return fmt.Sprintf("%q %t %t %q %q", sql.Argument, sql.Config.ReadOnly, sql.Config.Tables == nil,
		asSet(sql.Guard.TablesBeyond(nothingListed)), asSet(sql.Guard.FunctionsBeyond(nothingListed)))
}
