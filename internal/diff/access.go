package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

func (p pair) permission() {
	order := []contract.Permission{contract.Read, contract.Write, contract.Exec}
	switch step := slices.Index(order, p.new.Permission) - slices.Index(order, p.old.Permission); {
	case step < 0:
		p.changed(accessGranted, "permission", p.old.Permission, p.new.Permission)
	case step > 0:
		p.changed(accessWithdrawn, "permission", p.old.Permission, p.new.Permission)
	}
}

func (p pair) roles() {
	was, is := asSet(p.old.AllowedRoles), asSet(p.new.AllowedRoles)
	switch s := p.showing(strings.Join(was, ", "), strings.Join(is, ", ")); {
	case len(was) == 0 && len(is) > 0:
		s.add(accessWithdrawn, "it was open to any role, and now only to "+listed(is), is)
	case len(is) == 0 && len(was) > 0:
		s.add(accessGranted, "it is now open to any role, not only to "+listed(was), was)
	default:
		s.members("roles", was, is, accessGranted, "the role %s may now call it", accessWithdrawn, "the role %s may no longer call it")
	}
}

func (p pair) exemptions(was, is *contract.Ownership) {
	if is == nil {
		return
	}
	var before []string
	if was != nil {
		before = was.ExceptRoles
	}
	what := " exempt from the " + p.kind + " check"
	p.members("except_roles", before, is.ExceptRoles, accessGranted, "the role %s is now"+what, accessWithdrawn, "the role %s is no longer"+what)
}

// ownApprovals compares the approval settings that a contract overrides. Inherited ones are reported once, with
// the workspace's settings.
func (p pair) ownApprovals() {
	if p.old.Approvals != p.base.Settings.Approvals || p.new.Approvals != p.head.Settings.Approvals {
		p.approvals(p.old.Approvals, p.new.Approvals)
	}
}

func (s subject) approvals(was, is contract.Approvals) {
	if by := s.showing(was.By, is.By); was.By != is.By && is.By == contract.ByUser {
		by.add(checkRemoved, "users may now confirm their own calls, which took an approver")
	} else if was.By != is.By {
		by.add(checkAdded, "a confirmation now takes an approver, not the user")
	}
	if is.TTL < was.TTL {
		s.changed(approvalShortened, "approvals.ttl", was.TTL, is.TTL)
	} else if is.TTL > was.TTL {
		s.changed(accessGranted, "approvals.ttl", was.TTL, is.TTL)
	}
}
