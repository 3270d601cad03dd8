package schema

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Parameters is what a contract says of its arguments beside their schema.
type Parameters struct {
	Tool     string
	Reserved []string   // names that no argument may take
	Paths    [][]string // arguments that hold file paths
	// Guessed says that the contract stands in for a tool that it does not know. That tool's
	// arguments are not refused for having a reserved name, or for not looking like paths.
	Guessed bool
}

// Prepare checks the arguments, then fills in defaults and cleans paths, in place. It skips masked arguments.
func (s *Schema) Prepare(args jsonvalue.Object, masked jsonvalue.Places, p Parameters) []*ArgumentError {
	check := s.borrow() // once, so that all the steps share one time limit
	defer s.giveBack(check)
	problems := p.checkKeys(args, s.Shape, check.clock)
	if problems == nil {
		problems = wrongCase(args, s.Shape, make([]string, 0, 8))
		slices.SortFunc(problems, func(a, b *ArgumentError) int { return strings.Compare(a.Fix, b.Fix) })
	}
	if problems == nil {
		problems = s.validateWith(check, args, masked)
		s.Shape.suggestLeavingOut(args, problems)
	}
	if problems != nil {
		return problems
	}
	fillDefaults(args, s.Shape, 0)
	cleaner := pathCleaner{masked: masked, guessed: p.Guessed}
	for _, path := range p.Paths {
		cleaner.clean(args, path, nil)
	}
	if cleaner.changed && cleaner.problems == nil {
		// Cleaning can change the verdict: /docs/../etc matches the pattern ^/docs/, and /etc does not.
		return s.validateWith(check, args, masked)
	}
	return cleaner.problems
}

// suggestLeavingOut rewords the fix for an optional field that was sent as null. A model that is told to set the
// field to a string makes one up.
func (s *Shape) suggestLeavingOut(args jsonvalue.Object, problems []*ArgumentError) {
	for _, problem := range problems {
		if len(problem.Path) == 0 || jsonvalue.ValueAt(args, problem.Path) != nil {
			continue
		}
		parent, holder := s, any(args)
		for _, step := range problem.Path[:len(problem.Path)-1] {
			if _, isList := holder.([]any); isList {
				parent = parent.Item()
			} else {
				parent = parent.Property(step)
			}
			holder = jsonvalue.ValueAt(holder, []string{step})
		}
		if _, isObject := holder.(jsonvalue.Object); isObject && parent != nil && !slices.Contains(parent.Required, problem.Path[len(problem.Path)-1]) {
			*problem = ArgumentError{Fix: fmt.Sprintf("Leave out %s: it is optional, and cannot be null.", PathName(problem.Path))}
		}
	}
}

// checkKeys refuses undeclared arguments, and arguments that have the name of a derived value.
func (p Parameters) checkKeys(args jsonvalue.Object, shape *Shape, clock *patternClock) (problems []*ArgumentError) {
	defer refuseSlowPattern(&problems)
	var undeclared []string
	for name := range args {
		if shape.Properties[name] == nil {
			undeclared = append(undeclared, name)
		}
	}
	slices.Sort(undeclared)
	for _, name := range undeclared {
		if len(problems) == maxProblems {
			break
		}
		reserved := !p.Guessed && slices.ContainsFunc(p.Reserved, func(taken string) bool { return strings.EqualFold(taken, name) })
		if !reserved && shape.accepts(name, clock) {
			continue
		}
		unused := slices.DeleteFunc(shape.Names(), func(known string) bool { _, sent := args[known]; return sent })
		fix := fmt.Sprintf("Remove %s: %s has no such argument.", clip(name), p.Tool)
		if nearest := source.Nearest(name, unused); nearest != "" && !reserved {
			fix = fmt.Sprintf("Rename %s to %s.", clip(name), nearest)
		}
		problems = append(problems, &ArgumentError{Fix: fix})
	}
	return problems
}

// wrongCase finds keys that differ from a declared one only by case. A tool
// that folds case would read such a key in place of the one that was checked.
func wrongCase(value any, shape *Shape, at []string) (problems []*ArgumentError) {
	if shape == nil {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			for _, itemShape := range []*Shape{shape.Items, shape.position(i)} {
				if jsonvalue.HasParts(item) && problems == nil {
					problems = wrongCase(item, itemShape, append(at, strconv.Itoa(i)))
				}
			}
		}
	case jsonvalue.Object:
		for name, item := range value {
			if jsonvalue.HasParts(item) {
				problems = append(problems, wrongCase(item, shape.Property(name), append(at, name))...)
			}
			if shape.Properties[name] != nil {
				continue
			}
			for declared := range shape.Properties {
				if strings.EqualFold(declared, name) {
					problems = append(problems, &ArgumentError{Fix: fmt.Sprintf("Rename %s to %s.", PathName(append(at, name)), declared)})
				}
			}
		}
	}
	return problems
}

func fillDefaults(value any, shape *Shape, depth int) {
	// The limit on depth stops a recursive schema, in which each default could need another default inside it.
	if shape == nil || depth > 2*jsonvalue.MaxDepth {
		return
	}
	switch value := value.(type) {
	case []any:
		if !shape.tuple {
			for _, item := range value {
				fillDefaults(item, shape.Items, depth+1)
			}
		}
	case jsonvalue.Object:
		for name, property := range shape.Properties {
			item, sent := value[name]
			step := 1
			if !sent && property.Default != nil {
				item, step = jsonvalue.Clone(*property.Default), jsonvalue.MaxDepth/4
				value[name] = item
			}
			fillDefaults(item, property, depth+step)
		}
	}
}

type pathCleaner struct {
	masked   jsonvalue.Places
	guessed  bool
	changed  bool
	problems []*ArgumentError
}

// clean returns the value with the paths under names cleaned.
func (c *pathCleaner) clean(value any, names, at []string) any {
	if value == nil || c.masked.Covers(at) || len(c.problems) == maxProblems {
		return value
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = c.clean(item, names, append(at, strconv.Itoa(i)))
		}
		return value
	case jsonvalue.Object:
		if len(names) > 0 {
			if item, sent := value[names[0]]; sent {
				value[names[0]] = c.clean(item, names[1:], append(at, names[0]))
			}
			return value
		}
	case string:
		if len(names) > 0 || value == "" {
			return value
		}
		cleaned := path.Clean(value)
		if c.guessed && !strings.Contains(value, "\x00") {
			cleaned = path.Clean(strings.ReplaceAll(value, `\`, "/"))
		} else if strings.ContainsAny(value, "\\\x00") {
			c.problems = append(c.problems, SetTo(at, "a path with forward slashes, and no backslash or NUL"))
		} else if cleaned == ".." || strings.HasPrefix(cleaned, "../") {
			c.problems = append(c.problems, SetTo(at, "a path that does not climb out with .."))
		} else if len(cleaned) > 4096 {
			c.problems = append(c.problems, SetTo(at, "a path of at most 4096 bytes"))
		}
		c.changed = c.changed || cleaned != value
		return cleaned
	}
	if len(names) == 0 && !c.guessed {
		c.problems = append(c.problems, SetTo(at, "a path"))
	}
	return value
}
