package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Millis is a time in milliseconds since 1970. It also reads RFC 3339.
type Millis int64

// At converts a time.
func At(moment time.Time) Millis { return Millis(moment.UnixMilli()) }

// Time converts back, to UTC.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (m *Millis) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() == '"' {
		moment, err := source.ParseTime(token.String())
		*m = At(moment)
		return err
	}
	const year10000 = 253_402_300_800_000
	millis, err := strconv.ParseFloat(token.String(), 64)
	if err != nil || math.Abs(millis) >= year10000 {
		return errors.New("it is not milliseconds since 1970")
	}
	*m = Millis(millis)
	return nil
}

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Marshal writes the record as one line, without its end.
func (r *Record) Marshal() ([]byte, error) { return json.Marshal(r, encoding) }

var fields = jsonvalue.FieldsOf[Record]()

// Unmarshal reads one line into the record. Unknown fields are passed over. The
// error is a *jsonvalue.SyntaxError.
func (r *Record) Unmarshal(line []byte) error {
	// A newer format may give a field another type, and the version is then the cause to name.
	if err := fields.Unmarshal(bytes.Clone(line), r); err != nil && r.V <= Version {
		return explain(err)
	}
	if err := r.normalise(); err != nil {
		return &jsonvalue.SyntaxError{Err: err}
	}
	return nil
}

func explain(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return jsonvalue.Explain(err, 0)
	}
	field := strings.TrimPrefix(string(semantic.JSONPointer), "/")
	switch {
	case field == "":
		err = errors.New("the line is not a JSON object")
	case semantic.Err != nil:
		err = fmt.Errorf("%s: %w", field, semantic.Err)
	default:
		err = fmt.Errorf("%s has the wrong type", field)
	}
	return &jsonvalue.SyntaxError{Offset: int(semantic.ByteOffset), Err: err}
}

func (r *Record) normalise() error {
	if r.V > Version {
		return fmt.Errorf("the record is in format version %d, and this dogwood reads up to %d: upgrade dogwood", r.V, Version)
	}
	// These values are probably seconds. Read as milliseconds they fall in early 1970, where windows and date rules
	// would give wrong answers.
	if r.Timestamp >= 1e9 && r.Timestamp < 1e10 {
		return fmt.Errorf("timestamp is %d, which looks like seconds: write milliseconds since 1970, or RFC 3339", r.Timestamp)
	}
	err := errors.Join(
		choose("kind", &r.Kind, KindCall, KindModel),
		choose("ending", &r.Ending, Refused, NotReached, Declined, Succeeded, MayHaveActed),
		choose("policy_decision", &r.PolicyDecision, Permit, Deny),
		choose("execution_status", &r.ExecutionStatus, Success, Failure, Timeout, Skipped, Unknown),
		choose("served_from", &r.ServedFrom, FromCache, FromRepeat))
	// A gateway records a call that named no tool, with the code that it answered.
	if err == nil && r.ToolName == "" && !r.IsModel() && r.Code == "" {
		return errors.New("tool_name is missing")
	}
	return err
}

// choose refuses a misspelt value, which would otherwise count as the default.
func choose[T ~string](field string, value *T, choices ...T) error {
	if *value == "" {
		return nil
	}
	for _, choice := range choices {
		if strings.EqualFold(string(*value), string(choice)) {
			*value = choice
			return nil
		}
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fmt.Errorf("%s is %.40q, which is not one of %s", field, *value, strings.Join(names, ", "))
}
