package report

import "github.com/dogwood-cli/dogwood/internal/hook"

// HookInstalled writes what hook install did, and flushes.
func HookInstalled(p *Printer, edit hook.Edit) error {
	if edit.Changed {
		p.Linef("Installed the hook in %s.", Safe(edit.File))
	} else {
		p.Linef("The hook is already in %s.", Safe(edit.File))
	}
	p.Linef("Its command names paths on this machine, and blocks every call where they are missing.")
	for _, note := range edit.Notes {
		p.Linef("%s", note)
	}
	return p.Flush()
}

// HookUninstalled writes what hook uninstall did, and flushes.
func HookUninstalled(p *Printer, edit hook.Edit) error {
	if edit.Changed {
		p.Linef("Took the hook out of %s.", Safe(edit.File))
	} else {
		p.Linef("There is no installed hook in %s.", Safe(edit.File))
	}
	return p.Flush()
}
