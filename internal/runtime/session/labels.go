package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// A label is stored like a total, in a ledger of its scope. The ledger has one entry, which says until when the
// label holds. Unlike an amount, a label is not given back when its call fails.

func labelTotal(name, scope string) decide.Addend {
	return decide.Addend{Total: &contract.Total{Name: "label " + name, Scope: scope}}
}

// scopesOf returns the scopes in which a label may be held.
func (s State) scopesOf(name string) []string {
	scopes := []string{contract.PerSession}
	for _, label := range s.Workspace.Labels[name] {
		if !slices.Contains(scopes, label.Scope) {
			scopes = append(scopes, label.Scope)
		}
	}
	return scopes
}

// Labels returns the labels that hold, which say what the model may have seen. It returns none if
// the tool reads no labels.
func (s State) Labels(d *decide.Decision) (labels decide.Names) {
	// The policy is asked as well as the graph, because mutants share the original's graph and a mutated policy may
	// read labels where the original does not.
	reads := s.Workspace.Graph.Reads(d.Tool).Has(graph.Labels, expr.AnyIndex) || d.Tool.Policy.ReadsLabels(d.Call.Caller.Agent)
	if !reads && !slices.ContainsFunc(d.Tool.Remember, func(m *contract.Memory) bool { return m.Reads(graph.Labels) }) {
		return labels
	}
	labels.Unknown, labels.From = map[string]jsonvalue.Unknown{}, map[string]string{}
	for _, name := range jsonvalue.Keys(s.Workspace.Labels) {
		for _, scope := range s.scopesOf(name) {
			ledger, err := s.ledger(labelTotal(name, scope), d.Now)
			if unknown, ok := errors.AsType[jsonvalue.Unknown](err); ok {
				labels.Unknown[name] = unknown
			}
			for _, entry := range ledger {
				if !entry.holdsAt(d.Now) {
					continue
				} else if entry.Unknown != "" {
					labels.Unknown[name] = entry.Unknown
				} else if _, held := labels.From[name]; !held {
					labels.Known, labels.From[name] = append(labels.Known, name), entry.From
				}
			}
		}
		if _, held := labels.From[name]; held {
			delete(labels.Unknown, name)
		}
	}
	return labels
}

func (e LedgerEntry) holdsAt(now time.Time) bool { return e.Until == 0 || now.UnixMilli() < e.Until }

// LabelKeys returns the keys of the wider labels that a call may read or bring.
func LabelKeys(d *decide.Decision) (keys []string) {
	reads := d.Workspace.Graph.Reads(d.Tool).Has(graph.Labels, expr.AnyIndex)
	for name, labels := range d.Workspace.Labels {
		for _, label := range labels {
			if label.Scope != contract.PerSession && (reads || len(d.Tool.Labels) > 0) {
				keys = append(keys, WideKey(d.Call.Caller, labelTotal(name, label.Scope)))
			}
		}
	}
	return keys
}

// takeLabel stores a label, and reports whether the session itself changed.
func (s State) takeLabel(label decide.Brought, from string, now time.Time) bool {
	a, taken := labelTotal(label.Name, label.Scope), LedgerEntry{At: now.UnixMilli(), From: from, Unknown: label.Unknown}
	if a.Total.Window = label.Window; label.Window > 0 {
		taken.Until = now.Add(label.Window).UnixMilli()
	}
	outlasts := func(a, b LedgerEntry) bool {
		return (a.Unknown == "" || b.Unknown != "") && (a.Until == 0 || b.Until != 0 && a.Until >= b.Until)
	}
	held, _ := s.ledger(a, now)
	if slices.ContainsFunc(held, func(entry LedgerEntry) bool { return outlasts(entry, taken) }) {
		return false
	}
	held = slices.DeleteFunc(slices.Clone(held), func(entry LedgerEntry) bool { return outlasts(taken, entry) })
	if len(held) > 0 { // Only replay holds an unknown label beside a known one.
		a.Total.Window = 0
	}
	s.putLedger(a, append(held, taken), now)
	return label.Scope == contract.PerSession
}

// takeResultLabel stores a label that a result brought, in the session and in every other scope
// that a contract gives it.
func (s State) takeResultLabel(change Change, from string, now time.Time) (changed bool) {
	name := change.Label
	unknown, _ := change.To.Value.(jsonvalue.Unknown)
	for _, label := range append(slices.Clip(s.Workspace.Labels[name]), &contract.Label{Name: name, Scope: contract.PerSession}) {
		changed = s.takeLabel(decide.Brought{Label: label, Unknown: unknown}, from, now) || changed
	}
	return changed
}

// origin names a call in a message.
func origin(d *decide.Decision) string {
	if d.Call.ID == "" {
		return decide.ToolName(d)
	}
	return fmt.Sprintf("%s (call %s)", decide.ToolName(d), d.Call.ID)
}
