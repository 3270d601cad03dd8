package source

import (
	"cmp"
	"errors"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Numbers of the YAML 1.2 core schema. The library's own rules are partly those
// of 1.1, which make dates of 2026-01-31 and numbers of 1_000.
var (
	decimalNumber = regexp.MustCompile(`^([-+]?)(?:([0-9]+)(?:\.([0-9]*))?|\.([0-9]+))([eE][-+]?[0-9]+)?$`)
	basedNumber   = regexp.MustCompile(`^0(?:o[0-7]+|x[0-9a-fA-F]+)$`)
	notFinite     = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

func resolveScalar(from *yaml.Node, node *Node) error {
	text := from.Value
	node.Kind, node.Text = String, text
	if from.Style != 0 && (from.Style&yaml.TaggedStyle == 0 || from.Tag == "!!str") {
		return nil
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		node.Kind = Null
		return nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		node.Kind, node.Text, node.written = Bool, strings.ToLower(text), text
		return nil
	}
	if !strings.ContainsRune("0123456789+-.", rune(text[0])) {
		return nil
	}
	if notFinite.MatchString(text) {
		return errors.New(text + " is not a number that JSON can hold")
	}
	if parts := decimalNumber.FindStringSubmatch(text); parts != nil {
		node.Text = strings.TrimPrefix(parts[1], "+") + cmp.Or(strings.TrimLeft(parts[2], "0"), "0")
		if fraction := parts[3] + parts[4]; fraction != "" {
			node.Text += "." + fraction
		}
		node.Text += parts[5]
	} else if !basedNumber.MatchString(text) {
		return nil
	} else if len(text) <= jsonvalue.MaxNumber {
		whole, _ := new(big.Int).SetString(text, 0)
		node.Text = whole.String()
	}
	node.Kind, node.written = Number, text
	return jsonvalue.CheckNumber(jsonvalue.Number(node.Text))
}

// asWritten is a scalar where text is expected: the id 007 is "007", not "7".
func (n *Node) asWritten() string { return cmp.Or(n.written, n.Text) }
