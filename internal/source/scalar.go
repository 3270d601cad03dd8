package source

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Numbers of the YAML 1.2 core schema. The library's own rules are partly those
// of 1.1, which make dates of 2026-01-31 and numbers of 1_000.
var (
	decimalNumber = lazy.Regexp(`^([-+]?)(?:([0-9]+)(?:\.([0-9]*))?|\.([0-9]+))([eE][-+]?[0-9]+)?$`)
	basedNumber   = lazy.Regexp(`^0(?:o[0-7]+|x[0-9a-fA-F]+)$`)
	notFinite     = lazy.Regexp(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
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
	if text[0] != '0' && strings.Trim(text, "0123456789") == "" { // Most numbers need none of the patterns.
		node.Kind = Number
		return jsonvalue.CheckNumber(jsonvalue.Number(text))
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

// ParseDuration reads Go's durations, days (7d), and a bare number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	unit := time.Second
	count, inDays := strings.CutSuffix(text, "d")
	if inDays {
		unit = 24 * time.Hour
	}
	if number, err := strconv.ParseFloat(count, 64); err == nil && math.Abs(number) < math.MaxInt64/float64(unit) {
		return time.Duration(number * float64(unit)), nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a length of time such as 30s, 15m, 24h or 7d", text)
	}
	return duration, nil
}

// timeLayouts are ISO 8601 as programs print it. Any of them takes fractions of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", time.DateOnly,
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
}

// ParseTime reads RFC 3339, with T or a space, and an offset with or without its
// colon. A date alone, or a time without a zone, is in UTC.
func ParseTime(text string) (time.Time, error) {
	normal := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	normal = strings.ReplaceAll(strings.TrimSuffix(normal, "UTC"), " ", "")
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, normal); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-01-31T09:00:00Z", text)
}
