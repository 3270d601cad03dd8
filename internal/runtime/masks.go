package runtime

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// argumentMasks is the arguments, as they were sent, with their masks.
type argumentMasks struct {
	masked jsonvalue.Raw
	paths  []string
	// secrets has the values that were sent, and those that the tool gets.
	secrets output.Secrets
	// checked is the arguments that the tool gets, masked, if checkedPaths names any.
	checked      jsonvalue.Raw
	checkedPaths []string
}

func (d *Decision) argumentMasks() *argumentMasks {
	if d.masks == nil {
		d.masks = &argumentMasks{masked: jsonvalue.Raw("{}")}
		if d.parsed {
			d.maskArguments(d.masks)
		}
	}
	return d.masks
}

func (d *Decision) maskArguments(m *argumentMasks) {
	filter, sent := d.Tool.Filter, jsonvalue.Raw(bytes.TrimSpace(d.Call.Arguments))
	if len(sent) == 0 || sent[0] != '{' {
		sent = m.masked
	}
	var slips slips
	if d.problems != nil && len(d.Tool.Masking.Fields) > 0 {
		sent = slips.hide(sent, d.Tool.Contract)
	}
	m.masked, m.paths, m.secrets = filter.MaskArgumentsKnowing(sent, slips.secrets)
	// A cleaned path or a default is a value that was never sent.
	if len(m.paths) > 0 || len(d.Tool.Masking.Fields) > 0 && namesField(filter, d.Arguments) {
		m.checked, m.checkedPaths, m.secrets = filter.MaskArgumentsKnowing(jsonvalue.Encode(d.Arguments), m.secrets)
		m.masked, m.paths, _ = filter.MaskArgumentsKnowing(sent, m.secrets)
	}
	m.paths = append(m.paths, slips.paths...)
}

// namesField is false only if no key, at any depth, is that of a sensitive field.
func namesField(filter *output.Filter, value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return namesField(filter, item) })
	case jsonvalue.Object:
		for key, item := range value {
			if filter.MayName(key) || namesField(filter, item) {
				return true
			}
		}
	}
	return false
}

// slips are the undeclared arguments of a refused call that look like misspelt or
// misplaced sensitive ones. No mask would find them by name.
type slips struct {
	paths   []string
	values  []any
	secrets output.Secrets
}

// hide returns the arguments with a mask in place of each slip.
func (s *slips) hide(sent jsonvalue.Raw, tool *contract.Contract) jsonvalue.Raw {
	arguments, _ := parseArguments(sent)
	if s.find(arguments, tool.Input.Shape, nil, tool.Masking.Fields); s.paths == nil {
		return sent
	}
	s.secrets = output.SecretsIn(jsonvalue.Encode(s.values))
	return jsonvalue.Encode(arguments)
}

func (s *slips) find(value any, shape *schema.Shape, at []string, fields []output.Field) {
	if shape == nil {
		shape = &schema.Shape{}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			s.find(item, shape.Items, append(at, strconv.Itoa(i)), fields)
		}
	case jsonvalue.Object:
		sensitive := slices.DeleteFunc(shape.Names(), func(name string) bool { return !leadsToField(name, fields) })
		for _, name := range jsonvalue.Keys(value) {
			declared := shape.Properties[name]
			if declared != nil || value[name] == nil || !misspelt(name, sensitive) && !endsPath(name, fields) {
				s.find(value[name], declared, append(at, name), fields)
				continue
			}
			s.paths, s.values = append(s.paths, strings.Join(append(at, name), ".")), append(s.values, value[name])
			value[name] = output.Mask
		}
	}
}

func misspelt(name string, names []string) bool {
	meant := source.Nearest(name, names)
	return meant != "" && !strings.EqualFold(meant, name)
}

// endsPath reports whether a name is the last of a dotted path, which is masked in its own place only.
func endsPath(name string, fields []output.Field) bool {
	return slices.ContainsFunc(fields, func(field output.Field) bool {
		return len(field.Path) > 1 && strings.EqualFold(field.Path[len(field.Path)-1], name)
	})
}

// leadsToField reports whether a name is part of a sensitive field's path.
func leadsToField(name string, fields []output.Field) bool {
	return slices.ContainsFunc(fields, func(field output.Field) bool {
		return slices.ContainsFunc(field.Path, func(part string) bool { return strings.EqualFold(part, name) })
	})
}

// maskedArguments are the checked arguments, as facts may hold them.
func (d *Decision) maskedArguments() jsonvalue.Object {
	masks := d.argumentMasks()
	if len(masks.checkedPaths) == 0 {
		return d.Arguments
	}
	arguments, _ := parseArguments(masks.checked)
	return arguments
}

var defaultFilter = output.New(output.Config{Redact: output.DefaultRedact})

// Scrub masks, in a text about this call, all that the call's masks hide.
func (d *Decision) Scrub(text string) string {
	if d.Tool == nil {
		return defaultFilter.Text(text, output.Secrets{})
	}
	return d.Tool.Filter.Text(text, d.argumentMasks().secrets)
}

// scrubWording is Scrub for a refusal, which quotes no value after a field's name.
func (d *Decision) scrubWording(text string) string {
	if d.Tool == nil {
		return d.Scrub(text)
	}
	return d.Tool.Filter.Wording(text, d.argumentMasks().secrets)
}
