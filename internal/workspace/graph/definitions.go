package graph

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// String is an entry's key in Definitions: facts.order.
func (e Entry) String() string { return e.Variable + "." + e.Name }

// Definitions returns digests of how a tool computes what it stores. A record keeps them, so that replay can tell
// whether the recorded values are still valid.
//
// Each fact and total has one, under facts.NAME and totals.NAME. A fact whose value is an object literal also has one
// for each field, under facts.NAME.FIELD. The key Result covers the checks of a result, RefusedWhen the check of a
// failure, Labels everything that sets any label, and Scan what the injection scan labels.
func (g *Graph) Definitions(tool *Tool) map[string]string {
	return g.definitions.get(tool.Contract, func() map[string]string {
		definitions := map[string]string{Result: g.ResultDigest(tool)}
		for _, n := range g.Nodes(tool.Contract) {
			if n.Key == RefusedWhen {
				definitions[RefusedWhen] = Digest(n.Digest(), g.valuesDigest(n.tool, n.reads))
			}
		}
		if g.Reads(tool).Has(Labels, expr.AnyIndex) {
			definitions[Labels] = g.labelsDigest()
		}
		if digest := g.ScanDigest(tool); digest != "" {
			definitions[Scan] = digest
		}
		for _, t := range tool.Totals {
			definitions[Entry{Totals, t.Name}.String()] = g.total(t.Name).digest
		}
		for _, m := range tool.Remember {
			name := Entry{Facts, m.Fact}.String()
			definitions[name] = g.factDigest(tool.Contract, m.Fact, expr.AnyIndex)
			for _, field := range fieldsOf(tool.Contract, m.Fact) {
				definitions[name+"."+field] = g.factDigest(tool.Contract, m.Fact, field)
			}
		}
		return definitions
	})
}

// JoinDefinitions returns the definitions of a call that was decided under one set of rules and ended under another.
func JoinDefinitions(decided, ended map[string]string) map[string]string {
	appliesToOutcome := func(key string) bool {
		variable, _, _ := strings.Cut(key, ".")
		return slices.Contains([]string{Facts, Result, RefusedWhen, Scan}, variable)
	}
	joined := map[string]string{}
	for key, digest := range decided {
		if !appliesToOutcome(key) {
			joined[key] = digest
		}
	}
	for key, digest := range ended {
		if appliesToOutcome(key) {
			joined[key] = digest
		}
	}
	return joined
}

// IsCurrent reports whether a record's fact or total was computed as it is today, given the record's definitions. If
// the record has no digest for it, it is assumed to be current.
func (g *Graph) IsCurrent(tool *Tool, e Entry, recorded map[string]string) bool {
	then, said := recorded[e.String()]
	return !said || then == g.Definitions(tool)[e.String()] || then == g.definitionsOfVersion1(tool.Contract)[e.String()]
}

// CurrentFields is for a fact that is not current as a whole. It returns each field that the tool stores today, and
// whether the record's value for it is still valid. It returns nil if none is, or if the fact is not an object
// literal.
func (g *Graph) CurrentFields(tool *Tool, fact string, recorded map[string]string) map[string]bool {
	fields, some := map[string]bool{}, false
	for _, field := range fieldsOf(tool.Contract, fact) {
		name := Entry{Facts, fact}.String() + "." + field
		fields[field] = recorded[name] == g.Definitions(tool)[name]
		some = some || fields[field]
	}
	if !some {
		return nil
	}
	return fields
}

// fieldsOf returns the fields of a fact, if every entry that stores it has an object literal as its value.
func fieldsOf(c *contract.Contract, fact string) (names []string) {
	for _, m := range c.Remember {
		if m.Fact != fact || m.Value == nil {
			continue
		}
		fields := m.Value.Fields()
		if fields == nil {
			return nil
		}
		names = append(names, jsonvalue.Keys(fields)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// factDigest covers one field of what a tool stores as a fact, or with AnyIndex all of it.
func (g *Graph) factDigest(c *contract.Contract, fact, field string) string {
	var parts []string // The order of the entries matters: the last wins.
	for _, n := range g.Nodes(c) {
		if n.Stores != (Entry{Facts, fact}) {
			continue
		}
		read := expr.Read{Variable: Facts, Steps: []string{fact}}
		if n.memory.Key != nil {
			read.Steps = append(read.Steps, expr.AnyIndex)
		}
		if field != expr.AnyIndex {
			read.Steps = append(read.Steps, field)
		}
		p := sourceFor(n, read)
		parts = append(parts, g.sourceDigest(p), g.factsDigest(p.reads))
	}
	return Digest(parts...)
}

// sourceDigest covers a source's expressions, and the vars and defaults that they read.
func (g *Graph) sourceDigest(p factSource) string {
	m := p.node.memory
	value := m.Value.Canonical()
	if m.Value != nil && p.field != expr.AnyIndex && m.Value.Fields() != nil {
		value = "field " + m.Value.Fields()[p.field]
	}
	return Digest(m.Fact, m.When.Canonical(), m.Key.Canonical(), value, g.valuesDigest(p.node.tool, p.reads))
}

// factsDigest covers how the facts in reads are computed, by every tool that stores them.
func (g *Graph) factsDigest(reads []expr.Read) string {
	var digests []string
	for _, read := range reads {
		if read.Variable != Facts {
			continue
		}
		digests = append(digests, g.digests.get(read.Key(), func() string {
			// Each tool's entries keep their order, and versions of a tool that agree count once.
			byTool := map[*contract.Contract][]string{}
			for _, p := range g.dependenciesOf(read).factSources {
				byTool[p.node.tool] = append(byTool[p.node.tool], g.sourceDigest(p))
			}
			var tools []string
			for c, parts := range byTool {
				tools = append(tools, Digest(append(parts, c.Name)...))
			}
			return digestOfSet(tools)
		}))
	}
	return digestOfSet(digests)
}

// valuesDigest covers the values of the vars in reads, the defaults of the arguments in reads, and how parts are found.
func (g *Graph) valuesDigest(c *contract.Contract, reads []expr.Read) string {
	var parts []string
	for _, read := range reads {
		switch read.Variable {
		case Vars:
			known := read.Steps
			if at := slices.Index(known, expr.AnyIndex); at >= 0 {
				known = known[:at]
			}
			parts = append(parts, Digest(read.String(), string(jsonvalue.Canonical(jsonvalue.ValueAt(g.vars, known)))))
		case contract.PartsName: // The permission gives a path's effects.
			parts = append(parts, Digest(string(c.Permission), digestOfSet(DiskArguments(c))))
		case Args:
			if defaults := defaultsUnder(c, read.Name()); defaults != nil {
				parts = append(parts, Digest(append(defaults, read.Name())...))
			}
		}
	}
	return digestOfSet(parts)
}

// defaultsUnder lists the defaults of an argument and of all in it; with AnyIndex, of every argument.
func defaultsUnder(c *contract.Contract, argument string) (defaults []string) {
	seen := map[*schema.Shape]bool{}
	var visit func(name string, shape *schema.Shape)
	visit = func(name string, shape *schema.Shape) {
		if shape == nil || seen[shape] {
			return
		}
		if seen[shape] = true; shape.Default != nil {
			defaults = append(defaults, name+"="+string(jsonvalue.Canonical(*shape.Default)))
		}
		for _, property := range shape.Names() {
			visit(property, shape.Properties[property])
		}
		visit(name, shape.Items)
	}
	if argument == expr.AnyIndex {
		visit("", c.Input.Shape)
	} else {
		visit("", c.Input.Shape.Properties[argument])
	}
	return defaults
}

// total is what is known of one total, over all the tools that add to it.
type total struct {
	digest    string
	sensitive bool
}

func (g *Graph) total(name string) total {
	return g.totals.get(name, func() (t total) {
		var parts []string
		for _, n := range g.stores()[Entry{Totals, name}] {
			parts = append(parts, Digest(n.tool.Name, n.Digest(), g.valuesDigest(n.tool, n.reads), g.factsDigest(n.reads)))
			t.sensitive = t.sensitive || slices.ContainsFunc(n.tool.Totals, func(own *contract.Total) bool {
				return own.Name == name && g.ReadsSensitive(n.tool, own.Add)
			})
		}
		t.digest = digestOfSet(parts)
		return t
	})
}
